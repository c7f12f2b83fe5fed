#include "program/plan_text.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "columns/feature_inputs.h"
#include "files/input.h"
#include "terminal/messages.h"

static catenc_status append_file(const char *path, byte_buffer *text, catenc_error *error) {
    size_t start = text->length;
    input_file file;
    catenc_status status = input_file_open(&file, path, false, error);
    if (status == CATENC_OK)
        status = input_file_read_rest(&file, text, error);
    input_file_close(&file);
    TRY(status);
    catenc_text added = {text->data + start, text->length - start};
    if (text_valid_length(added) < added.length || memchr(added.data, '\0', added.length))
        return FAIL(error, CATENC_BAD_USAGE, "--features %s is not UTF-8 text; save it as UTF-8",
                    ce_quote_name(path).text);
    if (added.length >= 3 && memcmp(added.data, "\xEF\xBB\xBF", 3) == 0) {
        memmove(text->data + start, added.data + 3, added.length - 3);
        text->length -= 3;
    }
    return CATENC_OK;
}

/* CATENC_INPUTS, or NULL for features that do not parse, which are left for the command to report.
 */
static catenc_table *uses_of(const char *features) {
    catenc_tally *tally = NULL;
    catenc_survey *survey;
    catenc_table *uses;
    catenc_survey_create_bins(features, "keys=exact", &survey, &uses, NULL);
    catenc_survey_free(survey);
    if (!uses && catenc_tally_create(features, "keys=exact", &tally, NULL) == CATENC_OK)
        catenc_tally_report(tally, CATENC_INPUTS, &uses, NULL);
    catenc_tally_free(tally);
    return uses;
}

/* A header's names match in any letter case. */
static bool is_column(const catenc_table *uses, size_t row, const char *name) {
    const char *column = catenc_table_text(uses, row, INPUT_COLUMN).data;
    return column && strcasecmp(column, name) == 0;
}

/* The core checks the plain keys of features that read the labels. The rest are checked by name. */
static bool is_unchecked_key(const catenc_table *uses, const char *target) {
    const char *supervised = NULL; /* a feature's measure is its last row */
    bool is_key = false;
    for (size_t row = catenc_table_rows(uses); row-- > 0;) {
        if (!catenc_table_text(uses, row, INPUT_COLUMN).data)
            supervised = catenc_table_text(uses, row, INPUT_FEATURE).data;
        if (!is_column(uses, row, target) ||
            !(input_has(uses, row, INPUT_ROLE, "key") || input_has(uses, row, INPUT_ROLE, "unit")))
            continue;
        if (supervised && input_has(uses, row, INPUT_FEATURE, supervised) &&
            input_has(uses, row, INPUT_READ_AS, "key"))
            return false;
        is_key = true;
    }
    return is_key;
}

static void warn_of_named_target(const char *features, const char *target) {
    catenc_table *uses = uses_of(features);
    const bool is_unchecked = uses && is_unchecked_key(uses, target);
    catenc_table_free(uses);
    if (!is_unchecked)
        return;
    byte_buffer message = {0};
    ce_buffer_print(&message,
                    "column %s is the target, so its features give each row its own label; leave "
                    "it out of them",
                    ce_quote_name(target).text);
    if (!message.failed)
        print_message("warning", message.data);
    ce_release(message.data);
}

catenc_status plan_features(const arguments *given, byte_buffer *text, catenc_error *error) {
    const string_list *files = &given->given[FLAG_FEATURES];
    const string_list *features = &given->given[FLAG_FEATURE];
    if (files->count + features->count == 0)
        return FAIL(error, CATENC_BAD_USAGE,
                    "there are no features; give some, as in -f 'count(shop)', or --features FILE");
    for (size_t i = 0; i < files->count; i++) {
        TRY(append_file(files->items[i], text, error));
        ce_buffer_append_string(text, "\n");
    }
    for (size_t i = 0; i < features->count; i++)
        ce_buffer_print(text, "%s\n", features->items[i]);
    if (!text->failed && given->warns && flag_value(given, FLAG_TARGET))
        warn_of_named_target(text->data, flag_value(given, FLAG_TARGET));
    return text->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

static void append_option(const char *name, const char *value, bool quote, byte_buffer *text) {
    ce_buffer_print(text, "%s%s=", text->length > 0 ? ", " : "", name);
    if (quote)
        append_quoted(text, text_of(value));
    else
        ce_buffer_append_string(text, value);
}

/* Has the core judge one option alone, so that its complaint can name the flag. */
static catenc_status check_option(const char *option, const char *name, const char *value,
                                  catenc_error *error) {
    catenc_tally *tally = NULL;
    catenc_error cause;
    catenc_status status = catenc_tally_create("target(a)", option, &tally, &cause);
    catenc_tally_free(tally);
    if (status == CATENC_OK)
        return CATENC_OK;
    return FAIL(error, status == CATENC_PAST_LIMIT ? CATENC_BAD_USAGE : status, "%s=%s: %.*s", name,
                ce_quote_name(value).text, (int)strcspn(cause.message, "\n"), cause.message);
}

catenc_status plan_options(const arguments *given, byte_buffer *text, catenc_error *error) {
    static const flag options[] = {FLAG_FOLDS, FLAG_SEED, FLAG_KEYS, FLAG_TARGET_TYPE,
                                   FLAG_POSITIVE};
    ce_buffer_extend(text, 0);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *value = flag_value(given, options[i]);
        if (!value)
            continue;
        size_t start = text->length > 0 ? text->length + strlen(", ") : 0;
        bool is_word =
            *value && value[strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789")] == '\0';
        append_option(flag_option(options[i]).text, value, !is_word, text);
        if (!text->failed)
            TRY(check_option(text->data + start, flag_option(options[i]).text, value, error));
    }
    return text->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

/* The target's name as an of= spells it. */
static const char *measure_name(const catenc_table *uses, const char *target) {
    const char *found = target;
    for (size_t row = 0; row < catenc_table_rows(uses); row++) {
        if (!is_column(uses, row, target) || input_has(uses, row, INPUT_ROLE, "key"))
            continue;
        found = catenc_table_text(uses, row, INPUT_COLUMN).data;
        if (strcmp(found, target) == 0)
            break;
    }
    return found;
}

catenc_status plan_name_target(const arguments *given, const char *features, byte_buffer *options,
                               catenc_error *error) {
    const char *target = flag_value(given, FLAG_TARGET);
    if (!target)
        return CATENC_OK;
    catenc_table *uses = uses_of(features);
    append_option("target", uses ? measure_name(uses, target) : target, true, options);
    catenc_table_free(uses);
    return options->failed ? FAIL_MEMORY(error) : CATENC_OK;
}
