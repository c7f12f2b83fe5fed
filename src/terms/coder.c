#include "terms/coder.h"

#include <assert.h>

#include "base/parallel.h"
#include "dictionary/codes.h"
#include "dictionary/second_chance.h"

/* Whole blocks, so that no two tasks share a byte of the bitmap. */
enum { TASK_ROWS = 64 * KEY_BLOCK };

typedef struct {
    const coder *how;
    const key_step *step;
    const term_rules *rules;
    const column *source;
    bool reads_values;    /* no stored value can stand for a missing one */
    int32_t *level_codes; /* placed as in a code_table; NULL where rows are read one by one */
    size_t width;
    char *values;
    uint8_t *valid;
    atomic_bool has_missing;
} coding;

static key trimmed_key(catenc_text text, const term_rules *rules) {
    const key own = text_key(text.data, text.length, rules->exact);
    if (stands_for_missing(rules->missing_keys, own))
        return MISSING_KEY;
    return rules->exact ? ce_key_of_text(text.data, text.length, false) : own;
}

key ce_value_key(const column *source, size_t row, const term_rules *rules,
                 char printed[CATENC_KEY_BUFFER]) {
    source = column_resolve(source, &row);
    if (!source)
        return MISSING_KEY;
    if (column_is_text(source))
        return trimmed_key(ce_column_text(source, row), rules);
    const key own = ce_column_key(source, row, false, printed);
    return stands_for_missing(rules->missing_keys, own) ? MISSING_KEY : own;
}

catenc_status ce_refuse_value(const coder *how, const key_step *step, const char *name, key value,
                              int64_t row, catenc_error *error) {
    return FAIL_AT(error, row, CATENC_BAD_DATA, "%s cannot read %s in column %s, which %s",
                   step->function->name, ce_key_quote(value).text, ce_quote_name(name).text,
                   how->fault(value));
}

/* Codes are laid out as a code_table's ids are, so its gather serves; it only copies the bits. */
static void gather_levels(const int32_t *level_codes, column_run run, int32_t *codes) {
    const code_table table = {.ids = (uint32_t *)level_codes, .null_id = (uint32_t)CODE_MISSING};
    ce_codes_gather(&table, run, (uint32_t *)codes);
}

static void code_run(const coding *job, column_run run, int32_t *codes) {
    const column *chunk = run.chunk;
    if (chunk->levels && job->level_codes) {
        gather_levels(job->level_codes, run, codes);
    } else if (!chunk->levels && job->reads_values && job->how->of_values(job->step, run, codes)) {
        FOR_EACH_NULL(run, row) {
            codes[row] = CODE_MISSING;
        }
    } else {
        for (size_t i = 0; i < run.count; i++) {
            char printed[CATENC_KEY_BUFFER];
            const key value = ce_value_key(chunk, run.first + i, job->rules, printed);
            codes[i] = key_is_missing(value) ? CODE_MISSING : job->how->of_key(job->step, value);
        }
    }
}

static size_t task_count(const column *source) {
    return (source->rows + TASK_ROWS - 1) / TASK_ROWS;
}

static int threads_for(const coding *job, const column *source) {
    return ce_threads_for(job->rules->threads, source->rows * (column_is_text(source) ? 8 : 1));
}

typedef struct {
    const coding *job;
    const column *levels;
} level_coding;

/* A refused level is an error only where a row uses it. */
static catenc_status levels_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const level_coding *own = context;
    const size_t end = MIN((task + 1) * TASK_ROWS, own->levels->rows);
    for (size_t first = task * TASK_ROWS; first < end; first += KEY_BLOCK)
        code_run(own->job, (column_run){own->levels, first, MIN(KEY_BLOCK, end - first)},
                 own->job->level_codes + own->levels->start + first);
    return CATENC_OK;
}

static catenc_status code_levels(coding *job, catenc_error *error) {
    const column *source = job->source;
    const column *chunks = column_chunks(source);
    ALLOCATE_UNSET(job->level_codes, levels_span(source) + 1, error);
    for (size_t i = 0; i < column_chunk_count(source); i++) {
        level_coding own = {job, chunks[i].levels};
        if (i > 0 && own.levels == chunks[i - 1].levels)
            continue;
        job->level_codes[own.levels->start + own.levels->rows] = CODE_MISSING;
        TRY(ce_parallel_for(threads_for(job, own.levels), task_count(own.levels), levels_task, &own,
                            error));
    }
    return CATENC_OK;
}

