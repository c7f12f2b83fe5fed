/* catenc inspect: shows a model, a tally or a history, or lists its keys or its features. */

#include "base/memory.h"
#include "base/scanner.h"
#include "catenc/history.h"
#include "files/saved_file.h"
#include "program/flags.h"
#include "table/formats.h"
#include "terminal/messages.h"
#include "terminal/reports.h"

static catenc_status run_inspect(const arguments *given, catenc_error *error);

const command inspect_command = {
    .name = "inspect",
    .purpose = "show what a model, tally or history holds",
    .usage = "FILE [--categories COLUMN]",
    .description =
        "Shows what a model was fitted on, and for each feature its categories, the share of them\n"
        "that were seen once, m, the prior, and what unseen and missing keys get.\n"
        "It also reads the tallies of fit --partial, and the states of history.\n",
    .examples = "  catenc inspect shop.catenc\n"
                "  catenc inspect shop.catenc --categories shop\n"
                "  catenc inspect shop.catenc --categories 'shop*city' -o pairs.csv\n",
    .least_operands = 1,
    .most_operands = 1,
    .flags = (const flag[]){FLAG_CATEGORIES, FLAG_LIST_FEATURES, FLAG_TABLE_OUTPUT, FLAG_DELIMITER,
                            COMMON_FLAGS},
    .run = run_inspect,
};

static catenc_status write_categories(const catenc_model *model, const arguments *given,
                                      output_file *output, catenc_error *error) {
    catenc_table *table;
    catenc_status status =
        catenc_model_categories(model, flag_value(given, FLAG_CATEGORIES), &table, error);
    if (status != CATENC_OK)
        return status == CATENC_NO_COLUMN ? CATENC_BAD_USAGE : status;
    status = report_write_table(table, given->csv.delimiter ? given->csv.delimiter : ',', given,
                                output, error);
    catenc_table_free(table);
    return status;
}

/* One of the three is set, and then a tally may be given its model. */
typedef struct {
    catenc_model *model;
    catenc_tally *tally;
    catenc_history *history;
} inspected_file;

static catenc_status append_history(const catenc_history *history, byte_buffer *text,
                                    catenc_error *error) {
    catenc_table *table;
    TRY(catenc_history_report(history, CATENC_FACTS, &table, error));
    report_append_aligned(table, NULL, text);
    catenc_table_free(table);
    TRY(catenc_history_report(history, CATENC_OUTPUTS, &table, error));
    ce_buffer_append_string(text, "\n");
    report_append_aligned(table, NULL, text);
    catenc_table_free(table);
    return text->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

static catenc_status write_overview(const inspected_file *saved, const arguments *given,
                                    output_file *output, catenc_error *error) {
    byte_buffer text = {0};
    catenc_status status = saved->model   ? report_append_model(saved->model, true, &text, error)
                           : saved->tally ? report_append_tally(saved->tally, &text, error)
                                          : append_history(saved->history, &text, error);
    if (status == CATENC_OK)
        status = output_write(output, text.data, text.length, error);
    ce_release(text.data);
    return status == CATENC_OK && given->warns && saved->model
               ? print_model_warnings(saved->model, error)
               : status;
}

static catenc_status write_features(const inspected_file *saved, output_file *output,
                                    catenc_error *error) {
    catenc_table *features;
    TRY(saved->model   ? catenc_model_report(saved->model, CATENC_FEATURES, &features, error)
        : saved->tally ? catenc_tally_report(saved->tally, CATENC_FEATURES, &features, error)
                       : catenc_history_report(saved->history, CATENC_OUTPUTS, &features, error));
    byte_buffer text = {0};
    for (size_t row = 0; row < catenc_table_rows(features); row++) {
        ce_print_escaped(&text, catenc_table_text(features, row, 1).data);
        ce_buffer_append_string(&text, "\n");
    }
    catenc_table_free(features);
    catenc_status status =
        text.failed ? FAIL_MEMORY(error) : output_write(output, text.data, text.length, error);
    ce_release(text.data);
    return status;
}

static catenc_status inspect(const arguments *given, inspected_file *saved, output_file *output,
                             catenc_error *error) {
    const char *path = table_output(given);
    const bool lists_keys = flag_value(given, FLAG_CATEGORIES) != NULL;
    if (is_parquet_output(path) && !lists_keys)
        return FAIL(error, CATENC_BAD_USAGE,
                    "only --categories makes a table for Parquet; add it, or write to a text file");
    TRY(flags_exclude(given, (const flag[]){FLAG_CATEGORIES, FLAG_LIST_FEATURES, FLAG_END}, error));
    TRY(refuse_overwrite(path, given->operands.items[0], "the model", error));
    TRY(saved_file_read(given->operands.items[0], &saved->model, &saved->tally, &saved->history,
                        error));
    if (lists_keys && saved->history)
        return FAIL(error, CATENC_BAD_USAGE,
                    "a history's values depend on the time, so --categories cannot list them; "
                    "leave it out");
    if (lists_keys && saved->tally)
        TRY(catenc_tally_freeze(saved->tally, given->threads, &saved->model, NULL, error));
    TRY(output_open(output, path, error));
    if (lists_keys)
        TRY(write_categories(saved->model, given, output, error));
    else if (flag_value(given, FLAG_LIST_FEATURES))
        TRY(write_features(saved, output, error));
    else
        TRY(write_overview(saved, given, output, error));
    return output_commit(&output, 1, error);
}

static catenc_status run_inspect(const arguments *given, catenc_error *error) {
    inspected_file saved = {0};
    output_file output = {0};
    catenc_status status = inspect(given, &saved, &output, error);
    output_close(&output);
    catenc_model_free(saved.model);
    catenc_tally_free(saved.tally);
    catenc_history_free(saved.history);
    return status;
}
