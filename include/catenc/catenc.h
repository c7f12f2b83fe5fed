/* catenc: categorical columns to numbers.
 *
 *   batch --add--> tally --freeze--> model --create--> encoder --transform--> matrix
 *
 * A call that can fail returns a status, and describes the failure in `error`, which may be NULL.
 * Inputs are borrowed. Freeing NULL is harmless. `threads` is the most threads that a call may
 * use, 0 meaning the CPUs allowed to the process, or fewer under a container's CPU quota; they end
 * before it returns, and never change a result. The library does not print, exit or touch the
 * locale. */
#ifndef CATENC_CATENC_H
#define CATENC_CATENC_H

#include <stddef.h>
#include <stdint.h>

#include "catenc/arrow.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CATENC_VERSION "0.2.0"
/* The same as major * 1000000 + minor * 1000 + patch. */
#define CATENC_VERSION_NUMBER 2000

/* A caller defines nothing, whether it links the shared library or the static one. */
#if defined(_WIN32) && defined(CATENC_BUILDING_DLL)
#define CATENC_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define CATENC_API __attribute__((visibility("default")))
#else
#define CATENC_API
#endif

/* Those of the library that is running, which may be newer than this header. */
CATENC_API const char *catenc_version(void);
CATENC_API int catenc_version_number(void);

/* Gives back to the system the freed pages that were kept for later calls, and returns their size
 * in bytes. Safe at any time, from any thread. */
CATENC_API size_t catenc_trim_memory(void);

/* ---- Errors ---- */

typedef enum catenc_status {
    CATENC_OK = 0,
    CATENC_BAD_USAGE = 1,  /* a feature, an option or the order of calls */
    CATENC_BAD_DATA = 2,   /* a value in the rows */
    CATENC_BAD_TYPE = 3,   /* a column whose type cannot serve */
    CATENC_NO_COLUMN = 4,  /* a column that the batch or the model lacks */
    CATENC_BAD_FILE = 5,   /* damaged, of another kind, or from a newer version */
    CATENC_IO_ERROR = 6,   /* see system_error */
    CATENC_PAST_LIMIT = 7, /* one of the documented limits */
    CATENC_NO_MEMORY = 8,
    CATENC_TOO_LATE = 9, /* for a history; see catenc/history.h */
    CATENC_TOO_FAR_AHEAD = 10
} catenc_status;

typedef struct catenc_error {
    int64_t row;        /* the row at fault, from 0, and the message opens "row N: "; else -1 */
    int system_error;   /* errno, for CATENC_IO_ERROR */
    char message[1012]; /* UTF-8; control characters in the data that it quotes are escaped */
} catenc_error;

/* ---- Keys ---- */

/* Bytes that need no terminator. NULL data is a missing value. */
typedef struct catenc_text {
    const char *data;
    size_t length;
} catenc_text;

#define CATENC_KEY_BUFFER 128

/* The key of one fixed-width value, given its Arrow format ("g", "tsu:", "d:9,2"), so that typed
 * values can join a row or a column of texts. `key` points into `buffer`, or is missing. */
CATENC_API catenc_status catenc_key_format(const char *format, const void *value,
                                           char buffer[CATENC_KEY_BUFFER], catenc_text *key,
                                           catenc_error *error);

/* ---- Batch: named columns of one length, borrowed until the batch is freed ---- */

typedef struct catenc_batch catenc_batch;

typedef enum catenc_role {
    CATENC_TARGET = 0,
    CATENC_WEIGHT = 1,
    CATENC_GROUP = 2,     /* rows with one key share a fold */
    CATENC_ROW_ID = 3,    /* the fold follows from the id, whatever the row's position */
    CATENC_FOLD = 4,      /* each distinct key is a fold */
    CATENC_LABEL_TIME = 5 /* for a history, in place of the column that label_time= names */
} catenc_role;

/* `first_row` is the number of rows before this batch in its table. Errors count from it, and
 * catenc_encoder_transform_training finds seeded folds by it: there it is the number of rows that
 * the tally had counted before these. */
CATENC_API catenc_status catenc_batch_create(int64_t first_row, int64_t rows, catenc_batch **batch,
                                             catenc_error *error);
CATENC_API void catenc_batch_free(catenc_batch *batch);

/* Adds one column or, with a NULL name, each child of a struct array (a record batch). The type of
 * a column that is never read does not matter. */
CATENC_API catenc_status catenc_batch_add_arrow(catenc_batch *batch, const char *name,
                                                const struct ArrowSchema *schema,
                                                const struct ArrowArray *array,
                                                catenc_error *error);
