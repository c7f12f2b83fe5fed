/* The loop that leads rows to their cells, for every type of accumulator that has cells. It is
 * inlined with the type's own step, so that each gets code of its own. */
#ifndef CATENC_ACCUMULATORS_ADDING_H
#define CATENC_ACCUMULATORS_ADDING_H

#include <assert.h>

#include "accumulators/accumulator.h"
#include "dictionary/dictionary.h"

typedef void (*row_adder)(double *cell, const cell_rows *rows, size_t row);

/* Passed by value, so that what is constant in it is folded away. */
typedef struct {
    double *values;
    size_t folds;
    size_t width;
    bool has_folds;
} cell_finder;

ALWAYS_INLINE double *cell_of_row(cell_finder into, const cell_rows *rows, size_t row) {
    const size_t id = rows->ids[row];
    return into.values + (into.has_folds ? id * into.folds + rows->folds[row] : id) * into.width;
}

/* A bit for each of up to 64 rows that belong to the share. Ids are dealt out 32 at a time, so that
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

ALWAYS_INLINE void add_all_rows(cell_finder into, cell_rows rows, row_adder add) {
    size_t row = 0;
    for (; row + PREFETCH_ROWS + 8 <= rows.count; row += 8) {
        prefetch_past(rows.ids + row, STREAM_AHEAD);
        if (into.width > 1 && !rows.classes)
            prefetch_past(rows.numbers + row, STREAM_AHEAD);
        for (size_t i = 0; rows.is_large && i < 8; i++)
            prefetch(cell_of_row(into, &rows, row + i + PREFETCH_ROWS));
        for (size_t i = 0; i < 8; i++)
            add(cell_of_row(into, &rows, row + i), &rows, row + i);
    }
    for (; row < rows.count; row++)
        add(cell_of_row(into, &rows, row), &rows, row);
}

/* A row's cell is asked for when the row is picked, and added to WAITING picks later. */
ALWAYS_INLINE void add_picked_rows(cell_finder into, cell_rows rows, row_adder add, uint32_t share,
                                   uint32_t shares) {
    enum { WAITING = 64 };
    struct {
        double *cell;
        size_t row;
    } queue[WAITING];
    size_t picked = 0;
    for (size_t at = 0; at < rows.count; at += 64) {
        prefetch_stream(rows.ids + at, 64 * sizeof *rows.ids);
        if (into.width > 1 && !rows.classes)
            prefetch_stream(rows.numbers + at, 64 * sizeof *rows.numbers);
        uint64_t bits = at + 64 <= rows.count
                            ? pick_rows(rows.ids + at, 64, share, shares)
                            : pick_rows(rows.ids + at, rows.count - at, share, shares);
        for (; bits; bits &= bits - 1, picked++) {
            const size_t turn = picked % WAITING;
            if (picked >= WAITING)
                add(queue[turn].cell, &rows, queue[turn].row);
            queue[turn].row = at + (size_t)__builtin_ctzll(bits);
            queue[turn].cell = cell_of_row(into, &rows, queue[turn].row);
            prefetch(queue[turn].cell);
        }
    }
    for (size_t i = picked - MIN(picked, WAITING); i < picked; i++)
        add(queue[i % WAITING].cell, &rows, queue[i % WAITING].row);
}

/* `width` is the cells' own, given again so that it can be a constant. */
ALWAYS_INLINE void add_each_row(const cells *kept, size_t width, const cell_rows *rows,
                                row_adder add, uint32_t share, uint32_t shares) {
    assert(width == kept->shape.width && share < shares && (shares & (shares - 1)) == 0);
    const cell_finder by_fold = {kept->values, kept->shape.folds, width, true};
    const cell_finder plain = {kept->values, 1, width, false};
    /* With weights, a row may have NO_ID, which only picking leaves out. */
    const bool takes_all = shares == 1 && !rows->weights;
    if (takes_all && rows->folds)
        add_all_rows(by_fold, *rows, add);
    else if (takes_all)
        add_all_rows(plain, *rows, add);
    else if (rows->folds)
        add_picked_rows(by_fold, *rows, add, share, shares);
    else
        add_picked_rows(plain, *rows, add, share, shares);
}

#endif
