/* Seeded random tables, and ways to run them through the library.
 *
 * A cell is a small number, its level. The library sees only the key that a level stands for; the
 * oracle counts levels in plain arrays. */
#ifndef TESTS_SUPPORT_SAMPLE_H
#define TESTS_SUPPORT_SAMPLE_H

#include "support/fitted.h"

typedef enum {
    COLUMN_WORD,     /* texts of 2 to about 45 bytes */
    COLUMN_NUMBER,   /* an Arrow int64 column, with negative and very large values */
    COLUMN_FEW,      /* three texts */
    COLUMN_CONSTANT, /* one text, never missing */
    COLUMN_SPLIT,    /* never missing: serves as the group, row id or fold */
    COLUMN_COUNT
} sample_column;

extern const char *const column_names[COLUMN_COUNT];

typedef enum {
    TARGET_BINARY,
    TARGET_REAL,
    TARGET_TWO_TEXTS,
    TARGET_MANY_TEXTS,
    TARGET_TOTAL
} target_shape;
/* Some weights of either shape are 0. */
typedef enum { WEIGHTS_NONE, WEIGHTS_WHOLE, WEIGHTS_REAL, WEIGHTS_TOTAL } weight_shape;
typedef enum { FOLDS_SEEDED, FOLDS_BY_GROUP, FOLDS_BY_ROW_ID, FOLDS_GIVEN } fold_source;

enum { MISSING_LEVEL = 0, KEY_ROOM = 56, MOST_CLASSES = 4 };

typedef struct {
    uint64_t seed;
    size_t rows;
    size_t categories; /* of the word and number columns; popularity is skewed */
    size_t splits;     /* distinct keys in the split column, or 0 for one a row */
    double missing_share;
    target_shape target;
    weight_shape weights;
} sample_shape;

typedef struct {
    size_t rows;
    size_t level_count[COLUMN_COUNT];
    size_t *levels[COLUMN_COUNT];
    char (*keys[COLUMN_COUNT])[KEY_ROOM]; /* by level; a level has one key in every sample */
    double *targets;
    bool has_classes; /* a target is then its text's place in sorted order */
    double *weights;  /* or NULL */
} sample;

sample sample_create(sample_shape shape);
void sample_free(sample *self);
/* A new sample of these rows, which may repeat. */
sample sample_pick(const sample *self, const size_t *rows, size_t count);
void sample_reverse(sample *self);
int64_t number_of_level(size_t level);
catenc_text sample_key(const sample *self, sample_column column, size_t row);
/* A key for each of the model's inputs. */
void sample_row_keys(const sample *self, size_t row, const catenc_model *model, catenc_text *keys);

/* How the library is asked to write values. They come back row by row whichever it is. */
typedef enum {
    WRITE_ROWS,
    WRITE_SPACED_COLUMNS,
    WRITE_FLOAT32,
    WRITE_SPARSE,
    WRITE_TOTAL
} sample_writing;

typedef struct {
    int threads;
    size_t batch_rows; /* 0 for one batch */
    fold_source folds;
    const char *options;
    sample_writing writing;
} sample_plan;

void sample_add(const sample *self, catenc_tally *tally, sample_plan plan);
catenc_tally *sample_tally(const sample *self, const char *features, sample_plan plan);
fitted sample_fit(const sample *self, const char *features, sample_plan plan);
/* These return the values row by row, to be freed with free. */
double *sample_encode(const sample *self, fitted *model, sample_plan plan);
double *sample_encode_training(const sample *self, fitted *model, sample_plan plan);
double *sample_encode_row_by_row(const sample *self, fitted *model);
/* Out-of-fold values by way of batches that remember their look-ups. */
double *sample_fit_and_encode(const sample *self, const char *features, sample_plan plan);

/* Each row's fold, numbered by first appearance, to be freed with free. The API does not tell
 * folds, but the out-of-fold mean of a constant column differs between any two of them. */
size_t *sample_folds(const sample *self, sample_plan plan, size_t *fold_count);

#endif
