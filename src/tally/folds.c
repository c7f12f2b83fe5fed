#include "tally/folds.h"

#include "base/parallel.h"

const char *ce_fold_source_name(fold_source source) {
    static const char *const names[] = {"none",      "seeded", "by group",
                                        "by row id", "given",  "mixed"};
    return names[source];
}

const column *ce_fold_column(const catenc_batch *batch, fold_source source) {
    return ce_batch_role(batch, source == FOLDS_BY_GROUP    ? CATENC_GROUP
                                : source == FOLDS_BY_ROW_ID ? CATENC_ROW_ID
                                                            : CATENC_FOLD);
}

catenc_status ce_fold_source(const catenc_batch *batch, fold_source *source, catenc_error *error) {
    *source = FOLDS_SEEDED;
    for (fold_source other = FOLDS_BY_GROUP; other <= FOLDS_GIVEN; other++) {
        if (!ce_fold_column(batch, other))
            continue;
        if (*source != FOLDS_SEEDED)
            return FAIL(
                error, CATENC_BAD_USAGE,
                "folds come from one of a group, a row id and a fold column; give only one");
        *source = other;
    }
    return CATENC_OK;
}

/* Each run of as many rows as there are folds has every fold once. This is a Fisher-Yates shuffle,
 * which draws six positions from each hash: a draw is the high part of a product, and the low part
 * is left for the next. docs/file-format.md fixes these very folds. */
static void shuffle_run(uint64_t seed, uint64_t run, size_t count, uint8_t *folds) {
    uint64_t hash = seed ^ run;
    uint64_t draws = 0;
    folds[0] = 0;
    for (size_t i = 1; i < count; i++) {
        if (i % 6 == 1)
            draws = hash = mix64(hash);
        size_t other = (size_t)scale_hash(draws, i + 1);
        draws *= i + 1;
        folds[i] = (uint8_t)i;
        folds[i] = folds[other];
        folds[other] = (uint8_t)i;
    }
}

static void seeded_folds(const fit_options *options, uint64_t position, size_t count,
                         uint8_t *folds) {
    const size_t length = (size_t)options->folds;
    const uint64_t seed = mix64(options->seed);
    uint64_t run = position / length;
    for (size_t done = 0, skipped = position % length; done < count; run++, skipped = 0) {
        uint8_t shuffled[MAX_FOLDS] = {0};
        size_t taken = MIN(length - skipped, count - done);
        shuffle_run(seed, run, length, taken == length ? folds + done : shuffled);
        if (taken < length)
            memcpy(folds + done, shuffled + skipped, taken);
        done += taken;
    }
}

static catenc_status named_fold(const fold_reader *reader, const column *source, key name,
                                int64_t row, uint32_t *fold, catenc_error *error) {
    *fold = dictionary_find(reader->names, name);
    if (*fold != NO_ID)
        return CATENC_OK;
    if (!reader->may_add)
        return FAIL_AT(error, row, CATENC_BAD_DATA,
                       "column %s has the fold %s, which the fit never met; pass the rows that "
                       "were fitted",
                       ce_quote_name(source->name).text, ce_key_quote(name).text);
    if (reader->names->size == MAX_FOLDS)
        return FAIL_AT(error, row, CATENC_PAST_LIMIT,
                       "column %s has more folds than the limit of %d; if it names groups of rows, "
                       "give it as the group",
                       ce_quote_name(source->name).text, MAX_FOLDS);
    return ce_dictionary_add(reader->names, name, fold, error);
}

static catenc_status keyed_folds(const fold_reader *reader, const column *source, size_t first,
                                 size_t count, uint8_t *folds, catenc_error *error) {
    const fit_options *options = reader->options;
    const hash_split split = reader->split;
    key_block block;
    ce_column_read_keys(source, first, count, options->exact_keys, &block);
    for (size_t i = 0; i < count; i++) {
        key value = block.keys[i];
        int64_t row = batch_row(reader->batch, first + i);
        if (key_is_long(value))
            TRY(ce_check_key_length(value, source->name, row, error));
        if (key_is_missing(value) && reader->source != FOLDS_BY_GROUP)
            return FAIL_AT(error, row, CATENC_BAD_DATA, "column %s is missing a %s; fill it in",
                           ce_quote_name(source->name).text,
                           reader->source == FOLDS_GIVEN ? "fold" : "row id");
        uint32_t fold;
        if (reader->source == FOLDS_GIVEN)
            TRY(named_fold(reader, source, value, row, &fold, error));
        else
            fold = split_fold(options, split, ce_key_frozen_hash(value, options->seed));
        folds[i] = (uint8_t)fold;
    }
    return CATENC_OK;
}

