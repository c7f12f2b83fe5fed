#include "recipe.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "csv/file.h"
#include "message.h"

static catenc_status append_file(const char *path, byte_buffer *text, catenc_error *error) {
    size_t start = text->length;
    TRY(input_file_slurp(path, text, error));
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

/* Whether the features read the column. A header's names match in any letter case. */
static bool reads(const catenc_tally *tally, const char *name) {
    for (size_t i = 0; i < catenc_tally_input_count(tally); i++)
        if (strcasecmp(catenc_tally_input_name(tally, i), name) == 0)
            return true;
    return false;
}

/* The core has labels only for the keys of target features, so the others are checked by name.
 * Features that do not parse are left for the command to report. */
static void warn_of_named_target(const char *features, const char *target) {
    enum { DEFINITION = 1 };
    catenc_tally *all = NULL;
    catenc_table *listed = NULL;
    bool is_unchecked = catenc_tally_create(features, NULL, &all, NULL) == CATENC_OK &&
                        reads(all, target) &&
                        catenc_tally_report(all, CATENC_FEATURES, &listed, NULL) == CATENC_OK;
    for (size_t row = 0; is_unchecked && row < catenc_table_rows(listed); row++) {
        catenc_tally *one = NULL;
        if (catenc_tally_create(catenc_table_text(listed, row, DEFINITION).data, NULL, &one,
                                NULL) == CATENC_OK)
            is_unchecked = !catenc_tally_needs_target(one) || !reads(one, target);
        catenc_tally_free(one);
    }
    catenc_table_free(listed);
    catenc_tally_free(all);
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

catenc_status recipe_features(const arguments *given, byte_buffer *text, catenc_error *error) {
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

catenc_status recipe_options(const arguments *given, byte_buffer *text, catenc_error *error) {
    static const struct {
        flag which;
        const char *name;
    } options[] = {{FLAG_FOLDS, "folds"},
                   {FLAG_SEED, "seed"},
                   {FLAG_KEYS, "keys"},
                   {FLAG_TARGET_TYPE, "target_type"},
                   {FLAG_POSITIVE, "positive"}};
    ce_buffer_extend(text, 0);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        const char *value = flag_value(given, options[i].which);
        if (!value)
            continue;
        size_t start = text->length > 0 ? text->length + strlen(", ") : 0;
        bool is_word =
            *value && value[strspn(value, "abcdefghijklmnopqrstuvwxyz0123456789")] == '\0';
        append_option(options[i].name, value, !is_word, text);
        if (!text->failed)
            TRY(check_option(text->data + start, options[i].name, value, error));
    }
    return text->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

catenc_status recipe_history_options(const arguments *given, byte_buffer *text,
                                     catenc_error *error) {
    static const struct {
        flag which;
        const char *name;
    } options[] = {{FLAG_TIME, "time"},
                   {FLAG_TIME_UNIT, "time_unit"},
                   {FLAG_LABEL_TIME, "label_time"},
                   {FLAG_KEYS, "keys"},
                   {FLAG_POSITIVE, "positive"}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (flag_value(given, options[i].which))
            append_option(options[i].name, flag_value(given, options[i].which), true, text);
    return text->failed ? FAIL_MEMORY(error) : CATENC_OK;
}
