/* How the commands that are written in Python read a table: as plain CSV, with every field quoted,
 * and with numbers and times spelt as the core reads them. It is not listed, and may change. */

#include "base/memory.h"
#include "columns/amounts.h"
#include "columns/date_survey.h"
#include "files/output.h"
#include "program/flags.h"
#include "table/pipeline.h"
#include "terminal/messages.h"

static catenc_status run_plain_table(const arguments *given, catenc_error *error);

const command plain_table_command = {
    .name = "plain-table",
    .usage = "FILE",
    .description = "For catenc evaluate and catenc export alone.\n",
    .examples = "",
    .least_operands = 1,
    .most_operands = 1,
    .table_operand = 1,
    .flags = (const flag[]){FLAG_KEY, FLAG_NUMBER, FLAG_TARGET, FLAG_TARGET_TYPE, FLAG_POSITIVE,
                            FLAG_TIME, FLAG_LABEL_TIME, FLAG_TIME_UNIT, FLAG_PARQUET_PLACES,
                            CSV_INPUT_FLAGS, COMMON_FLAGS},
    .run = run_plain_table,
};

/* The columns are the times, then the numbers, the named keys, and all the others. */
typedef struct {
    string_list names;
    size_t time_end;
    size_t number_end;
    byte_buffer other_names;
    table_source source;
    date_survey dates;
    measure_column *measures;
    byte_buffer *rooms;
    byte_buffer text;
    output_file output;
} plain_job;

static catenc_status request(plain_job *job, const string_list *names, catenc_error *error) {
    for (size_t i = 0; i < names->count; i++)
        if (!string_list_has(&job->names, names->items[i]))
            TRY(string_list_add(&job->names, names->items[i], error));
    return CATENC_OK;
}

static catenc_status open_table(plain_job *job, const arguments *given, catenc_error *error) {
    TRY(request(job, &given->given[FLAG_TIME], error));
    TRY(request(job, &given->given[FLAG_LABEL_TIME], error));
    job->time_end = job->names.count;
    TRY(request(job, &given->given[FLAG_TARGET], error));
    const size_t target_end = job->names.count;
    TRY(request(job, &given->given[FLAG_NUMBER], error));
    job->number_end = job->names.count;
    TRY(request(job, &given->given[FLAG_KEY], error));
    TRY(source_open(&job->source, given->operands.items[0], given, &job->names, job->time_end > 0,
                    error));
    TRY(csv_request_others(job->source.layout, &job->names, &job->other_names, error));
    ALLOCATE(job->measures, job->number_end, error);
    ALLOCATE(job->rooms, job->number_end, error);
    for (size_t i = job->time_end; i < job->number_end; i++)
        job->measures[i] =
            measure_column_of(&job->source, i,
                              i < target_end ? target_measure(flag_value(given, FLAG_TARGET_TYPE),
                                                              flag_value(given, FLAG_POSITIVE))
                                             : MEASURE_NUMBER);
    return output_open(&job->output, "-", error);
}

static void append_field(catenc_text value, bool is_last, byte_buffer *text) {
    append_quoted(text, value);
    ce_buffer_append_string(text, is_last ? "\n" : ",");
}

static catenc_status flush(plain_job *job, catenc_error *error) {
    size_t length = job->text.length;
    job->text.length = 0;
    return job->text.failed ? FAIL_MEMORY(error)
                            : output_write(&job->output, job->text.data, length, error);
}

static catenc_status survey_block(void *context, const row_block *block, catenc_error *error) {
    plain_job *job = context;
    for (size_t i = 0; i < job->time_end; i++) {
        TRY(block_spell(block, i, error));
        TRY(dates_survey(&job->dates, job->names.items[i], block_column(block, i), block->count,
                         block->first_row, i == 0 ? TIMES_OF_EVENTS : 0, error));
    }
    return CATENC_OK;
}

static catenc_status write_block(void *context, const row_block *block, catenc_error *error) {
    plain_job *job = context;
    for (size_t i = 0; i < job->names.count; i++)
        TRY(block_spell(block, i, error));
    for (size_t i = 0; i < job->number_end; i++)
        TRY(i < job->time_end ? dates_rewrite(&job->dates, block_column(block, i), block->count,
                                              &job->rooms[i], error)
                              : measure_rewrite(&job->measures[i], block, &job->rooms[i], error));
    for (size_t row = 0; row < block->count; row++)
        for (size_t i = 0; i < job->names.count; i++)
            append_field(block_column(block, i)[row], i + 1 == job->names.count, &job->text);
    return flush(job, error);
}

static catenc_status copy_table(plain_job *job, const arguments *given, catenc_error *error) {
    TRY(open_table(job, given, error));
    if (job->source.is_parquet && flag_value(given, FLAG_PARQUET_PLACES)) {
        /* For a caller that reads the keys itself, to have their types. */
        for (size_t i = 0; i < given->given[FLAG_KEY].count; i++)
            ce_buffer_print(&job->text, "%zu\n", job->source.layout->positions[i]);
        return flush(job, error);
    }
    job->dates = dates_survey_of(&job->source, job->time_end, dates_refused(given, false));
    if (job->time_end > 0) {
        bool is_sorted;
        TRY(pipeline_run(
            &(pipeline){.stages = {{survey_block, job, true}}, .needs.columns = job->time_end},
            &job->source, error));
        TRY(source_blame(&job->source, 0, dates_settle(&job->dates, &is_sorted, error), error));
        TRY(source_rewind(&job->source, error));
    }
    for (size_t i = 0; i < job->names.count; i++)
        append_field(text_of(job->names.items[i]), i + 1 == job->names.count, &job->text);
    TRY(flush(job, error));
    TRY(pipeline_run(&(pipeline){.stages = {{write_block, job, true}},
                                 .needs = {.columns = job->names.count, .spells_all = true}},
                     &job->source, error));
    if (!given->quiet)
        describe_input(&job->source, &job->text);
    print_summary(&job->text);
    return output_commit((output_file *[]){&job->output}, 1, error);
}

static catenc_status run_plain_table(const arguments *given, catenc_error *error) {
    plain_job job = {0};
    catenc_status status = copy_table(&job, given, error);
    output_close(&job.output);
    source_close(&job.source);
    for (size_t i = 0; job.rooms && i < job.number_end; i++)
        ce_release(job.rooms[i].data);
    ce_release(job.rooms);
    ce_release(job.measures);
    ce_release(job.text.data);
    ce_release(job.other_names.data);
    ce_release((const void *)job.names.items);
    return status;
}
