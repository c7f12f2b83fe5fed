/* catenc audit: shows the core's findings on a model and on any new rows, and holds the gate. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "columns/feature_inputs.h"
#include "files/saved_file.h"
#include "program/flags.h"
#include "table/formats.h"
#include "table/pipeline.h"
#include "terminal/messages.h"
#include "terminal/reports.h"

static catenc_status run_audit(const arguments *given, catenc_error *error);

const command audit_command = {
    .name = "audit",
    .purpose = "find where a model's features may mislead",
    .usage = "MODEL [NEW.csv] [--max-unseen SHARE] [--csv]",
    .description = "Looks in a model for id-like columns, equal counts, twin keys and harmful "
                   "unknown values.\n"
                   "Given new rows, it also compares them with the training rows. Each finding "
                   "says what to do.\n" PARQUET_HELP,
    .examples = "  catenc audit shop.catenc\n"
                "  catenc audit shop.catenc new.csv --max-unseen 5%\n"
                "  catenc audit shop.catenc new.csv --csv -o findings.csv\n",
    .least_operands = 1,
    .most_operands = 2,
    .table_operand = 2,
    .flags =
        (const flag[]){FLAG_MAX_UNSEEN, FLAG_CSV, FLAG_TABLE_OUTPUT, CSV_INPUT_FLAGS, COMMON_FLAGS},
    .run = run_audit,
};

/* The columns of the core's findings. */
enum { COLUMN, FEATURE, CHECK, LEVEL, VALUE, EXPECTED, FINDING, ADVICE };

typedef struct {
    const arguments *given;
    catenc_model *model;
    catenc_audit *audit;
    catenc_table *shares;
    catenc_table *findings;
    string_list names;
    input_columns inputs;
    table_source source;
    output_file output;
} audit_job;

static catenc_status read_gate(const arguments *given, double *share, catenc_error *error) {
    const char *text = flag_value(given, FLAG_MAX_UNSEEN);
    *share = NAN;
    if (!text)
        return CATENC_OK;
    size_t length = strlen(text);
    bool is_percent = length > 0 && text[length - 1] == '%';
    if (!ce_parse_double(text, length - is_percent, share) ||
        !(*share >= 0 && *share <= (is_percent ? 100 : 1)))
        return FAIL(error, CATENC_BAD_USAGE,
                    "--max-unseen must be a share such as 0.05 or 5%%, not %s",
                    ce_quote_name(text).text);
    if (is_percent) /* 0.7 / 100 falls short of 0.007 */
        *share = ce_round_digits(*share / 100, 15);
    if (given->operands.count < 2)
        return FAIL(error, CATENC_BAD_USAGE,
                    "--max-unseen is a limit on new rows; give their file after the model");
    return CATENC_OK;
}

static catenc_status count_block(void *context, const row_block *block, catenc_error *error) {
    audit_job *job = context;
    TRY(input_columns_rewrite(&job->inputs, block, true, error));
    catenc_batch *batch = NULL;
    catenc_status status = block_to_batch(block, &job->names, job->names.count, &batch, error);
    if (status == CATENC_OK)
        status = catenc_audit_add(job->audit, batch, error);
    catenc_batch_free(batch);
    return status;
}

static catenc_status count_rows(audit_job *job, const char *path, catenc_error *error) {
    const arguments *given = job->given;
    if (strcmp(given->operands.items[0], "-") == 0 && strcmp(path, "-") == 0)
        return FAIL(error, CATENC_BAD_USAGE, "only one of the two files can be standard input");
    for (size_t i = 0; i < catenc_model_input_count(job->model); i++)
        TRY(string_list_add(&job->names, catenc_model_input_name(job->model, i), error));
    TRY(source_open(&job->source, path, given, &job->names, false, error));
    TRY(input_columns_serve(&job->inputs, job->model, given, &job->source, error));
    pipeline plan = {.stages = {{count_block, job, true}},
                     .needs.columns = job->names.count,
                     .activity = "Counting"};
    TRY(pipeline_run(&plan, &job->source, error));
    byte_buffer text = {0};
    if (!given->quiet)
        describe_input(&job->source, &text);
    print_summary(&text);
    return CATENC_OK;
}