enum { SMALL_VALUES = 256, UNMET = 0xFF };
_Static_assert((int)MAX_FOLDS <= UNMET, "no fold is taken for an unmet value");

ALWAYS_INLINE void gather_folds(const uint8_t *met, column_run run, size_t width, bool is_signed,
                                uint8_t *restrict folds) {
    const char *values = run_values(run);
    prefetch_stream(values, run.count * width);
#pragma GCC unroll 8
    for (size_t i = 0; i < run.count; i++) {
        const uint64_t value = (uint64_t)load_integer(values + i * width, width, is_signed);
        folds[i] = met[MIN(value, SMALL_VALUES)];
        __asm__(""); /* the compiler's vector form of this loop is slower */
    }
}

/* Given folds are nearly always small integers, whose folds a table can hold. Its last place, for
 * all other values, stays unmet. A run with an unmet value or a null goes the general way, and
 * fills the table. */
static catenc_status integer_folds(const fold_reader *reader, const column *source, size_t first,
                                   size_t count, uint8_t *folds, catenc_error *error) {
    uint8_t met[SMALL_VALUES + 1];
    memset(met, UNMET, sizeof met);
    column_run run;
    for (size_t done = 0; done < count; done += run.count) {
        run = column_run_at(source, first + done, MIN(KEY_BLOCK, count - done));
#define GATHER(width, is_signed) gather_folds(met, run, width, is_signed, folds + done)
        FOR_INTEGER_TYPE(source, GATHER); // NOLINT(bugprone-branch-clone): signs play no part
#undef GATHER
        if (!memchr(folds + done, UNMET, run.count) &&
            !ce_column_may_have_nulls(run.chunk, run.first, run.count))
            continue;
        TRY(keyed_folds(reader, source, first + done, run.count, folds + done, error));
        for (size_t i = 0; i < run.count; i++) {
            const int64_t value = load_integer(run_values(run) + i * source->width, source->width,
                                               source->type == TYPE_SIGNED);
            if ((uint64_t)value < SMALL_VALUES)
                met[value] = folds[done + i];
        }
    }
    return CATENC_OK;
}

catenc_status ce_read_folds(const fold_reader *reader, size_t first, size_t count, uint8_t *folds,
                            catenc_error *error) {
    if (reader->source == FOLDS_SEEDED) {
        seeded_folds(reader->options, (uint64_t)reader->position + first, count, folds);
        return CATENC_OK;
    }
    const column *source = ce_fold_column(reader->batch, reader->source);
    if (reader->source == FOLDS_GIVEN && column_is_integer(source) && !source->levels)
        return integer_folds(reader, source, first, count, folds, error);
    for (size_t done = 0; done < count; done += KEY_BLOCK)
        TRY(keyed_folds(reader, source, first + done, MIN(KEY_BLOCK, count - done), folds + done,
                        error));
    return CATENC_OK;
}

enum { TASK_ROWS = 32 * 1024 };

typedef struct {
    fold_reader reader;
    uint8_t *folds;
} fold_job;

static catenc_status folds_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    const fold_job *job = context;
    const size_t first = (task + 1) * TASK_ROWS;
    return ce_read_folds(&job->reader, first, MIN(TASK_ROWS, job->reader.batch->rows - first),
                         job->folds + first, error);
}

/* Given folds are numbered as they are met. The first rows nearly always meet them all, so the rest
 * go to threads that may add none. If that fails, one thread reads the rest again. */
catenc_status ce_read_all_folds(const fold_reader *reader, int threads, uint8_t *folds,
                                catenc_error *error) {
    const size_t rows = reader->batch->rows;
    TRY(ce_read_folds(reader, 0, MIN(rows, TASK_ROWS), folds, error));
    fold_job job = {*reader, folds};
    job.reader.may_add = false;
    if (rows <= TASK_ROWS ||
        ce_parallel_for(ce_threads_for(threads, rows / 8), (rows - 1) / TASK_ROWS, folds_task, &job,
                        NULL) == CATENC_OK)
        return CATENC_OK;
    return ce_read_folds(reader, TASK_ROWS, rows - TASK_ROWS, folds + TASK_ROWS, error);
}
