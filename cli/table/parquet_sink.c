/* Rows as Parquet. The columns of a Parquet input go from the library's reader straight to its
 * writer. Those of a CSV input become text, since only text is sure to keep what was written: a
 * column of numbers may hold 007 or n/a in its last row. */
#include <assert.h>

#include "base/memory.h"
#include "csv/name_matching.h"
#include "parquet/text_builder.h"
#include "table/sink.h"

/* The library's writer works on one thread, which a few others keep fed. Each more would only hold
 * another block in memory. */
enum { MOST_WORKERS = 4 };

typedef struct {
    made_column *columns;
    text_builder *texts;
    byte_buffer unquoted;
} block_columns;

typedef struct {
    const sink_shape *shape;
    const parquet_library *library;
    void *writer;
    size_t text_count; /* of the first columns */
    size_t count;
    block_columns workers[MOST_WORKERS];
} parquet_rows;

static catenc_status name_texts(const parquet_rows *own, made_column *columns,
                                catenc_error *error) {
    const sink_shape *shape = own->shape;

    byte_buffer name = {0};
    for (size_t i = 0; i < own->text_count; i++) {
        name.length =
            csv_column_name(&shape->source->layout->header, shape->kept.items[i], &name).length;
        columns[i].is_text = true;
        TRY(ce_buffer_finish(&name, (char **)&columns[i].name, error));
    }
    return CATENC_OK;
}

static catenc_status create(const sink_shape *shape, pipeline *plan, void **sink,
                            catenc_error *error) {
    const table_source *source = shape->source;
    parquet_rows *own;
    ALLOCATE(own, 1, error);
    *sink = own;
    own->shape = shape;
    own->library = source->given->parquet;
    own->text_count = source->is_parquet ? 0 : shape->kept.count;
    own->count = own->text_count + shape->outputs.count;
    for (block_columns *worker = own->workers; worker < own->workers + MOST_WORKERS; worker++) {
        ALLOCATE(worker->columns, own->count, error);
        ALLOCATE(worker->texts, own->text_count, error);
    }
    made_column *named = own->workers[0].columns;
    TRY(name_texts(own, named, error));
    for (size_t i = 0; i < shape->outputs.count; i++)
        named[own->text_count + i].name = shape->outputs.items[i];
    plan->most_threads = MOST_WORKERS;
    plan->makes_row_groups = true;
    if (source->is_parquet)
        plan->needs.held = shape->kept;
    return own->library->create(shape->output->descriptor, shape->output->name,
                                source->parquet.table, plan->needs.held, named, own->count,
                                &own->writer, error);
}

static catenc_status gather_texts(block_columns *worker, size_t index, size_t position,
                                  const row_block *block, catenc_error *error) {
    text_builder *texts = &worker->texts[index];
    TRY(text_builder_start(texts, block->count, error));
    for (size_t row = 0; row < block->count; row++) {
        const catenc_text field = csv_field(&block->records[row], position);
        RESERVE_UNSET(worker->unquoted.data, field.length + 1, error);
        text_builder_add(texts, csv_unquote(field, worker->unquoted.data));
    }
    return text_builder_finish(texts, &worker->columns[index], error);
}

static catenc_status format_block(void *sink, const row_block *block, const double *values,
                                  catenc_error *error) {
    parquet_rows *own = sink;
    assert(block->worker < MOST_WORKERS);
    block_columns *worker = &own->workers[block->worker];
    for (size_t i = 0; i < own->text_count; i++)
        TRY(gather_texts(worker, i, own->shape->kept.items[i], block, error));
    for (size_t i = own->text_count; i < own->count; i++, values += block->count)
        worker->columns[i].values = values;
    return CATENC_OK;
}

static catenc_status write_block(void *sink, const row_block *block, catenc_error *error) {
    const parquet_rows *own = sink;
    return own->library->write(own->writer, own->workers[block->worker].columns, own->count,
                               block->count, error);
}

static catenc_status finish(void *sink, catenc_error *error) {
    const parquet_rows *own = sink;
    return own->library->finish(own->writer, error);
}

static void release(void *sink) {
    parquet_rows *own = sink;
    if (!own)
        return;
    own->library->release(own->writer);
    for (block_columns *worker = own->workers; worker < own->workers + MOST_WORKERS; worker++) {
        for (size_t i = 0; worker->texts && i < own->text_count; i++) {
            text_builder_free(&worker->texts[i]);
            ce_release(worker->columns[i].name);
        }
        ce_release(worker->columns);
        ce_release(worker->texts);
        ce_release(worker->unquoted.data);
    }
    ce_release(own);
}

const sink_format parquet_sink = {create, format_block, write_block, finish, release, true};