/* Returns the codes' bits taken together, which are negative if any code is. */
ALWAYS_INLINE int32_t store(const int32_t *codes, size_t count, size_t width, void *values) {
    int32_t all = 0;
    for (size_t i = 0; i < count; i++) {
        all |= codes[i];
        if (width == 1)
            ((int8_t *)values)[i] = (int8_t)codes[i];
        else
            ((int32_t *)values)[i] = codes[i];
    }
    return all;
}

static catenc_status note_gaps(coding *job, const int32_t *codes, size_t first, size_t count,
                               catenc_error *error) {
    for (size_t row = first; row < first + count; row++) {
        char printed[CATENC_KEY_BUFFER];
        if (codes[row - first] == CODE_MISSING)
            job->valid[row / 8] &= (uint8_t) ~(1U << row % 8);
        else if (codes[row - first] == CODE_REFUSED)
            return ce_refuse_value(job->how, job->step, job->source->name,
                                   ce_value_key(job->source, row, job->rules, printed),
                                   job->rules->first_row + (int64_t)row, error);
    }
    if (!job->has_missing)
        job->has_missing = true;
    return CATENC_OK;
}

static catenc_status rows_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    coding *job = context;
    const size_t start = task * TASK_ROWS;
    const size_t end = MIN(start + TASK_ROWS, job->source->rows);
    memset(job->valid + start / 8, 0xFF, (end - start + 7) / 8);
    column_run run;
    for (size_t first = start; first < end; first += run.count) {
        int32_t codes[KEY_BLOCK];
        run = column_run_at(job->source, first, MIN(KEY_BLOCK, end - first));
        if (run.chunk->values)
            prefetch_stream(run_values(run), run.count * run.chunk->width);
        code_run(job, run, codes);
        char *values = job->values + first * job->width;
        const int32_t all = job->width == 1 ? store(codes, run.count, 1, values)
                                            : store(codes, run.count, 4, values);
        if (all < 0)
            TRY(note_gaps(job, codes, first, run.count, error));
    }
    return CATENC_OK;
}

/* Such as -999, which the stored values would have to be searched for. */
static bool has_readable_gap(const coding *job) {
    const dictionary *gaps = job->rules->missing_keys;
    for (uint32_t id = 0; gaps && id < gaps->size; id++)
        if (id != gaps->missing_id && job->how->of_key(job->step, dictionary_key(gaps, id)) >= 0)
            return true;
    return false;
}

catenc_status ce_code_column(const coder *how, int32_t largest, const key_step *step,
                             const column *source, const term_rules *rules, derived_column *result,
                             catenc_error *error) {
    assert(largest >= 0 && step->function->room_bytes >= NUMBER_TEXT);
    coding job = {how, step, rules, source, .width = largest <= INT8_MAX ? 1 : 4};
    job.reads_values = !has_readable_gap(&job);
    result->owned[0] = job.values = ce_allocate_unset(source->rows, job.width);
    result->owned[1] = job.valid = ce_allocate_unset(source->rows / 8 + 1, 1);
    if (!job.values || !job.valid)
        return FAIL_MEMORY(error);
    catenc_status status = CATENC_OK;
    if (source->levels && levels_span(source) <= source->rows)
        status = code_levels(&job, error);
    if (status == CATENC_OK)
        status =
            ce_parallel_for(threads_for(&job, source), task_count(source), rows_task, &job, error);
    ce_release(job.level_codes);
    result->keys = (column){.type = TYPE_SIGNED,
                            .width = job.width,
                            .rows = source->rows,
                            .values = job.values,
                            .valid.bits = job.has_missing ? job.valid : NULL};
    return status;
}

catenc_status ce_code_text(const coder *how, const key_step *step, const char *name,
                           const term_rules *rules, catenc_text *text, char *room,
                           catenc_error *error) {
    const key value = trimmed_key(*text, rules);
    const int32_t code = key_is_missing(value) ? CODE_MISSING : how->of_key(step, value);
    if (code == CODE_REFUSED)
        return ce_refuse_value(how, step, name, value, rules->first_row, error);
    *text = code == CODE_MISSING ? (catenc_text){NULL, 0}
                                 : (catenc_text){room, ce_format_integer(code, room)};
    return CATENC_OK;
}
