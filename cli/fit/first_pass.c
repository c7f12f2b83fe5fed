#include "fit/first_pass.h"

#include "base/memory.h"
#include "base/table.h"
#include "fit/training_rows.h"
#include "terminal/messages.h"
#include "terminal/reports.h"

/* The columns of the core's choices. */
enum { COLUMN, USE, REASON, FEATURES, WARNING };

typedef struct {
    catenc_survey *survey;
    training_rows rows;
    size_t first_other; /* among the requested columns */
} surveying;

static catenc_status survey_block(void *context, const row_block *block, catenc_error *error) {
    surveying *job = context;
    const string_list *names = job->rows.names;
    catenc_batch *batch = NULL;
    catenc_status status = training_rows_batch(&job->rows, block, true, &batch, error);
    for (size_t i = job->first_other; status == CATENC_OK && i < names->count; i++)
        status = block_lend(block, i, names->items[i], batch, error);
    if (status == CATENC_OK)
        status = training_rows_advise(catenc_survey_add(job->survey, batch, error), error);
    catenc_batch_free(batch);
    return status;
}

static catenc_status create_survey(auto_choice *choice, const arguments *given, const char *options,
                                   catenc_survey **survey, catenc_error *error) {
    TRY(flag_names(given, FLAG_COLUMNS, &choice->named, &choice->names, error));
    const char *target = flag_value(given, FLAG_TARGET);
    if (target && string_list_has(&choice->names, target))
        return FAIL(error, CATENC_BAD_USAGE, "%s is the target, so leave it out of --columns",
                    ce_quote_name(target).text);
    byte_buffer listed = {0};
    for (size_t i = 0; i < choice->names.count; i++) {
        append_quoted(&listed, text_of(choice->names.items[i]));
        ce_buffer_append_string(&listed, ",");
    }
    catenc_status status = listed.failed
                               ? FAIL_MEMORY(error)
                               : catenc_survey_create(listed.data, options, survey, error);
    ce_release(listed.data);
    return status;
}

/* `uses` is NULL unless the survey is of bins. */
static catenc_status survey(auto_choice *choice, const arguments *given, surveying *job,
                            const catenc_table *uses, table_source *source, catenc_error *error) {
    TRY(training_rows_request(&job->rows, given, &choice->names, error));
    job->first_other = choice->names.count;
    TRY(source_open(source, given->operands.items[0], given, &choice->names, true, error));
    if (uses)
        TRY(input_columns_plan(&job->rows.inputs, uses, job->rows.input_count, given, source,
                               error));
    else if (!flag_value(given, FLAG_COLUMNS))
        TRY(csv_request_others(source->layout, &choice->names, &choice->others, error));
    training_rows_begin(&job->rows, given, source);
    pipeline plan = {.stages = {{survey_block, job, true}},
                     .needs.columns = choice->names.count,
                     .activity = "Choosing"};
    TRY(pipeline_run(&plan, source, error));
    TRY(source_blame(source, 0, catenc_survey_choose(job->survey, &choice->choices, error), error));
    return source_rewind(source, error);
}

catenc_status auto_choose(auto_choice *choice, const arguments *given, const char *options,
                          table_source *source, byte_buffer *features, catenc_error *error) {
    surveying job = {0};
    catenc_status status = create_survey(choice, given, options, &job.survey, error);
    if (status == CATENC_OK)
        status = survey(choice, given, &job, NULL, source, error);
    catenc_survey_free(job.survey);
    training_rows_free(&job.rows);
    TRY(status);
    catenc_table reasons = TABLE_OF("column", "use", "reason");
    for (size_t row = 0; row < catenc_table_rows(choice->choices); row++) {
        const char *chosen = catenc_table_text(choice->choices, row, FEATURES).data;
        const char *warning = catenc_table_text(choice->choices, row, WARNING).data;
        const bool is_used = text_equals(catenc_table_text(choice->choices, row, USE), "yes");
        ce_table_add_text(&reasons, catenc_table_text(choice->choices, row, COLUMN));
        ce_table_add_string(&reasons, is_used ? "yes" : "no");
        ce_table_add_text(&reasons, catenc_table_text(choice->choices, row, REASON));
        if (chosen)
            ce_buffer_print(features, "%s\n", chosen);
        if (warning && given->warns)
            print_message("warning", warning);
    }
    return ce_table_finish(&reasons, features->failed ? FAIL_MEMORY(error) : CATENC_OK,
                           &choice->reasons, error);
}

catenc_status auto_choose_edges(auto_choice *choice, const arguments *given, const char *options,
                                table_source *source, byte_buffer *features, catenc_error *error) {
    surveying job = {0};
    TRY(catenc_survey_create_bins(features->data, options, &job.survey, &choice->uses, error));
    if (!job.survey)
        return CATENC_OK;
    catenc_status status = CATENC_OK;
    for (size_t row = 0; status == CATENC_OK && row < catenc_table_rows(choice->uses); row++) {
        const char *name = catenc_table_text(choice->uses, row, INPUT_COLUMN).data;
        if (name && !string_list_has(&choice->names, name))
            status = string_list_add(&choice->names, name, error);
    }
    if (status == CATENC_OK)
        status = survey(choice, given, &job, choice->uses, source, error);
    catenc_survey_free(job.survey);
    training_rows_free(&job.rows);
    TRY(status);
    features->length = 0;
    ce_buffer_append_string(features, catenc_table_text(choice->choices, 0, 0).data);
    return features->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

void auto_describe(const auto_choice *choice, byte_buffer *text) {
    bool asks = false;
    for (size_t row = 0; row < catenc_table_rows(choice->choices); row++)
        asks |= text_equals(catenc_table_text(choice->choices, row, USE), "ask");
    ce_buffer_append_string(text, "\n");
    report_append_aligned(choice->reasons, NULL, text);
    if (asks)
        ce_buffer_append_string(
            text, "To encode the ids too, list every column to use with --columns A,B.\n");
    ce_buffer_append_string(
        text, "To keep or edit the list, see catenc inspect MODEL --list-features.\n\n");
}

void auto_choice_free(auto_choice *choice) {
    catenc_table_free(choice->choices);
    catenc_table_free(choice->reasons);
    catenc_table_free(choice->uses);
    ce_release((const void *)choice->names.items);
    ce_release(choice->named.data);
    ce_release(choice->others.data);
}