/* The same for `count` arrays of one schema, whose lengths add up to the batch's rows. Columns need
 * not be cut at the same places. One batch of many chunks is quicker than a batch for each. */
CATENC_API catenc_status catenc_batch_add_chunks(catenc_batch *batch, const char *name,
                                                 const struct ArrowSchema *schema,
                                                 const struct ArrowArray *chunks, size_t count,
                                                 catenc_error *error);
CATENC_API catenc_status catenc_batch_add_texts(catenc_batch *batch, const char *name,
                                                const catenc_text *values, catenc_error *error);
CATENC_API catenc_status catenc_batch_add_strings(catenc_batch *batch, const char *name,
                                                  const char *const *values, catenc_error *error);
CATENC_API catenc_status catenc_batch_add_doubles(catenc_batch *batch, const char *name,
                                                  const double *values, catenc_error *error);

/* Gives a role to a column that was added. With no group, row id or fold, folds are seeded. */
CATENC_API catenc_status catenc_batch_assign(catenc_batch *batch, catenc_role role,
                                             const char *name, catenc_error *error);

/* Lets catenc_tally_add leave its look-ups in the batch, at four bytes a key, so that
 * catenc_encoder_transform_training need not repeat them. */
CATENC_API void catenc_batch_remember(catenc_batch *batch);

/* ---- Table: a report, as named columns of texts and numbers ---- */

typedef struct catenc_table catenc_table;

CATENC_API void catenc_table_free(catenc_table *table);
CATENC_API size_t catenc_table_rows(const catenc_table *table);
CATENC_API size_t catenc_table_columns(const catenc_table *table);
CATENC_API const char *catenc_table_name(const catenc_table *table, size_t column);
/* A cell is a text (also terminated by a zero), a number, or empty: NULL data and NaN. */
CATENC_API catenc_text catenc_table_text(const catenc_table *table, size_t row, size_t column);
CATENC_API double catenc_table_number(const catenc_table *table, size_t row, size_t column);

/* ---- Tally: growing statistics, for one thread at a time ---- */

typedef struct catenc_tally catenc_tally;
typedef struct catenc_model catenc_model;
typedef struct catenc_training catenc_training;

/* `features` is a list such as "count(shop), target(shop*city, m=10)"; line ends separate too, and
 * # opens a comment. `options` is NULL or a list such as "folds=5, seed=0, keys=exact,
 * target_type=binary, positive=yes". A value that is not a plain word goes in double quotes. */
CATENC_API catenc_status catenc_tally_create(const char *features, const char *options,
                                             catenc_tally **tally, catenc_error *error);
CATENC_API catenc_status catenc_tally_copy(const catenc_tally *tally, catenc_tally **copy,
                                           catenc_error *error);
CATENC_API void catenc_tally_free(catenc_tally *tally);

/* The columns that the features read, and whether any of them needs a target. */
CATENC_API size_t catenc_tally_input_count(const catenc_tally *tally);
CATENC_API const char *catenc_tally_input_name(const catenc_tally *tally, size_t index);
CATENC_API int catenc_tally_needs_target(const catenc_tally *tally);
/* The fewest output columns that the features can have, whatever the rows. */
CATENC_API size_t catenc_tally_least_output_count(const catenc_tally *tally);

/* Counts the batch's rows: all of them or, on failure, none. */
CATENC_API catenc_status catenc_tally_add(catenc_tally *tally, catenc_batch *batch, int threads,
                                          catenc_error *error);

/* Adds another tally of the same features and options, as if its rows had followed; or fails, and
 * changes nothing. For training values, the parts need a group, row id or fold. */
CATENC_API catenc_status catenc_tally_merge(catenc_tally *tally, const catenc_tally *other,
                                            catenc_error *error);

/* These work as a model's do. */
CATENC_API catenc_status catenc_tally_save(const catenc_tally *tally, const char *path,
                                           catenc_error *error);
CATENC_API catenc_status catenc_tally_load(const char *path, catenc_tally **tally,
                                           catenc_error *error);
CATENC_API catenc_status catenc_tally_to_bytes(const catenc_tally *tally, void **bytes,
                                               size_t *size, catenc_error *error);
CATENC_API catenc_status catenc_tally_from_bytes(const void *bytes, size_t size,
                                                 catenc_tally **tally, catenc_error *error);

/* Makes the model of the rows so far and, unless `training` is NULL, the out-of-fold values of
 * those rows. Both outlive the tally, which may go on growing, and can be shared by threads. */
CATENC_API catenc_status catenc_tally_freeze(const catenc_tally *tally, int threads,
                                             catenc_model **model, catenc_training **training,
                                             catenc_error *error);
