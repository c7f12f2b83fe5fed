/* catenc transform: one pass that encodes new rows, with an encoder for each thread. */
#include <string.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "columns/feature_inputs.h"
#include "files/saved_file.h"
#include "table/encoded_table.h"
#include "terminal/messages.h"
#include "terminal/reports.h"

static catenc_status run_transform(const arguments *given, catenc_error *error);

const command transform_command = {
    .name = "transform",
    .purpose = "encode new rows with a saved model",
    .usage = "MODEL NEW.csv [-o OUT.csv]",
    .description =
        "Writes each row as it was, followed by its features, and counts the unseen and missing\n"
        "keys. For the rows that the model was fitted on, use fit --encoded instead: here they "
        "would\n"
        "see their own labels. A file named - is standard input or output.\n" PARQUET_HELP,
    .examples = "  catenc transform shop.catenc new.csv -o new-encoded.csv\n"
                "  catenc transform shop.catenc new.csv --keep shop,city\n"
                "  cat new.csv | catenc transform shop.catenc - --features-only --no-summary\n",
    .least_operands = 2,
    .most_operands = 2,
    .table_operand = 2,
    .writes_rows = true,
    .flags = (const flag[]){FLAG_TABLE_OUTPUT, ENCODED_TABLE_FLAGS, CSV_INPUT_FLAGS, COMMON_FLAGS},
    .run = run_transform,
};

typedef struct {
    const arguments *given;
    catenc_model *model;
    catenc_table *outputs;
    catenc_encoder *total; /* gathers the counters of the others */
    catenc_encoder *encoders[MAX_THREADS];
    column_request request;
    input_columns inputs;
    table_source source;
    output_file output;
} transform_job;

static catenc_status open_files(transform_job *job, catenc_error *error) {
    const arguments *given = job->given;
    const char *model = given->operands.items[0];
    const char *input = given->operands.items[1];
    const char *output = table_output(given);
    if (strcmp(model, "-") == 0 && strcmp(input, "-") == 0)
        return FAIL(error, CATENC_BAD_USAGE, "only one of the two files can be standard input");
    TRY(refuse_overwrite(output, model, "the model", error));
    TRY(saved_file_read(model, &job->model, NULL, NULL, error));
    TRY(encoded_table_check_width(catenc_model_output_count(job->model), error));
    for (size_t i = 0; i < catenc_model_input_count(job->model); i++)
        TRY(string_list_add(&job->request.names, catenc_model_input_name(job->model, i), error));
    TRY(column_request_finish(&job->request, given, error));
    TRY(source_open(&job->source, input, given, &job->request.names, false, error));
    TRY(input_columns_serve(&job->inputs, job->model, given, &job->source, error));
    TRY(output_open(&job->output, output, error));
    return encoded_table_check(&job->source, &job->output, error);
}

static catenc_status encode_block(void *context, const row_block *block,
                                  const catenc_matrix *matrix, catenc_error *error) {
    transform_job *job = context;
    catenc_encoder **encoder = &job->encoders[block->worker];
    if (!*encoder)
        TRY(catenc_encoder_create(job->model, encoder, error));
    TRY(input_columns_rewrite(&job->inputs, block, true, error));
    catenc_batch *batch = NULL;
    catenc_status status =
        block_to_batch(block, &job->request.names, job->request.read_count, &batch, error);
    if (status == CATENC_OK)
        status = catenc_encoder_transform(*encoder, batch, 1, matrix, error);
    catenc_batch_free(batch);
    return status;
}

static catenc_status summarise(transform_job *job, catenc_error *error) {
    TRY(catenc_encoder_create(job->model, &job->total, error));
    for (int i = 0; i < MAX_THREADS; i++) {
        if (job->encoders[i])
            catenc_encoder_absorb(job->total, job->encoders[i]);
    }
    catenc_table *table;
    TRY(catenc_encoder_report(job->total, CATENC_COUNTERS, &table, error));
    byte_buffer text = {0};
    describe_input(&job->source, &text);
    report_append_aligned(table, "rows", &text);
    if (!job->given->quiet)
        print_summary(&text);
    else
        ce_release(text.data);
    catenc_table_free(table);
    TRY(catenc_encoder_report(job->total, CATENC_WARNINGS, &table, error));
    print_warnings(table);
    catenc_table_free(table);
    return CATENC_OK;
}

static catenc_status transform(transform_job *job, catenc_error *error) {
    TRY(open_files(job, error));
    TRY(catenc_model_report(job->model, CATENC_OUTPUTS, &job->outputs, error));
    encoded_table table = {&job->request, job->outputs, encode_block, job, job->inputs.count > 0};
    TRY(encoded_table_write(&table, job->given, &job->source, &job->output, error));
    TRY(output_sync_in_place(&job->output, &job->source.at_open, error));
    TRY(output_commit((output_file *[]){&job->output}, 1, error));
    return job->given->warns ? summarise(job, error) : CATENC_OK;
}

static catenc_status run_transform(const arguments *given, catenc_error *error) {
    transform_job job = {.given = given};
    catenc_status status = transform(&job, error);
    output_close(&job.output);
    source_close(&job.source);
    input_columns_free(&job.inputs);
    column_request_free(&job.request);
    for (int i = 0; i < MAX_THREADS; i++)
        catenc_encoder_free(job.encoders[i]);
    catenc_encoder_free(job.total);
    catenc_table_free(job.outputs);
    catenc_model_free(job.model);
    return status;
}
