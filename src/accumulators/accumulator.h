/* An accumulator is what a tally keeps of one measure, for each key and fold.
 *
 * Whatever its type, it is one array of `size` slots of one shape, in which zeros mean no rows. So
 * a tally copies, takes back, writes and reads all of them alike, and a type supplies only the
 * arithmetic. A slot is an id's cells, or for a *list* one entry.
 *
 * Each number is fed in row order, so none depends on threads or batches. Only `prepare` can fail,
 * and it changes nothing that can be seen. */
#ifndef CATENC_ACCUMULATORS_ACCUMULATOR_H
#define CATENC_ACCUMULATORS_ACCUMULATOR_H

#include <math.h>
#include <string.h>

#include "accumulators/cells.h"

/* Which rows an accumulator takes, and how it parts them. Features that agree on it share one. */
typedef struct {
    const struct accumulator_type *type;
    size_t vocabulary; /* NO_INDEX where no key matters */
    size_t measure;    /* NO_INDEX where it only counts */
    bool by_key;       /* or else all its rows have the id 0 */
    bool by_fold;
    bool by_member;       /* a row comes once for each of its keys */
    bool excuses_missing; /* rows with a missing key are left out */
} accumulator_plan;

typedef struct accumulator {
    accumulator_plan plan;
    const struct accumulator *stand_in; /* see row_counts.h */
    bool is_rough;                      /* see spreads.h */
    bool is_in_format_1;                /* a file has a fixed place for it, and not a section */
    cells kept;  /* owned; past `size`, a type with cells keeps its room zero */
    size_t size; /* in slots: `id_count`, but for a list */
    size_t id_count;
    size_t settled; /* see value_list.h */
} accumulator;

/* What an accumulator must be able to hold after a change. */
typedef struct {
    size_t id_count;
    uint32_t folds;
    bool has_classes;
    uint32_t classes;
    bool has_measure; /* false for a target until its form is known */
    bool may_round;   /* some number is not small and whole */
    bool is_weighted;
    size_t rows;                /* about to be added */
    const accumulator *joining; /* about to be merged, or NULL */
} demand;

/* Each leads from another accumulator's numbers to this one's, or is NULL where they are the same.
 */
typedef struct {
    const uint32_t *ids;
    const uint32_t *folds;
    const uint32_t *classes;
} number_maps;

typedef void (*cell_merger)(double *into, cell_shape shape, const double *from,
                            cell_shape their_shape, const uint32_t *classes);

typedef struct accumulator_type {
    const char *tag; /* of its section in a file */
    /* It never shrinks. */
    cell_shape (*shape)(const accumulator *own, const demand *asked);
    /* Makes room. `next` is `own` with no array; what it is left as will replace `own`, which keeps
     * its array unless `next` gets one. NULL stands for ce_prepare_cells. */
    catenc_status (*prepare)(accumulator *own, const demand *asked, accumulator *next,
                             catenc_error *error);
    /* Adds the rows whose id belongs to `share` of `shares`, a power of two. Threads that take a
     * share each never touch the same number. */
    void (*add)(accumulator *own, const cell_rows *rows, uint32_t share, uint32_t shares);
    void (*merge)(accumulator *own, const accumulator *other, number_maps maps);
    cell_merger merge_cell; /* NULL unless the first number of a cell is its n */
    /* Whether no order of the rows can change a bit, so that threads may add ranges apart. */
    bool (*is_order_free)(cell_shape shape, bool is_weighted);
    /* For a list: makes the one form that its rows have, however they came. */
    catenc_status (*settle)(const accumulator *own, int threads, accumulator *settled,
                            catenc_error *error);
    /* Whether what a file held is safe to use. `asked` is what it should hold. */
    bool (*is_sound)(const accumulator *own, const demand *asked);
} accumulator_type;

extern const accumulator_type ce_sums, ce_row_counts, ce_spreads, ce_moments, ce_extremes,
    ce_value_list;

catenc_status ce_prepare_cells(accumulator *own, const demand *asked, accumulator *next,
                               catenc_error *error);
catenc_status ce_accumulator_copy(const accumulator *from, accumulator *into, catenc_error *error);

/* For types whose cells start with n. No sum of weights reaches the bound that it sets, and no sum
 * of such counts can overflow. */
bool ce_counts_are_sound(const accumulator *own, const demand *asked);

static inline bool accumulator_is_list(const accumulator *own) {
    return own->plan.type->settle != NULL;
}

static inline uint32_t mapped(const uint32_t *map, size_t number) {
    return map ? map[number] : (uint32_t)number;
}

ALWAYS_INLINE void merge_each_cell(const accumulator *own, const accumulator *other,
                                   number_maps maps, cell_merger merge_cell) {
    enum { PREFETCH_DISTANCE = 16 };
    const cell_shape shape = own->kept.shape;
    const cell_shape their_shape = other->kept.shape;
    for (size_t id = 0; id < other->size; id++) {
        prefetch(
            cells_of(&own->kept, mapped(maps.ids, MIN(id + PREFETCH_DISTANCE, other->size - 1))));
        for (size_t fold = 0; fold < their_shape.folds; fold++)
            merge_cell(cells_of(&own->kept, mapped(maps.ids, id)) +
                           (size_t)mapped(maps.folds, fold) * shape.width,
                       shape, cells_of(&other->kept, id) + fold * their_shape.width, their_shape,
                       maps.classes);
    }
}

#endif
