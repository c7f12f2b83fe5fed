#include "history/saved_plan.h"

#include <string.h>

#include "base/memory.h"
#include "program/plan_text.h"

static const flag options[] = {FLAG_TIME,       FLAG_TIME_UNIT,    FLAG_LABEL_TIME, FLAG_LATENESS,
                               FLAG_LATE,       FLAG_ARRIVAL_TIME, FLAG_TIES,       FLAG_ID,
                               FLAG_UNLABELLED, FLAG_MAX_JUMP,     FLAG_KEYS,       FLAG_POSITIVE};

static size_t fact_row(const catenc_table *facts, const char *name) {
    size_t row = 0;
    while (row < catenc_table_rows(facts) &&
           strcmp(catenc_table_text(facts, row, 0).data, name) != 0)
        row++;
    return row;
}

const char *history_fact(const catenc_table *facts, const char *name) {
    return catenc_table_text(facts, fact_row(facts, name), 1).data;
}

int64_t history_count(const catenc_table *facts, const char *name) {
    const double count = catenc_table_number(facts, fact_row(facts, name), 1);
    return count > 0 ? (int64_t)count : 0;
}

/* Cuts the next word out of printed options, such as: time="a, b", missing=[NA, "?"]. Returns the
 * mark that ended it. */
static char cut_word(char **text, const char **word) {
    char *from = *text + strspn(*text, " ,[");
    char *to = from;
    *word = from;
    for (bool in_quotes = false; *from && (in_quotes || !strchr("=,]", *from)); from++) {
        if (*from != '"' || (in_quotes && from[1] == '"' && *++from))
            *to++ = *from;
        else
            in_quotes = !in_quotes;
    }
    const char mark = *from;
    *to = '\0';
    *text = from + (mark != '\0');
    return mark;
}

static catenc_status take_options(arguments *flags, char *text, catenc_error *error) {
    const char *name = "";
    while (*text) {
        const char *word;
        if (cut_word(&text, &word) == '=') {
            name = word;
            continue;
        }
        if (strcmp(name, "missing") == 0)
            TRY(string_list_add(&flags->given[FLAG_MISSING], word, error));
        for (size_t i = 0; i < COUNT_OF(options); i++)
            if (strcmp(name, flag_option(options[i]).text) == 0 && !flag_value(flags, options[i]))
                TRY(string_list_add(&flags->given[options[i]], word, error));
    }
    return CATENC_OK;
}

static catenc_status take_saved(history_plan *plan, const catenc_history *saved,
                                catenc_error *error) {
    arguments *flags = &plan->flags;
    catenc_table *facts;
    TRY(catenc_history_report(saved, CATENC_FACTS, &facts, error));
    ce_buffer_print(&plan->options, "%s", history_fact(facts, "options"));
    catenc_table_free(facts);
    if (plan->options.failed)
        return FAIL_MEMORY(error);
    TRY(take_options(flags, plan->options.data, error));
    flags->csv.missing = flags->given[FLAG_MISSING];
    if (flag_value(flags, FLAG_FEATURE) || flag_value(flags, FLAG_FEATURES))
        return CATENC_OK;
    TRY(catenc_history_report(saved, CATENC_OUTPUTS, &plan->features, error));
    for (size_t row = 0; row < catenc_table_rows(plan->features); row++)
        TRY(string_list_add(&flags->given[FLAG_FEATURE],
                            catenc_table_text(plan->features, row, 1).data, error));
    return CATENC_OK;
}

catenc_status history_plan_complete(history_plan *plan, const arguments *given,
                                    const catenc_history *saved, catenc_error *error) {
    arguments *flags = &plan->flags;
    *flags = *given;
    flags->operands = (string_list){0};
    memset(flags->given, 0, sizeof flags->given);
    for (flag which = 0; which < FLAG_COUNT; which++)
        for (size_t i = 0; i < given->given[which].count; i++)
            TRY(string_list_add(&flags->given[which], given->given[which].items[i], error));
    return saved ? take_saved(plan, saved, error) : CATENC_OK;
}

static catenc_status print_options(const arguments *flags, byte_buffer *text, catenc_error *error) {
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *value = flag_value(flags, options[i]);
        if (!value)
            continue;
        ce_buffer_print(text, "%s%s=", text->length > 0 ? ", " : "", flag_option(options[i]).text);
        append_quoted(text, text_of(value));
    }
    return text->failed ? FAIL_MEMORY(error) : append_missing_option(flags, text, error);
}

catenc_status history_plan_create(const history_plan *plan, catenc_history **history,
                                  catenc_error *error) {
    byte_buffer features = {0};
    byte_buffer printed = {0};
    if (!flag_value(&plan->flags, FLAG_TIME))
        return FAIL(error, CATENC_BAD_USAGE,
                    "say which column holds the events' times, as in --time ts");
    catenc_status status = plan_features(&plan->flags, &features, error);
    if (status == CATENC_OK)
        status = print_options(&plan->flags, &printed, error);
    if (status == CATENC_OK)
        status = catenc_history_create(features.data, printed.data, history, error);
    ce_release(features.data);
    ce_release(printed.data);
    return status;
}

void history_plan_free(history_plan *plan) {
    arguments_free(&plan->flags);
    catenc_table_free(plan->features);
    ce_release(plan->options.data);
}