CATENC_API void catenc_training_free(catenc_training *training);

/* ---- Model: frozen, and shareable by threads ---- */

typedef enum catenc_topic {
    CATENC_OUTPUTS = 0,  /* name, feature: a row for each output column */
    CATENC_FEATURES = 1, /* name, feature, categories, seen_once, m, prior, unseen, missing */
    CATENC_FACTS = 2,    /* name, value: rows, the target and its classes, the options */
    CATENC_WARNINGS = 3, /* column, warning */
    CATENC_COUNTERS = 4, /* name, rows, unseen, missing: a row for each feature of an encoder */
    /* A row for each column that a feature reads: column (empty for the one with the target's
     * role), read_as (key, number, time or list), role (key, unit, measure, target or id), feature,
     * term (a key or a unit as it is written, with its functions). Serving needs only those whose
     * role is key. For a caller that splits the rows, three more are 1 or 0, by whether the feature
     * reads: order (of the rows), all_keys (a history's events of other keys), lengths (of time, in
     * a window or a delay). */
    CATENC_INPUTS = 5
} catenc_topic;

CATENC_API void catenc_model_free(catenc_model *model);
CATENC_API size_t catenc_model_input_count(const catenc_model *model);
CATENC_API const char *catenc_model_input_name(const catenc_model *model, size_t index);
CATENC_API size_t catenc_model_output_count(const catenc_model *model);
/* The most entries that one sparse row can have. With each or words that may be every output; see
 * catenc_encoder_transform_sparse. */
CATENC_API size_t catenc_model_sparse_width(const catenc_model *model);

/* Any topic but CATENC_COUNTERS. */
CATENC_API catenc_status catenc_model_report(const catenc_model *model, catenc_topic topic,
                                             catenc_table **table, catenc_error *error);
/* CATENC_FACTS, CATENC_INPUTS, or CATENC_FEATURES as far as its third column. */
CATENC_API catenc_status catenc_tally_report(const catenc_tally *tally, catenc_topic topic,
                                             catenc_table **table, catenc_error *error);
/* A row for each key of a column, or of a cross written "a*b", in sorted order: the key (a cell a
 * part, empty where missing), its count, and its value under each feature of that column. */
CATENC_API catenc_status catenc_model_categories(const catenc_model *model, const char *column,
                                                 catenc_table **table, catenc_error *error);
/* A row for each key of a column of an affinity feature, in the same order: the key, and then its
 * vector. `feature` is that feature's name, or NULL where only one has the column. */
CATENC_API catenc_status catenc_model_embedding(const catenc_model *model, const char *column,
                                                const char *feature, catenc_table **table,
                                                catenc_error *error);

/* Saving replaces the file in one step, or leaves it as it was. */
CATENC_API catenc_status catenc_model_save(const catenc_model *model, const char *path,
                                           catenc_error *error);
CATENC_API catenc_status catenc_model_load(const char *path, catenc_model **model,
                                           catenc_error *error);
/* The same bytes in memory. Free them with catenc_bytes_free. */
CATENC_API catenc_status catenc_model_to_bytes(const catenc_model *model, void **bytes,
                                               size_t *size, catenc_error *error);
CATENC_API catenc_status catenc_model_from_bytes(const void *bytes, size_t size,
                                                 catenc_model **model, catenc_error *error);
CATENC_API void catenc_bytes_free(void *bytes);
/* Unset bytes from the library's own pages, or NULL: a quick place for a large matrix. */
CATENC_API void *catenc_bytes_create(size_t size);

/* ---- Encoder: one thread's scratch space and counters over a model, which must outlive it ---- */

typedef struct catenc_encoder catenc_encoder;

typedef enum catenc_layout {
    CATENC_FLOAT64 = 0,
    CATENC_FLOAT32 = 1,
    CATENC_SPARSE = 2
} catenc_layout;

/* A wider output must be sparse. It is refused before anything is written. */
#define CATENC_MAX_DENSE_OUTPUTS 100000

/* Caller-owned room for a batch's values. Dense: row r, output c goes to element
 * r * row_stride + c * column_stride of `values`, which no two may share; float32 is refused for
 * codes past 2^24. Sparse (CSR, float64): `values` and `indices` hold
 * rows * catenc_model_sparse_width elements, and `row_starts` rows + 1. */
typedef struct catenc_matrix {
    catenc_layout layout;
    void *values;
    int64_t row_stride;
    int64_t column_stride;
    int32_t *indices;
    int64_t *row_starts;
} catenc_matrix;

