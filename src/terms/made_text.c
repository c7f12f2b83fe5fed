#include "terms/made_text.h"

#include "base/parallel.h"
#include "dictionary/codes.h"
#include "dictionary/second_chance.h"

enum { TASK_ROWS = 32 * 1024, USUAL_BYTES = 16 };

catenc_status ce_text_maker_start(text_maker *maker, column *made, size_t rows, void **blocks,
                                  catenc_error *error) {
    *maker = (text_maker){made, blocks, USUAL_BYTES * rows};
    int64_t *offsets = blocks[TEXT_OFFSETS] = ce_allocate_unset(rows + 1, sizeof *offsets);
    blocks[TEXT_VALID] = ce_allocate_unset(rows / 8 + 1, 1);
    blocks[TEXT_BYTES] = ce_allocate_unset(maker->room, 1);
    if (!offsets || !blocks[TEXT_VALID] || !blocks[TEXT_BYTES])
        return FAIL_MEMORY(error);
    offsets[0] = 0;
    memset(blocks[TEXT_VALID], 0xFF, rows / 8 + 1);
    *made = (column){.name = made->name,
                     .type = TYPE_OFFSET_TEXT,
                     .width = sizeof *offsets,
                     .values = (const char *)offsets,
                     .text = blocks[TEXT_BYTES],
                     .start = made->start};
    return CATENC_OK;
}

catenc_status ce_text_maker_add(text_maker *maker, catenc_text text, catenc_error *error) {
    int64_t *offsets = maker->blocks[TEXT_OFFSETS];
    const size_t row = maker->made->rows++;
    const size_t end = (size_t)offsets[row] + text.length;
    if (end > maker->room) {
        if (!ce_reserve_unset((void *)&maker->blocks[TEXT_BYTES], 2 * end, 1))
            return FAIL_MEMORY(error);
        maker->room = 2 * end;
        maker->made->text = maker->blocks[TEXT_BYTES];
    }
    offsets[row + 1] = (int64_t)end;
    if (text.data) {
        memcpy((char *)maker->blocks[TEXT_BYTES] + offsets[row], text.data, text.length);
    } else {
        uint8_t *valid = maker->blocks[TEXT_VALID];
        valid[row / 8] &= (uint8_t) ~(1 << row % 8);
        maker->made->valid.bits = valid;
    }
    return CATENC_OK;
}

void ce_join_chunks(column *chunks, size_t count, column *keys) {
    *keys = count == 1 ? *chunks : (column){.type = TYPE_NULL};
    if (count <= 1)
        return;
    *keys = (column){.name = chunks->name,
                     .type = chunks->type,
                     .width = chunks->width,
                     .levels = chunks->levels,
                     .chunks = chunks,
                     .chunk_count = count};
    for (column *chunk = chunks; chunk < chunks + count; chunk++) {
        chunk->start = keys->rows;
        keys->rows += chunk->rows;
    }
}

catenc_text ce_canonical_text(catenc_text text, const term_rules *rules, char buffer[NUMBER_TEXT]) {
    const key value = text_key(text.data, text.length, rules->exact);
    if (value.length > MAX_KEY_BYTES) /* such a key has lost its length */
        return (catenc_text){value.data, text.length - (size_t)(value.data - text.data)};
    return ce_key_text(stands_for_missing(rules->missing_keys, value) ? MISSING_KEY : value,
                       buffer);
}

/* Each task makes one column: a chunk of the result, or a set of its levels. */
typedef struct {
    const key_step *step;
    const column *source;
    const term_rules *rules;
    const column **levels; /* by task; NULL where the tasks are stretches of rows */
    column *made;
    void **blocks;
    char *rooms[MAX_THREADS];
} text_job;

static catenc_status text_task(void *context, size_t task, int worker, catenc_error *error) {
    text_job *job = context;
    const key_function *function = job->step->function;
    const column *source = job->levels ? job->levels[task] : job->source;
    const size_t first = job->levels ? 0 : task * TASK_ROWS;
    const size_t end = job->levels ? source->rows : MIN(first + TASK_ROWS, source->rows);
    RESERVE_UNSET(job->rooms[worker], function->room_bytes, error);
    column made = {.name = source->name, .start = job->levels ? source->start : 0};
    text_maker maker;
    TRY(ce_text_maker_start(&maker, &made, end - first, job->blocks + task * TEXT_BLOCKS, error));
    term_rules rules = *job->rules;
    for (size_t row = first; row < end; row++) {
        char buffer[CATENC_KEY_BUFFER];
        catenc_text text = ce_row_text(source, row, buffer);
        rules.first_row = job->rules->first_row + (int64_t)row;
        TRY(function->derive_text(job->step, job->source->name, &rules, &text, job->rooms[worker],
                                  error));
        TRY(ce_text_maker_add(&maker, text, error));
    }
    job->made[task] = made;
    return CATENC_OK;
}

enum { MADE, BY_LEVEL_CHUNKS, BY_LEVEL_SOURCES };

static catenc_status run_tasks(text_job *job, size_t tasks, size_t rows, derived_column *result,
                               catenc_error *error) {
    ALLOCATE(job->made, tasks, error);
    result->owned[MADE] = job->made;
    ALLOCATE(result->pieces, tasks * TEXT_BLOCKS, error);
    result->piece_count = tasks * TEXT_BLOCKS;
    job->blocks = result->pieces;
    const int threads = ce_threads_for(job->rules->threads, 8 * rows);
    const catenc_status status = ce_parallel_for(threads, tasks, text_task, job, error);
    for (int i = 0; i < threads; i++)
        ce_release(job->rooms[i]);
    return status;
}

/* The result has the source's indices, into new levels. */
static catenc_status derive_levels(text_job job, derived_column *result, catenc_error *error) {
    const column *source = job.source;
    const size_t count = column_chunk_count(source);
    column *chunks = ce_duplicate(column_chunks(source), count, sizeof *chunks);
    result->owned[BY_LEVEL_CHUNKS] = chunks;
    if (!chunks)
        return FAIL_MEMORY(error);
    ALLOCATE(job.levels, count, error);
    result->owned[BY_LEVEL_SOURCES] = (void *)job.levels;
    size_t sets = 0;
    for (size_t i = 0; i < count; i++)
        if (sets == 0 || chunks[i].levels != job.levels[sets - 1])
            job.levels[sets++] = chunks[i].levels;
    TRY(run_tasks(&job, sets, levels_span(source), result, error));
    for (size_t i = 0, set = 0; i < count; i++) {
        set += chunks[i].levels != job.levels[set];
        chunks[i].levels = &job.made[set];
    }
    ce_join_chunks(chunks, count, &result->keys);
    return CATENC_OK;
}

catenc_status ce_derive_by_text(const key_step *step, const column *source, const term_rules *rules,
                                derived_column *result, catenc_error *error) {
    text_job job = {.step = step, .source = source, .rules = rules};
    if (source->levels && levels_span(source) <= source->rows) {
        /* A bad level is an error only if a row uses it, which going by rows finds out. */
        const catenc_status status = derive_levels(job, result, error);
        if (status == CATENC_OK || status == CATENC_NO_MEMORY)
            return status;
        ce_derived_column_clear(result);
    }
    const size_t tasks = (source->rows + TASK_ROWS - 1) / TASK_ROWS;
    TRY(run_tasks(&job, tasks, source->rows, result, error));
    ce_join_chunks(job.made, tasks, &result->keys);
    return CATENC_OK;
}
