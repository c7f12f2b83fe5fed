#include "accumulators/accumulator.h"

#include <assert.h>

catenc_status ce_prepare_cells(accumulator *own, const demand *asked, accumulator *next,
                               catenc_error *error) {
    assert(!accumulator_is_list(own) && asked->id_count >= own->size);
    const cell_shape old = own->kept.shape;
    const cell_shape shape = own->plan.type->shape(own, asked);
    next->kept.shape = shape;
    next->size = asked->id_count;
    if (old.folds == shape.folds && old.width == shape.width) {
        RESERVE(own->kept.values, next->size * category_width(shape), error);
        return CATENC_OK;
    }
    /* New folds and new numbers of a cell come last, so the old ones keep their places in it. */
    ALLOCATE(next->kept.values, next->size * category_width(shape), error);
    for (size_t id = 0; id < own->size; id++)
        for (size_t fold = 0; fold < old.folds; fold++)
            memcpy(cells_of(&next->kept, id) + fold * shape.width,
                   cells_of(&own->kept, id) + fold * old.width, old.width * sizeof(double));
    return CATENC_OK;
}

catenc_status ce_accumulator_copy(const accumulator *from, accumulator *into, catenc_error *error) {
    assert(from->plan.type == into->plan.type);
    double *values = ce_duplicate(from->kept.values, from->size * category_width(from->kept.shape),
                                  sizeof *values);
    if (!values)
        return FAIL_MEMORY(error);
    ce_release(into->kept.values);
    into->kept = (cells){from->kept.shape, values};
    into->size = from->size;
    into->id_count = from->id_count;
    into->settled = from->settled;
    return CATENC_OK;
}

bool ce_counts_are_sound(const accumulator *own, const demand *asked) {
    const cell_shape shape = own->kept.shape;
    bool is_sound = own->size == asked->id_count;
    for (size_t cell = 0; shape.width > 0 && cell < own->size * shape.folds; cell++) {
        const double count = own->kept.values[cell * shape.width + CELL_COUNT];
        is_sound &= count >= 0 && count < 1e200;
    }
    return is_sound;
}