CATENC_API catenc_status catenc_encoder_create(const catenc_model *model, catenc_encoder **encoder,
                                               catenc_error *error);
CATENC_API void catenc_encoder_free(catenc_encoder *encoder);

/* Encodes new rows. */
CATENC_API catenc_status catenc_encoder_transform(catenc_encoder *encoder,
                                                  const catenc_batch *batch, int threads,
                                                  const catenc_matrix *matrix, catenc_error *error);
/* Encodes rows that the tally counted, out of fold. The batch needs their position, and their
 * weight, group, row id or fold if they had one, but no target. Seeded folds fail with
 * CATENC_BAD_USAGE where batches were added out of order, or are not where they were counted. */
CATENC_API catenc_status catenc_encoder_transform_training(catenc_encoder *encoder,
                                                           const catenc_training *training,
                                                           const catenc_batch *batch, int threads,
                                                           const catenc_matrix *matrix,
                                                           catenc_error *error);
/* Either of the two above, by whether `training` is NULL, into a sparse matrix whose size follows
 * its entries. Free its three arrays with catenc_bytes_free. */
CATENC_API catenc_status catenc_encoder_transform_sparse(catenc_encoder *encoder,
                                                         const catenc_training *training,
                                                         const catenc_batch *batch, int threads,
                                                         catenc_matrix *matrix,
                                                         catenc_error *error);
/* Encodes one new row, a key for each input, into a value for each output. Allocates nothing,
 * unless each or words meets its largest row yet, of over 1,000 members or 64 KiB. */
CATENC_API catenc_status catenc_encoder_transform_row(catenc_encoder *encoder,
                                                      const catenc_text *keys, double *values,
                                                      catenc_error *error);

/* CATENC_COUNTERS or CATENC_WARNINGS, over the new rows encoded so far. */
CATENC_API catenc_status catenc_encoder_report(const catenc_encoder *encoder, catenc_topic topic,
                                               catenc_table **table, catenc_error *error);
/* Adds the counters of another encoder over the same model, such as another thread's. */
CATENC_API void catenc_encoder_absorb(catenc_encoder *encoder, const catenc_encoder *other);

/* ---- Survey: a sample of a table, from which features are chosen ---- */

typedef struct catenc_survey catenc_survey;

/* `columns` lists those to choose from, as in "shop, city". With NULL they are the first batch's
 * text, boolean and dictionary-encoded columns that have no role. `options` are a tally's. */
CATENC_API catenc_status catenc_survey_create(const char *columns, const char *options,
                                              catenc_survey **survey, catenc_error *error);
/* A survey that turns each count, as in bin(x, 10), into the edges that a tally needs. Its choice
 * is one cell: the features, with those edges. `inputs` gets their CATENC_INPUTS, of which it reads
 * the keys and units that are binned. Both are NULL where the features hold no count. */
CATENC_API catenc_status catenc_survey_create_bins(const char *features, const char *options,
                                                   catenc_survey **survey, catenc_table **inputs,
                                                   catenc_error *error);
CATENC_API void catenc_survey_free(catenc_survey *survey);

/* After a failure, only free the survey. */
CATENC_API catenc_status catenc_survey_add(catenc_survey *survey, const catenc_batch *batch,
                                           catenc_error *error);

/* A row for each column, and for each chosen cross: column, use (yes, no, or ask for whole numbers
 * that look like ids), reason, features (one to a line), and any warning. The same rows always give
 * the same. */
CATENC_API catenc_status catenc_survey_choose(const catenc_survey *survey, catenc_table **table,
                                              catenc_error *error);

/* ---- Audit: where a model's features may mislead. The model must outlive it. ---- */

typedef struct catenc_audit catenc_audit;

CATENC_API catenc_status catenc_audit_create(const catenc_model *model, catenc_audit **audit,
                                             catenc_error *error);
CATENC_API void catenc_audit_free(catenc_audit *audit);

/* Counts new rows, to compare with the pool. After a failure, only free the audit. */
CATENC_API catenc_status catenc_audit_add(catenc_audit *audit, const catenc_batch *batch,
                                          catenc_error *error);

/* `shares` is an overview for people. `findings` has every result: column, feature, check, level
 * (ok, note, warning or failure), value, expected, finding, advice. A column fails if the share of
 * its new rows that are unseen is above `max_unseen`, which is NaN for no such gate. */
CATENC_API catenc_status catenc_audit_report(const catenc_audit *audit, double max_unseen,
                                             catenc_table **shares, catenc_table **findings,
                                             catenc_error *error);

#ifdef __cplusplus
}
#endif

#endif
