#include "table/encoded_table.h"

#include <unistd.h>

#include "base/memory.h"
#include "base/parallel.h"

#include "csv/writer.h"
#include "table/formats.h"
#include "table/sink.h"

typedef struct {
    const encoded_table *table;
    sink_shape shape;
    size_t *all_positions;
    const sink_format *format;
    void *sink;
    double *values[MAX_THREADS];
} table_job;

catenc_status column_request_finish(column_request *request, const arguments *given,
                                    catenc_error *error) {
    request->read_count = request->names.count;
    return flag_names(given, FLAG_KEEP, &request->kept_names, &request->names, error);
}

void column_request_free(column_request *request) {
    ce_release((const void *)request->names.items);
    ce_release(request->kept_names.data);
}

catenc_status encoded_table_check(const table_source *source, const output_file *output,
                                  catenc_error *error) {

    struct stat written;
    if (fstat(output->descriptor, &written) == 0 && S_ISREG(written.st_mode) &&
        is_same_node(&written, &source->at_open))
        return FAIL(error, CATENC_BAD_USAGE, "%s goes to the input file; write to another file",
                    output->name);
    return CATENC_OK;
}

catenc_status encoded_table_check_width(size_t outputs, catenc_error *error) {
    if (outputs == 0)
        return FAIL(error, CATENC_BAD_DATA,
                    "the features make no column, since drop=first drops the only category; leave "
                    "that option out, or add a feature");
    if (outputs > CATENC_MAX_DENSE_OUTPUTS)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "the features make at least %zu columns, more than a table's limit of 100,000; "
                    "use max_categories, or hash with fewer buckets or output=index, or get sparse "
                    "output from the model in Python or C",
                    outputs);
    return CATENC_OK;
}

static catenc_status compute_block(void *context, const row_block *block, catenc_error *error) {
    table_job *job = context;
    const size_t outputs = job->shape.outputs.count;
    const bool by_column = job->format->by_column;
    RESERVE(job->values[block->worker], block->count * outputs, error);
    catenc_matrix matrix = {.layout = CATENC_FLOAT64,
                            .values = job->values[block->worker],
                            .row_stride = by_column ? 1 : (int64_t)outputs,
                            .column_stride = by_column ? (int64_t)block->count : 1};
    return job->table->compute(job->table->context, block, &matrix, error);
}

static catenc_status format_block(void *context, const row_block *block, catenc_error *error) {
    table_job *job = context;
    return job->format->format(job->sink, block, job->values[block->worker], error);
}

static catenc_status write_block(void *context, const row_block *block, catenc_error *error) {
    table_job *job = context;
    return job->format->write(job->sink, block, error);
}

static catenc_status choose_columns(table_job *job, const arguments *given, catenc_error *error) {
    sink_shape *shape = &job->shape;
    const csv_layout *layout = shape->source->layout;
    const column_request *request = job->table->request;
    if (flag_value(given, FLAG_KEEP)) {
        shape->kept = (position_list){layout->positions + request->read_count,
                                      request->names.count - request->read_count};
    } else if (!flag_value(given, FLAG_FEATURES_ONLY)) {
        ALLOCATE(job->all_positions, layout->width, error);
        for (size_t i = 0; i < layout->width; i++)
            job->all_positions[i] = i;
        shape->kept = (position_list){job->all_positions, layout->width};
        shape->keeps_all = true;
    }
    string_list *outputs = &shape->outputs;
    outputs->count = catenc_table_rows(job->table->outputs);
    ALLOCATE(outputs->items, outputs->count, error);
    for (size_t i = 0; i < outputs->count; i++)
        outputs->items[i] = catenc_table_text(job->table->outputs, i, 0).data;
    return csv_refuse_clashes(
        &(csv_shape){layout, shape->kept.items, shape->kept.count, outputs->count}, outputs, error);
}

static catenc_status write_table(table_job *job, const arguments *given, table_source *source,
                                 catenc_error *error) {
    TRY(source_blame(source, source->layout->header_line, choose_columns(job, given, error),
                     error));
    pipeline plan = {
        .stages = {{compute_block, job, job->table->in_order},
                   {format_block, job, false},
                   {write_block, job, true}},
        .needs.columns = job->table->request->read_count,
        .values_per_row = job->shape.outputs.count,
        .activity = isatty(job->shape.output->descriptor) ? NULL : "Encoding",
    };
    TRY(job->format->create(&job->shape, &plan, &job->sink, error));
    TRY(pipeline_run(&plan, source, error));
    return job->format->finish(job->sink, error);
}

catenc_status encoded_table_write(const encoded_table *table, const arguments *given,
                                  table_source *source, output_file *output, catenc_error *error) {
    table_job job = {.table = table,
                     .shape = {.source = source, .output = output},
                     .format = is_parquet_output(output->name) ? &parquet_sink : &csv_sink};
    const catenc_status status = write_table(&job, given, source, error);
    job.format->release(job.sink);
    for (int i = 0; i < MAX_THREADS; i++)
        ce_release(job.values[i]);
    ce_release((const void *)job.shape.outputs.items);
    ce_release(job.all_positions);
    return status;
}
