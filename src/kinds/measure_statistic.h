/* What all statistics share: the views, the rare group, and what a key with too few numbers gets.
 *
 * A *view* is the pool without one fold or, after the last fold, the whole pool. A statistic of a
 * target has them all where training values are wanted, and any other has only the whole pool's. A
 * view never touches its own fold's numbers, not even to take them away.
 *
 * A kind works out *raw* values, of which two are marks. */
#ifndef CATENC_KINDS_MEASURE_STATISTIC_H
#define CATENC_KINDS_MEASURE_STATISTIC_H

#include "kinds/kind.h"

#define NO_NUMBERS INFINITY
#define TOO_FEW_NUMBERS NAN

/* What a statistic says of itself in its `language`, besides its name. */
#define STATISTIC(name, more_options)                                                              \
    name, OPTIONS_OF_VOCABULARY | OPTION_OF | (more_options), .reads = READS_NUMBERS
#define UNSEEN_GETS_POOL .unknown = {RULE_PRIOR, 0}

/* The raw values of one key, or of a group of them. */
typedef struct {
    double whole;
    double without[MAX_FOLDS];
} raw_views;

typedef struct {
    const evidence *known;
    size_t folds; /* that have views: 0, or all */
    value_table *table;
    value_table *training;
    raw_views pool;
    raw_views rare;
} statistic_tables;

catenc_status ce_statistic_start(const evidence *known, value_table *table, value_table *training,
                                 statistic_tables *tables, catenc_error *error);

/* For each key that has a place of its own. Threads may share the keys out. */
static inline void statistic_set(const statistic_tables *tables, size_t id, const raw_views *raw) {
    tables->table->values[id] = raw->whole;
    for (size_t fold = 0; fold < tables->folds; fold++)
        table_row(tables->training, id)[fold] = raw->without[fold];
}

/* Once `pool` and `rare` are set too: replaces the marks, and fills the other rows. */
catenc_status ce_statistic_finish(const statistic_tables *tables, catenc_error *error);

/* The `fill` of a kind that has `of_cell`. */
catenc_status ce_fill_from_cells(const evidence *known, value_table *table, value_table *training,
                                 catenc_error *error);

#endif
