/* A kind is a formula over accumulators, which declares its options, needs and outputs. To add
 * one: write its file, and list it in kinds.c.
 *
 * - `fill` runs once, at the freeze, and sees ids and cells, never rows. Features are filled
 *   side by side, so it writes only to its own tables.
 * - It writes a row for each category and, if it reads a measure, one for the unseen id.
 *   value_table.c then applies unknown= and missing=.
 * - A training value must not depend on any label of its own fold, even by rounding.
 * - No bit may depend on the number of threads. */
#ifndef CATENC_KINDS_KIND_H
#define CATENC_KINDS_KIND_H

#include "accumulators/spreads.h"
#include "kinds/pool.h"

/* The target as a model sees it: one output, or one for each class. */
typedef struct {
    bool is_numeric;
    size_t outputs;
    uint32_t *positions; /* of each output's s in a cell; 0 for a class that has no rows */
} target_layout;

/* A feature's accumulators. Each is NULL where it is not needed. */
typedef struct {
    accumulator *kept; /* of the type that its kind declares, by key */
    accumulator *sums; /* where its measure is a target, for the guards */
    accumulator *rows; /* these two are for a shrunken mean */
    accumulator *spreads;
    /* Where a row has several keys, the pool is not the sum of its categories. So it has the kind's
     * accumulator, and its N, to itself. */
    accumulator *pool;
    accumulator *pool_rows;
} feature_accumulators;

/* All that is known about one feature's categories when a tally is frozen. */
typedef struct {
    const fit_plan *plan;
    const feature *asked;
    vocabulary keys;
    pool within;
    feature_accumulators needs;
    size_t folds;            /* of its measure */
    const cells *row_counts; /* by id and fold; NULL where n counts rows, as whole weights do */
    const target_layout *target;
    bool is_weighted;
    int threads;
} evidence;

/* Threads take a vocabulary's ids this many at a time. */
enum { TASK_IDS = 4096 };

static inline size_t id_tasks(size_t size) {
    return (size + TASK_IDS - 1) / TASK_IDS;
}

/* What a kind has learnt besides its values, from which it computes the rows that they lack. It is
 * freed and saved with its table. Every number is finite, and only the kind knows what they mean.
 */
typedef struct {
    dictionary *keys; /* may be NULL */
    double *numbers;  /* NULL where there is no state */
    size_t count;
} kind_state;

/* A feature's finished values: `width` numbers for each id and fold, with the two ids past the
 * vocabulary (see lookup.h). A model's tables have one fold. */
typedef struct {
    size_t folds;
    size_t width;
    size_t outputs; /* columns */
    double *values; /* NULL for a hash, and where every row is computed */
    kind_state state;
    double total; /* N */
    double m;     /* NaN, like the prior, where it does not apply */
    double prior;
    size_t rare_categories;
    uint32_t rare_member; /* the id of one of them, or 0 */
} value_table;

/* A row whose values its kind computes: any row where the table has state and no values, and one
 * with an unseen key where it has both. */
typedef struct {
    const feature *asked;
    const value_table *table; /* the model's, or the training rows' */
    const vocabulary *keys;
    size_t fold;                        /* 0 where the table has one */
    key spelt;                          /* for one column */
    uint32_t part_ids[MAX_CROSS_PARTS]; /* for a cross; these may be the two past a vocabulary */
    int64_t row;                        /* for messages */
    struct token_list *tokens;          /* room that lasts from row to row */
} computed_row;

/* What a kind has an output column for. */
typedef enum {
    OUTPUTS_ONE,
    OUTPUTS_TWO,
    OUTPUTS_BY_CLASS,
    OUTPUTS_BY_CATEGORY,
    OUTPUTS_BY_BUCKET
} output_set;

/* How those are written, which follows from it. */
typedef enum {
    FORM_VALUES,    /* the table holds the outputs */
    FORM_INDICATOR, /* the table holds the column that is 1, or one of the marks below */
    FORM_HASHED     /* there is no table */
} output_form;

enum { MARK_ZEROS = -1, MARK_UNKNOWN_NUMBER = -2, MARK_MISSING_NUMBER = -3 };

typedef struct {
    feature_kind language;         /* first, so that a feature's kind leads back here */
    const accumulator_type *keeps; /* of its measure; NULL where n is enough */
    output_set outputs;
    const char *suffixes[2]; /* for OUTPUTS_TWO: what each adds to the feature's name */
    /* Fills the table for the categories in the pool. `training` is NULL unless training values are
     * wanted; it is left empty where they are the table's own. */
    catenc_status (*fill)(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error);
    /* For a kind with `exclude_self`: the value of n rows out of `total`. */
    double (*of_count)(const feature *asked, double n, double total);
    /* For a statistic of cells: the raw value (see measure_statistic.h) of a cell whose n is above
     * 0. */
    double (*of_cell)(const feature *asked, const double *cell, cell_shape shape);
    /* For a kind with state: writes the row's `width` values. */
    catenc_status (*compute)(const computed_row *row, double *values, catenc_error *error);
    /* And how many numbers a model's state must have, given the rest of its table. */
    size_t (*state_count)(const feature *asked, const vocabulary *keys, const value_table *table);
    bool computes_every_row;     /* so that its tables have no values, and it applies the rules */
    bool counts_weights_as_rows; /* so that weights far below 1 spoil it */
} model_kind;

/* Those that code elsewhere knows by name. */
extern const model_kind ce_label, ce_target, ce_woe;

/* Ends with NULL. */
extern const feature_kind *const ce_kinds[];

static inline const model_kind *model_kind_of(const feature *asked) {
    return (const model_kind *)asked->kind;
}

static inline output_form form_of(const feature *asked) {
    const output_set outputs = model_kind_of(asked)->outputs;
    return outputs == OUTPUTS_BY_CATEGORY ? FORM_INDICATOR
           : outputs == OUTPUTS_BY_BUCKET ? FORM_HASHED
                                          : FORM_VALUES;
}

/* Only the fit's own target can have classes. */
static inline bool feature_has_classes(const feature *asked) {
    return model_kind_of(asked)->outputs == OUTPUTS_BY_CLASS && asked->measure == LABELS_MEASURE;
}

/* The width of a feature's tables, where it has no classes. */
static inline size_t least_width(const feature *asked) {
    return model_kind_of(asked)->outputs == OUTPUTS_TWO ? 2 : 1;
}

static inline bool table_is_filled(const value_table *table) {
    return table->values || table->state.numbers;
}

static inline double *table_row(const value_table *table, size_t id) {
    return table->values + id * table->folds * table->width;
}

/* The values are unset: a kind writes the row of every category, and the rules write the rest. */
catenc_status ce_value_table_allocate(value_table *table, size_t size, size_t folds, size_t width,
                                      catenc_error *error);

void ce_value_table_clear(value_table *table);

/* Fills a feature's tables, and then applies its rules for unseen and missing keys. */
catenc_status ce_freeze_feature(const evidence *known, value_table *table, value_table *training,
                                catenc_error *error);

/* The columns that a feature has whatever its rows: categories and classes may add more. */
size_t ce_least_outputs(const feature *asked);
/* Fails unless a sparse matrix can number so many columns. */
catenc_status ce_check_output_count(size_t outputs, catenc_error *error);

/* Numbers the categories that have a place of their own, in the order of `ids`, and then the rare
 * group. Returns how many numbers were used. */
size_t ce_number_categories(const pool *within, const uint32_t *ids, double first, double *codes);

#endif
