/* Short ways to write a small batch, fit on it and encode. Each asserts that its calls succeed,
 * unless it returns a status. */
#ifndef TESTS_SUPPORT_FITTED_H
#define TESTS_SUPPORT_FITTED_H

#include "support/check.h"

/* A batch of text columns, each written as "name: cell cell ...", where the cell _ is missing.
 * Columns named y, weight, group, id and fold get those roles. It lives until release_batches. */
#define BATCH(...) batch_of(0, (const char *const[]){__VA_ARGS__, NULL})
catenc_batch *batch_of(int64_t first_row, const char *const *columns);
/* A batch in which x is A and y is 0, but for the column `name`, which counts up from `first`. */
catenc_batch *counting_batch(const char *name, size_t first, size_t rows);
/* A cmocka group teardown. */
int release_batches(void **state);

typedef struct {
    catenc_model *model;
    catenc_training *training; /* NULL unless asked for */
    catenc_encoder *encoder;
    size_t outputs;
    double *values; /* the last batch encoded, row by row */
} fitted;

fitted fitted_freeze(const catenc_tally *tally, int threads, bool with_training);
fitted fit(const char *features, const char *options, catenc_batch *batch);
fitted fit_with_training(const char *features, const char *options, catenc_batch *batch);
void fitted_free(fitted *self);

catenc_tally *tally_of(const char *features, const char *options, catenc_batch *batch);

catenc_status try_create(const char *features, const char *options);
/* The first failure of creating, adding and freezing with out-of-fold values. */
catenc_status try_fit(const char *features, const char *options, catenc_batch *batch);

/* For batches of at most SMALL_VALUES values, which last until the next call. */
enum { SMALL_VALUES = 16384 };
catenc_status try_encode(fitted *self, const catenc_batch *batch);
const double *encode(fitted *self, const catenc_batch *batch);
const double *encode_training(fitted *self, const catenc_batch *batch);

catenc_table *model_report(const fitted *self, catenc_topic topic);
catenc_table *encoder_report(const fitted *self, catenc_topic topic);
void assert_counters(const fitted *self, size_t feature, size_t rows, size_t unseen,
                     size_t missing);
void assert_same_tally(const catenc_tally *left, const catenc_tally *right);
void assert_same_file(const catenc_model *left, const catenc_model *right);

#endif
