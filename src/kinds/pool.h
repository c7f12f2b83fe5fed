/* A feature's pool: which categories count, and which are pooled as rare.
 *
 * Every id has one place. A missing key lies outside where it has a rule of its own, and then
 * adds to no total. A pool that was built has a total above 0. It borrows the vocabulary's
 * counts, and owns the rest. */
#ifndef CATENC_KINDS_POOL_H
#define CATENC_KINDS_POOL_H

#include "plan/plan.h"

typedef enum { PLACE_OWN, PLACE_RARE, PLACE_OUTSIDE } pool_place;

typedef struct {
    size_t size;          /* of the vocabulary */
    const double *counts; /* by id: rows, or distinct units */
    double total;         /* N */
    uint8_t *places;      /* a pool_place by id; NULL where every category has its own */
    uint32_t rare_member; /* one id in the rare group, or NO_ID */
    double rare_count;
    double *unit_counts; /* what `counts` points to under `unit=` */
} pool;

typedef struct {
    uint32_t id;
    uint32_t unit;
} unit_pair;

typedef struct {
    unit_pair *pairs; /* with repeats */
    size_t count;
} pair_list;

/* Under `unit=`, the (category, unit) pairs are those in `waiting` or, if it has none, in `pairs`.
 * Otherwise `pairs` is NULL, and `rows` is NULL or, where the counts do not add up to it, N. */
catenc_status ce_pool_build(const feature *asked, const vocabulary *keys, const double *row_counts,
                            const double *rows, const vocabulary *pairs, pair_list waiting,
                            int threads, pool *built, catenc_error *error);
void ce_pool_clear(pool *built);

static inline pool_place pool_place_of(const pool *within, size_t id) {
    return within->places ? (pool_place)within->places[id] : PLACE_OWN;
}

/* The n that a category is encoded with. */
static inline double pool_count(const pool *within, size_t id) {
    return pool_place_of(within, id) == PLACE_RARE ? within->rare_count : within->counts[id];
}

/* The part of ce_pool_build that units.c does: sets the pool's counts and total. Categories outside
 * the pool, and the missing unit, do not count. */
catenc_status ce_count_units(const vocabulary *pairs, pair_list waiting, int threads, pool *built,
                             catenc_error *error);

/* The error for a measure that has only gaps. */
catenc_status ce_fail_no_numbers(const feature *asked, catenc_error *error);

/* The error for training values that no other fold can give. */
catenc_status ce_fail_one_fold(const feature *asked, catenc_error *error);

/* The error that missing=error asks for. */
catenc_status ce_fail_missing(const fit_plan *plan, const feature *asked, int64_t row,
                              catenc_error *error);

#endif
