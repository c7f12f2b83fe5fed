#include "encoded.h"

#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "csv/names.h"
#include "csv/writer.h"

typedef struct {
    const encoded_table *table;
    csv_shape shape;
    output_file *output;
    byte_buffer header; /* waits for the first rows, so that early failures write nothing */
    double *values[MAX_THREADS];
    csv_writer writers[MAX_THREADS];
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

catenc_status encoded_table_check(const csv_reader *reader, const output_file *output,
                                  catenc_error *error) {
    const struct stat *input = &reader->source.file.at_open;
    struct stat written;
    if (fstat(output->descriptor, &written) == 0 && S_ISREG(written.st_mode) &&
        written.st_dev == input->st_dev && written.st_ino == input->st_ino)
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
    RESERVE(job->values[block->worker], block->count * job->shape.outputs, error);
    catenc_matrix matrix = {.layout = CATENC_FLOAT64,
                            .values = job->values[block->worker],
                            .row_stride = (int64_t)job->shape.outputs,
                            .column_stride = 1};
    return job->table->compute(job->table->context, block, &matrix, error);
}

static catenc_status format_block(void *context, const row_block *block, catenc_error *error) {
    table_job *job = context;
    return csv_format_rows(&job->writers[block->worker], &job->shape, block->records,
                           job->values[block->worker], block->count, error);
}

static catenc_status write_header(table_job *job, catenc_error *error) {
    size_t length = job->header.length;
    job->header.length = 0;
    return output_write(job->output, job->header.data, length, error);
}

static catenc_status write_block(void *context, const row_block *block, catenc_error *error) {
    table_job *job = context;
    const byte_buffer *text = &job->writers[block->worker].text;
    TRY(write_header(job, error));
    return output_write(job->output, text->data, text->length, error);
}

static csv_shape shape_of(const encoded_table *table, const arguments *given,
                          const csv_layout *layout) {
    csv_shape shape = {layout, NULL, layout->width, catenc_table_rows(table->outputs)};
    if (flag_value(given, FLAG_FEATURES_ONLY)) {
        shape.kept_count = 0;
    } else if (flag_value(given, FLAG_KEEP)) {
        shape.kept = layout->positions + table->request->read_count;
        shape.kept_count = table->request->names.count - table->request->read_count;
    }
    return shape;
}

static catenc_status format_header(table_job *job, catenc_error *error) {
    string_list names = {.count = job->shape.outputs};
    ALLOCATE(names.items, names.count, error);
    for (size_t i = 0; i < names.count; i++)
        names.items[i] = catenc_table_text(job->table->outputs, i, 0).data;
    catenc_status status = csv_format_header(&job->shape, &names, &job->header, error);
    ce_release((const void *)names.items);
    return status;
}

catenc_status encoded_table_write(const encoded_table *table, const arguments *given,
                                  csv_reader *reader, output_file *output, catenc_error *error) {
    table_job job = {
        .table = table, .shape = shape_of(table, given, &reader->layout), .output = output};
    pipeline plan = {
        .stages = {{compute_block, &job, table->in_order},
                   {format_block, &job, false},
                   {write_block, &job, true}},
        .columns = table->request->read_count,
        .values_per_row = job.shape.outputs,
        .threads = given->threads,
        .activity = given->quiet || isatty(output->descriptor) ? NULL : "Encoding",
    };
    catenc_status status =
        csv_reader_blame(reader, reader->layout.header_line, format_header(&job, error), error);
    if (status == CATENC_OK)
        status = pipeline_run(&plan, reader, error);
    if (status == CATENC_OK)
        status = write_header(&job, error);
    for (int i = 0; i < MAX_THREADS; i++) {
        ce_release(job.values[i]);
        csv_writer_free(&job.writers[i]);
    }
    ce_release(job.header.data);
    return status;
}
