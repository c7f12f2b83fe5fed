#include "accumulators/cells.h"

#include "dictionary/dictionary.h"

catenc_status ce_cells_prepare(cells *sums, size_t filled, size_t size, cell_shape shape,
                               cells *reshaped, catenc_error *error) {
    cell_shape old = sums->shape;
    if (old.folds == shape.folds && old.width == shape.width) {
        RESERVE(sums->values, size * category_width(shape), error);
        return CATENC_OK;
    }
    reshaped->shape = shape;
    ALLOCATE(reshaped->values, size * category_width(shape), error);
    for (size_t id = 0; id < filled; id++)
        for (size_t fold = 0; fold < old.folds; fold++)
            memcpy(cells_of(reshaped, id) + fold * shape.width,
                   cells_of(sums, id) + fold * old.width, old.width * sizeof(double));
    return CATENC_OK;
}

typedef enum { ADD_COUNTS, ADD_ROWS, ADD_WHOLE_NUMBERS, ADD_ANY } addition;

enum { WAITING = 64 };

ALWAYS_INLINE double *cell_of_row(const cells *sums, const cell_rows *rows, addition form,
                                  size_t row) {
    size_t id = rows->ids[row];
    if (form == ADD_COUNTS)
        return sums->values + id;
    size_t fold = form == ADD_WHOLE_NUMBERS || rows->folds ? rows->folds[row] : 0;
    return sums->values +
           (id * sums->shape.folds + fold) * (form == ADD_WHOLE_NUMBERS ? 2 : sums->shape.width);
}

ALWAYS_INLINE void add_row(double *cell, const cell_rows *rows, addition form, bool keeps_error,
                           size_t row) {
    if (form == ADD_WHOLE_NUMBERS) { /* n and s in one addition */
        typedef double pair __attribute__((vector_size(2 * sizeof(double)), aligned(8), may_alias));
        *(pair *)cell += (pair){1, rows->numbers[row]};
        return;
    }
    double weight = form == ADD_ANY && rows->weights ? rows->weights[row] : 1;
    cell[CELL_COUNT] += weight;
    if (form == ADD_COUNTS || form == ADD_ROWS)
        return;
    if (keeps_error)
        add_keeping_error(&cell[CELL_SUM], &cell[CELL_ERROR], weight * rows->numbers[row]);
    else if (rows->classes)
        cell[CELL_SUM + rows->classes[row]] += weight;
}

/* A bit for each of up to 64 rows that belong to the share. Neighbouring ids stay together, so that
 * two threads seldom write to one cache line. Written so that it becomes vector code. */
ALWAYS_INLINE uint64_t pick_rows(const uint32_t *ids, size_t count, uint32_t share,
                                 uint32_t shares) {
    uint8_t flags[64] = {0};
    const uint32_t mask = UINT32_C(1) << 31 | (shares - 1) << 5; /* the top bit rules out NO_ID */
    for (size_t i = 0; i < count; i++)
        flags[i] = (ids[i] & mask) == share << 5;
    /* The product moves the low bit of byte k to bit 56 + k. No two terms meet, so none carries. */
    uint64_t bits = 0;
    for (size_t byte = 0; byte < 8; byte++)
        bits |= (load64(flags + 8 * byte) * UINT64_C(0x0102040810204080) >> 56) << 8 * byte;
    return bits;
}

ALWAYS_INLINE void add_rows(cells sums, cell_rows rows, addition form, uint32_t share,
                            uint32_t shares) {
    bool keeps_error = sums.shape.keeps_error;
    if (shares == 1 && !rows.weights) {
        size_t row = 0;
        for (; row + PREFETCH_ROWS + 8 <= rows.count; row += 8) {
            prefetch_past(rows.ids + row, STREAM_AHEAD);
            if (form == ADD_WHOLE_NUMBERS)
                prefetch_past(rows.numbers + row, STREAM_AHEAD);
            for (size_t i = 0; rows.is_large && i < 8; i++)
                prefetch(cell_of_row(&sums, &rows, form, row + i + PREFETCH_ROWS));
            for (size_t i = 0; i < 8; i++)
                add_row(cell_of_row(&sums, &rows, form, row + i), &rows, form, keeps_error,
                        row + i);
        }
        for (; row < rows.count; row++)
            add_row(cell_of_row(&sums, &rows, form, row), &rows, form, keeps_error, row);
        return;
    }
    /* A row's cell is asked for when the row is picked, and added to WAITING picks later. */
    struct {
        double *cell;
        size_t row;
    } queue[WAITING];
    size_t picked = 0;
    for (size_t at = 0; at < rows.count; at += 64) {
        prefetch_stream(rows.ids + at, 64 * sizeof *rows.ids);
        if (form == ADD_WHOLE_NUMBERS || keeps_error)
            prefetch_stream(rows.numbers + at, 64 * sizeof *rows.numbers);
        uint64_t bits = at + 64 <= rows.count
                            ? pick_rows(rows.ids + at, 64, share, shares)
                            : pick_rows(rows.ids + at, rows.count - at, share, shares);
        for (; bits; bits &= bits - 1, picked++) {
            const size_t turn = picked % WAITING;
            if (picked >= WAITING)
                add_row(queue[turn].cell, &rows, form, keeps_error, queue[turn].row);
            queue[turn].row = at + (size_t)__builtin_ctzll(bits);
            queue[turn].cell = cell_of_row(&sums, &rows, form, queue[turn].row);
            prefetch(queue[turn].cell);
        }
    }
    for (size_t i = picked - MIN(picked, WAITING); i < picked; i++)
        add_row(queue[i % WAITING].cell, &rows, form, keeps_error, queue[i % WAITING].row);
}

void ce_cells_add(const cells *sums, const cell_rows *rows, uint32_t share, uint32_t shares) {
    if (!rows->folds && !rows->weights)
        add_rows(*sums, *rows, ADD_COUNTS, share, shares);
    else if (rows->numbers && !sums->shape.keeps_error)
        add_rows(*sums, *rows, ADD_WHOLE_NUMBERS, share, shares);
    else
        add_rows(*sums, *rows, ADD_ANY, share, shares);
}

void ce_cells_count_rows(const cells *counts, const cell_rows *rows, uint32_t share,
                         uint32_t shares) {
    add_rows(*counts, *rows, ADD_ROWS, share, shares);
}
