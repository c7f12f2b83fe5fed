#include "base/memory.h"
#include "message.h"
#include "model_file.h"
#include "options.h"
#include "report.h"

static catenc_status run_inspect(const arguments *given, catenc_error *error);

const command inspect_command = {
    .name = "inspect",
    .purpose = "show what a model holds",
    .usage = "MODEL [--categories COLUMN]",
    .description =
        "Shows what a model was fitted on, and for each feature its categories, the share of them\n"
        "that were seen once, m, the prior, and what unseen and missing keys get.\n",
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
    status =
        report_write_csv(table, given->csv.delimiter ? given->csv.delimiter : ',', output, error);
    catenc_table_free(table);
    return status;
}

static catenc_status write_overview(const catenc_model *model, const arguments *given,
                                    output_file *output, catenc_error *error) {
    byte_buffer text = {0};
    catenc_status status = report_append_model(model, true, &text, error);
    if (status == CATENC_OK)
        status = output_write(output, text.data, text.length, error);
    ce_release(text.data);
    return status == CATENC_OK && !given->quiet ? print_model_warnings(model, error) : status;
}

static catenc_status write_features(const catenc_model *model, output_file *output,
                                    catenc_error *error) {
    catenc_table *features;
    TRY(catenc_model_report(model, CATENC_FEATURES, &features, error));
    byte_buffer text = {0};
    for (size_t row = 0; row < catenc_table_rows(features); row++) {
        text_append_printable(&text, catenc_table_text(features, row, 1), "\t\n");
        ce_buffer_append_string(&text, "\n");
    }
    catenc_table_free(features);
    catenc_status status =
        text.failed ? FAIL_MEMORY(error) : output_write(output, text.data, text.length, error);
    ce_release(text.data);
    return status;
}

static catenc_status inspect(const arguments *given, catenc_model **model, output_file *output,
                             catenc_error *error) {
    const char *path = flag_value(given, FLAG_TABLE_OUTPUT);
    TRY(flags_exclude(given, (const flag[]){FLAG_CATEGORIES, FLAG_LIST_FEATURES, FLAG_END}, error));
    TRY(refuse_overwrite(path, given->operands.items[0], "the model", error));
    TRY(model_read(given->operands.items[0], model, error));
    TRY(output_open(output, path ? path : "-", error));
    if (flag_value(given, FLAG_CATEGORIES))
        TRY(write_categories(*model, given, output, error));
    else if (flag_value(given, FLAG_LIST_FEATURES))
        TRY(write_features(*model, output, error));
    else
        TRY(write_overview(*model, given, output, error));
    return output_commit(&output, 1, error);
}

static catenc_status run_inspect(const arguments *given, catenc_error *error) {
    catenc_model *model = NULL;
    output_file output = {0};
    catenc_status status = inspect(given, &model, &output, error);
    output_close(&output);
    catenc_model_free(model);
    return status;
}