static bool has_level(const catenc_table *findings, size_t row, const char *level) {
    return strcmp(catenc_table_text(findings, row, LEVEL).data, level) == 0;
}

static void append_finding(const catenc_table *findings, size_t row, byte_buffer *text) {
    catenc_text subject = catenc_table_text(findings, row, FEATURE);
    subject = subject.data ? subject : catenc_table_text(findings, row, COLUMN);
    ce_buffer_print(text, "\n%s: ", catenc_table_text(findings, row, LEVEL).data);
    text_append_printable(text, subject.data ? subject : text_of("the model"), "");
    report_append_wrapped("\n  ", catenc_table_text(findings, row, FINDING), text);
    if (catenc_table_text(findings, row, ADVICE).length > 0)
        report_append_wrapped("\n  To do: ", catenc_table_text(findings, row, ADVICE), text);
    ce_buffer_append_string(text, "\n");
}

static catenc_status write_for_people(audit_job *job, catenc_error *error) {
    static const char *const levels[] = {"failure", "warning", "note"};
    byte_buffer text = {0};
    if (catenc_table_rows(job->shares) > 0)
        report_append_aligned(job->shares, NULL, &text);
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        for (size_t row = 0; row < catenc_table_rows(job->findings); row++)
            if (has_level(job->findings, row, levels[i]))
                append_finding(job->findings, row, &text);
    catenc_status status = text.failed ? FAIL_MEMORY(error)
                                       : output_write(&job->output, text.data, text.length, error);
    ce_release(text.data);
    return status;
}

static catenc_status judge(const catenc_table *findings, catenc_error *error) {
    for (size_t row = 0; row < catenc_table_rows(findings); row++)
        if (has_level(findings, row, "failure"))
            return FAIL(error, AUDIT_FAILED, "the audit failed: in column %s, %s; %s",
                        ce_quote_name(catenc_table_text(findings, row, COLUMN).data).text,
                        catenc_table_text(findings, row, FINDING).data,
                        catenc_table_text(findings, row, ADVICE).data);
    return CATENC_OK;
}

static catenc_status audit(audit_job *job, catenc_error *error) {
    const arguments *given = job->given;
    const char *path = table_output(given);
    double max_unseen;
    TRY(read_gate(given, &max_unseen, error));
    for (size_t i = 0; i < given->operands.count; i++)
        TRY(refuse_overwrite(path, given->operands.items[i], i == 0 ? "the model" : "the input",
                             error));
    TRY(saved_file_read(given->operands.items[0], &job->model, NULL, NULL, error));
    TRY(output_open(&job->output, path, error));
    TRY(catenc_audit_create(job->model, &job->audit, error));
    if (given->operands.count > 1)
        TRY(count_rows(job, given->operands.items[1], error));
    TRY(catenc_audit_report(job->audit, max_unseen, &job->shares, &job->findings, error));
    catenc_status status = flag_value(given, FLAG_CSV) || is_parquet_output(job->output.name)
                               ? report_write_table(job->findings, ',', given, &job->output, error)
                               : write_for_people(job, error);
    /* A reader that has seen enough does not open the gate. */
    if (!is_closed_pipe(status, error))
        TRY(status);
    TRY(output_commit((output_file *[]){&job->output}, 1, error));
    return judge(job->findings, error);
}

static catenc_status run_audit(const arguments *given, catenc_error *error) {
    audit_job job = {.given = given};
    catenc_status status = audit(&job, error);
    output_close(&job.output);
    input_columns_free(&job.inputs);
    source_close(&job.source);
    ce_release((const void *)job.names.items);
    catenc_table_free(job.findings);
    catenc_table_free(job.shares);
    catenc_audit_free(job.audit);
    catenc_model_free(job.model);
    return status;
}
