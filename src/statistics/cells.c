#include "statistics/cells.h"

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

typedef enum { ADD_COUNTS, ADD_WHOLE_NUMBERS, ADD_ANY } addition;

enum { ROW_BLOCK = 1024, PREFETCH_DISTANCE = 24 };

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
    double weight = form == ADD_ANY && rows->weights ? rows->weights[row] : 1;
    cell[CELL_COUNT] += weight;
    if (form == ADD_COUNTS)
        return;
    if (form == ADD_WHOLE_NUMBERS)
        cell[CELL_SUM] += rows->numbers[row];
    else if (keeps_error)
        add_keeping_error(&cell[CELL_SUM], &cell[CELL_ERROR], weight * rows->numbers[row]);
    else if (rows->classes)
        cell[CELL_SUM + rows->classes[row]] += weight;
}

/* Lists the rows of one share, without a branch. Neighbouring ids stay together, so that two
 * threads seldom write to one cache line. */
ALWAYS_INLINE size_t pick_rows(const uint32_t *ids, size_t count, uint32_t share, uint32_t shares,
                               uint16_t *picks) {
    size_t picked = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t owner = (uint32_t)((uint64_t)((ids[i] >> 5) * 0x9E3779B1U) * shares >> 32);
        picks[picked] = (uint16_t)i;
        picked += (owner == share) & (ids[i] != NO_ID);
    }
    return picked;
}

ALWAYS_INLINE void add_rows(cells sums, cell_rows rows, addition form, uint32_t share,
                            uint32_t shares) {
    bool keeps_error = sums.shape.keeps_error;
    if (shares == 1 && !rows.weights) {
        for (size_t row = 0; row < rows.count; row++) {
            if (row + PREFETCH_DISTANCE < rows.count)
                __builtin_prefetch(cell_of_row(&sums, &rows, form, row + PREFETCH_DISTANCE), 1);
            add_row(cell_of_row(&sums, &rows, form, row), &rows, form, keeps_error, row);
        }
        return;
    }
    for (size_t first = 0; first < rows.count; first += ROW_BLOCK) {
        uint16_t picks[ROW_BLOCK];
        double *targets[ROW_BLOCK];
        size_t picked =
            pick_rows(rows.ids + first, MIN(ROW_BLOCK, rows.count - first), share, shares, picks);
        for (size_t i = 0; i < picked; i++) {
            targets[i] = cell_of_row(&sums, &rows, form, first + picks[i]);
            __builtin_prefetch(targets[i], 1);
        }
        for (size_t i = 0; i < picked; i++)
            add_row(targets[i], &rows, form, keeps_error, first + picks[i]);
    }
}

void ce_cells_add(const cells *sums, const cell_rows *rows, uint32_t share, uint32_t shares) {
    if (!rows->folds && !rows->weights)
        add_rows(*sums, *rows, ADD_COUNTS, share, shares);
    else if (rows->numbers && !sums->shape.keeps_error)
        add_rows(*sums, *rows, ADD_WHOLE_NUMBERS, share, shares);
    else
        add_rows(*sums, *rows, ADD_ANY, share, shares);
}
