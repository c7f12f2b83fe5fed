/* The members of a batch. Each thread reads one stretch of rows into a chunk with its own levels.
 */
#include "base/parallel.h"
#include "terms/made_text.h"
#include "terms/members.h"

enum { LONGEST_SHARE = 1 << 30, STRETCH_ROWS = 16 * 1024 };
enum { SHARE_IDS = TEXT_BLOCKS, SHARE_BLOCKS };

typedef struct {
    const key_term *term;
    const term_rules *rules;
    const column *texts; /* or else lists */
    const list_column *lists;
    size_t rows;
    size_t share_rows;
    size_t *starts;
    column *chunks; /* by share, like the next two */
    column *levels;
    void **blocks;
} member_job;

static catenc_status read_texts(const member_job *job, member_reader *reader, size_t first,
                                size_t end, catenc_error *error) {
    for (size_t row = first; row < end; row++) {
        char buffer[CATENC_KEY_BUFFER];
        const catenc_text spelling = ce_row_text(job->texts, row, buffer);
        prefetch_past(spelling.data, STREAM_AHEAD);
        reader->rules.first_row = job->rules->first_row + (int64_t)row;
        TRY(ce_read_members_of_text(reader, spelling, error));
    }
    return CATENC_OK;
}

static catenc_status read_lists(const member_job *job, member_reader *reader,
                                const list_chunk *chunk, size_t first, size_t end,
                                catenc_error *error) {
    const size_t start = chunk->offsets.start;
    bool are_read;
    TRY(ce_read_members_of_lists(reader, chunk, first - start, end - first, &are_read, error));
    for (size_t row = first, item, count; !are_read && row < end; row++) {
        reader->rules.first_row = job->rules->first_row + (int64_t)row;
        if (!list_items(chunk, row - start, &item, &count))
            return FAIL_AT(error, reader->rules.first_row, CATENC_BAD_USAGE,
                           "column %s has a list that lies outside its Arrow array of items",
                           ce_quote_name(job->term->column).text);
        TRY(ce_read_members_of_list(reader, &chunk->items, item, count, error));
    }
    return CATENC_OK;
}

static catenc_status read_rows(const member_job *job, member_reader *reader, size_t first,
                               size_t end, catenc_error *error) {
    const list_chunk *chunk = job->texts ? NULL : job->lists->chunks;
    for (size_t row = first, stop; row < end; row = stop) {
        while (chunk && row >= chunk->offsets.start + chunk->offsets.rows)
            chunk++;
        stop = MIN(row + STRETCH_ROWS,
                   chunk ? MIN(end, chunk->offsets.start + chunk->offsets.rows) : end);
        TRY(chunk ? read_lists(job, reader, chunk, row, stop, error)
                  : read_texts(job, reader, row, stop, error));
        /* The first stretch foretells the whole, which spares growing. A wrong guess is no fault.
         */
        if (row == first && stop - first == STRETCH_ROWS)
            ce_reserve_unset((void *)&reader->ids,
                             MIN(reader->id_count / STRETCH_ROWS + 1, 64) * (end - first),
                             sizeof *reader->ids);
    }
    return ce_member_reader_drain(reader, error);
}

static catenc_status read_share(const member_job *job, size_t share, member_reader *reader,
                                catenc_error *error) {
    const size_t first = share * job->share_rows;
    const size_t end = MIN(first + job->share_rows, job->rows);
    reader->ends = job->starts + first + 1;
    TRY(read_rows(job, reader, first, end, error));

    void **blocks = job->blocks + share * SHARE_BLOCKS;
    text_maker maker;
    job->levels[share].name = job->term->name;
    TRY(ce_text_maker_start(&maker, &job->levels[share], reader->met->size, blocks, error));
    for (uint32_t id = 0; id < reader->met->size; id++) {
        char buffer[NUMBER_TEXT];
        TRY(ce_text_maker_add(&maker, ce_key_text(dictionary_key(reader->met, id), buffer), error));
    }
    job->chunks[share] = (column){.name = job->term->name,
                                  .type = TYPE_SIGNED,
                                  .width = sizeof *reader->ids,
                                  .rows = reader->id_count,
                                  .values = (const char *)reader->ids,
                                  .levels = &job->levels[share]};
    blocks[SHARE_IDS] = reader->ids;
    reader->ids = NULL;
    return CATENC_OK;
}

static catenc_status share_task(void *context, size_t share, int worker, catenc_error *error) {
    (void)worker;
    const member_job *job = context;
    member_reader *reader = NULL;
    catenc_status status = ce_member_reader_create(job->term, job->rules, &reader, error);
    if (status == CATENC_OK)
        status = read_share(job, share, reader, error);
    ce_member_reader_free(reader);
    return status;
}

static catenc_status find_source(member_job *job, const catenc_batch *batch, catenc_error *error) {
    const char *name = job->term->column;
    job->lists = ce_batch_lists(batch, name);
    if (!job->lists)
        return ce_batch_find(batch, name, &job->texts, error);
    job->texts = job->lists->is_written ? &job->lists->written : NULL;
    for (size_t i = 0; i < job->lists->chunk_count; i++)
        if (job->lists->chunks[i].items.type == TYPE_REFUSED)
            return FAIL(error, CATENC_BAD_TYPE,
                        "column %s has lists of the type %s, which cannot be read; convert their "
                        "items to text, numbers, dates or timestamps",
                        ce_quote_name(name).text, job->lists->chunks[i].items.type_name);
    return CATENC_OK;
}

catenc_status ce_derive_members(const key_term *term, const catenc_batch *batch,
                                const term_rules *rules, derived_column *result,
                                catenc_error *error) {
    member_job job = {.term = term, .rules = rules, .rows = batch->rows};
    TRY(find_source(&job, batch, error));
    const int threads = ce_threads_for(rules->threads, 16 * job.rows);
    job.share_rows = MIN(job.rows / (size_t)threads + 1, LONGEST_SHARE);
    const size_t shares = (job.rows + job.share_rows - 1) / job.share_rows;
    ALLOCATE_UNSET(job.starts, job.rows + 1, error);
    result->starts = result->owned[0] = job.starts;
    job.starts[0] = 0;
    ALLOCATE(job.chunks, 2 * shares, error);
    result->owned[1] = job.chunks;
    job.levels = job.chunks + shares;
    ALLOCATE(result->pieces, shares * SHARE_BLOCKS, error);
    result->piece_count = shares * SHARE_BLOCKS;
    job.blocks = result->pieces;
    TRY(ce_parallel_for(threads, shares, share_task, &job, error));
    ce_join_chunks(job.chunks, shares, &result->keys);
    result->keys.name = term->name;
    result->keys.has_levels_by_chunk = shares > 1;
    for (size_t share = 1; share < shares; share++) {
        job.levels[share].start = job.levels[share - 1].start + job.levels[share - 1].rows + 1;
        const size_t before = job.chunks[share].start;
        const size_t end = MIN((share + 1) * job.share_rows, job.rows);
        for (size_t row = share * job.share_rows; row < end; row++)
            job.starts[row + 1] += before;
    }
    return CATENC_OK;
}
