/* The members of a batch. Each thread reads one stretch of rows into a chunk with its own levels.
 */
#include "base/parallel.h"
#include "terms/made_text.h"
#include "terms/members.h"

enum { LONGEST_PART = 1 << 30, STRETCH_ROWS = 16 * 1024 };
enum { PART_IDS = TEXT_BLOCKS, PART_BLOCKS };

typedef struct {
    const key_term *term;
    const term_rules *rules;
    const column *cells; /* or else lists */
    const list_column *lists;
    size_t rows;
    size_t part_rows;
    size_t *starts;
    column *chunks; /* by part, like the next two */
    column *levels;
    void **blocks;
} member_job;

static catenc_status read_cells(const member_job *job, member_reader *reader, size_t first,
                                size_t end, catenc_error *error) {
    for (size_t row = first; row < end; row++) {
        char buffer[CATENC_KEY_BUFFER];
        const catenc_text cell = ce_row_text(job->cells, row, buffer);
        prefetch_past(cell.data, STREAM_AHEAD);
        reader->rules.first_row = job->rules->first_row + (int64_t)row;
        TRY(ce_read_members_of_text(reader, cell, error));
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
    const list_chunk *chunk = job->cells ? NULL : job->lists->chunks;
    for (size_t row = first, stop; row < end; row = stop) {
        while (chunk && row >= chunk->offsets.start + chunk->offsets.rows)
            chunk++;
        stop = MIN(row + STRETCH_ROWS,
                   chunk ? MIN(end, chunk->offsets.start + chunk->offsets.rows) : end);
        TRY(chunk ? read_lists(job, reader, chunk, row, stop, error)
                  : read_cells(job, reader, row, stop, error));
        /* The first stretch foretells the whole, which spares growing. A wrong guess is no fault.
         */
        if (row == first && stop - first == STRETCH_ROWS)
            ce_reserve_unset((void *)&reader->ids,
                             MIN(reader->id_count / STRETCH_ROWS + 1, 64) * (end - first),
                             sizeof *reader->ids);
    }
    return ce_member_reader_drain(reader, error);
}

static catenc_status read_part(const member_job *job, size_t part, member_reader *reader,
                               catenc_error *error) {
    const size_t first = part * job->part_rows;
    const size_t end = MIN(first + job->part_rows, job->rows);
    reader->ends = job->starts + first + 1;
    TRY(read_rows(job, reader, first, end, error));

    void **blocks = job->blocks + part * PART_BLOCKS;
    text_maker maker;
    job->levels[part].name = job->term->name;
    TRY(ce_text_maker_start(&maker, &job->levels[part], reader->met->size, blocks, error));
    for (uint32_t id = 0; id < reader->met->size; id++) {
        char buffer[NUMBER_TEXT];
        TRY(ce_text_maker_add(&maker, ce_key_text(dictionary_key(reader->met, id), buffer), error));
    }
    job->chunks[part] = (column){.name = job->term->name,
                                 .type = TYPE_SIGNED,
                                 .width = sizeof *reader->ids,
                                 .rows = reader->id_count,
                                 .values = (const char *)reader->ids,
                                 .levels = &job->levels[part]};
    blocks[PART_IDS] = reader->ids;
    reader->ids = NULL;
    return CATENC_OK;
}

static catenc_status part_task(void *context, size_t part, int worker, catenc_error *error) {
    (void)worker;
    const member_job *job = context;
    member_reader *reader = NULL;
    catenc_status status = ce_member_reader_create(job->term, job->rules, &reader, error);
    if (status == CATENC_OK)
        status = read_part(job, part, reader, error);
    ce_member_reader_free(reader);
    return status;
}

static catenc_status find_source(member_job *job, const catenc_batch *batch, catenc_error *error) {
    const char *name = job->term->column;
    job->lists = ce_batch_lists(batch, name);
    if (!job->lists)
        return ce_batch_find(batch, name, &job->cells, error);
    job->cells = job->lists->is_written ? &job->lists->written : NULL;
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
    job.part_rows = MIN(job.rows / (size_t)threads + 1, LONGEST_PART);
    const size_t parts = (job.rows + job.part_rows - 1) / job.part_rows;
    ALLOCATE_UNSET(job.starts, job.rows + 1, error);
    result->starts = result->owned[0] = job.starts;
    job.starts[0] = 0;
    ALLOCATE(job.chunks, 2 * parts, error);
    result->owned[1] = job.chunks;
    job.levels = job.chunks + parts;
    ALLOCATE(result->pieces, parts * PART_BLOCKS, error);
    result->piece_count = parts * PART_BLOCKS;
    job.blocks = result->pieces;
    TRY(ce_parallel_for(threads, parts, part_task, &job, error));
    ce_join_chunks(job.chunks, parts, &result->keys);
    result->keys.name = term->name;
    result->keys.has_levels_by_chunk = parts > 1;
    for (size_t part = 1; part < parts; part++) {
        job.levels[part].start = job.levels[part - 1].start + job.levels[part - 1].rows + 1;
        const size_t before = job.chunks[part].start;
        const size_t end = MIN((part + 1) * job.part_rows, job.rows);
        for (size_t row = part * job.part_rows; row < end; row++)
            job.starts[row + 1] += before;
    }
    return CATENC_OK;
}
