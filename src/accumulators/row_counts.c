#include "accumulators/row_counts.h"

#include "accumulators/adding.h"

static cell_shape shape_of(const accumulator *own, const demand *asked) {
    (void)own;
    return (cell_shape){.folds = asked->has_measure ? asked->folds : 1,
                        .width = asked->is_weighted};
}

static catenc_status prepare(accumulator *own, const demand *asked, accumulator *next,
                             catenc_error *error) {
    TRY(ce_prepare_cells(own, asked, next, error));
    const bool wakes = !rows_are_kept(own) && rows_are_kept(next);
    for (size_t id = 0; wakes && id < own->size; id++)
        for (size_t fold = 0; fold < own->kept.shape.folds; fold++)
            cells_of(&next->kept, id)[fold] = rows_in_cell(own, id, fold);
    return CATENC_OK;
}

static inline void add_row(double *cell, const cell_rows *rows, size_t row) {
    (void)rows, (void)row;
    *cell += 1;
}

static void add(accumulator *own, const cell_rows *rows, uint32_t share, uint32_t shares) {
    add_each_row(&own->kept, 1, rows, add_row, share, shares);
}

static void merge(accumulator *own, const accumulator *other, number_maps maps) {
    for (size_t id = 0; rows_are_kept(own) && id < other->size; id++)
        for (size_t fold = 0; fold < other->kept.shape.folds; fold++)
            cells_of(&own->kept, mapped(maps.ids, id))[mapped(maps.folds, fold)] +=
                rows_in_cell(other, id, fold);
}

/* A cell has rows if and only if it has weight. */
static bool is_sound(const accumulator *own, const demand *asked) {
    const cells *sums = &own->stand_in->kept;
    bool sound = own->size == asked->id_count;
    for (size_t cell = 0; sound && rows_are_kept(own) && cell < own->size * own->kept.shape.folds;
         cell++) {
        const double rows = own->kept.values[cell];
        sound = sums->values[cell * sums->shape.width + CELL_COUNT] > 0
                    ? rows >= 1 && rows <= 0x1p63
                    : rows == 0;
    }
    return sound;
}

const accumulator_type ce_row_counts = {.tag = "AROW",
                                        .shape = shape_of,
                                        .prepare = prepare,
                                        .add = add,
                                        .merge = merge,
                                        .is_sound = is_sound};
