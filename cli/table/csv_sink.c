/* Rows as CSV. Those of a CSV input are copied as they were written. */
#include "base/memory.h"
#include "base/parallel.h"
#include "csv/writer.h"
#include "table/sink.h"

typedef struct {
    csv_shape shape;
    output_file *output;
    byte_buffer header; /* waits for the first rows */
    csv_writer writers[MAX_THREADS];
} csv_rows;

static catenc_status create(const sink_shape *shape, pipeline *plan, void **sink,
                            catenc_error *error) {
    csv_rows *own;
    ALLOCATE(own, 1, error);
    *sink = own;
    own->output = shape->output;
    own->shape = (csv_shape){shape->source->layout, shape->keeps_all ? NULL : shape->kept.items,
                             shape->kept.count, shape->outputs.count};
    TRY(csv_format_header(&own->shape, &shape->outputs, &own->header, error));
    plan->needs.printed = shape->kept;
    /* A Parquet source prints just the kept columns, as the one field of each record. */
    if (shape->source->is_parquet) {
        own->shape.kept = NULL;
        own->shape.kept_count = shape->kept.count > 0;
    }
    return CATENC_OK;
}

static catenc_status format_block(void *sink, const row_block *block, const double *values,
                                  catenc_error *error) {
    csv_rows *own = sink;
    return csv_format_rows(&own->writers[block->worker], &own->shape, block->records, values,
                           block->count, error);
}

static catenc_status write_header(void *sink, catenc_error *error) {
    csv_rows *own = sink;
    const size_t length = own->header.length;
    own->header.length = 0;
    return output_write(own->output, own->header.data, length, error);
}

static catenc_status write_block(void *sink, const row_block *block, catenc_error *error) {
    csv_rows *own = sink;
    const byte_buffer *text = &own->writers[block->worker].text;
    TRY(write_header(sink, error));
    return output_write(own->output, text->data, text->length, error);
}

static void release(void *sink) {
    csv_rows *own = sink;
    if (!own)
        return;
    for (size_t i = 0; i < MAX_THREADS; i++)
        csv_writer_free(&own->writers[i]);
    ce_release(own->header.data);
    ce_release(own);
}

const sink_format csv_sink = {create, format_block, write_block, write_header, release, false};
