#include "plan/option_values.h"

#include "base/text.h"
#include "base/ticks.h"

static catenc_status parse_choice(scanner *input, const option *known, int *choice) {
    char list[200] = "";
    for (*choice = 0; known->choices[*choice]; ++*choice) {
        if (ce_scan_is(input, known->choices[*choice]))
            return CATENC_OK;
        ce_list_word(list, sizeof list, known->choices[*choice]);
    }
    return FAIL_HERE(input, "%s must be one of %s%s", known->name, list,
                     known->type == VALUE_ORDER ? ", or a list such as [low, mid, high]" : "");
}

static catenc_status parse_boolean(scanner *input, const option *known, bool *value) {
    *value = ce_scan_is(input, "true") || ce_scan_is(input, "True") || ce_scan_is(input, "TRUE");
    if (*value || ce_scan_is(input, "false") || ce_scan_is(input, "False") ||
        ce_scan_is(input, "FALSE"))
        return CATENC_OK;
    return FAIL_HERE(input, "%s must be true or false", known->name);
}

static catenc_status parse_number(scanner *input, const option *known, double *value) {
    bool may_be_auto = known->type == VALUE_NUMBER_OR_AUTO;
    bool whole = known->type == VALUE_INTEGER;
    if (may_be_auto && ce_scan_is(input, "auto")) {
        *value = NAN;
        return CATENC_OK;
    }
    bool is_number = ce_parse_double(input->word.data, input->word.length, value);
    if (is_number && *value >= known->least && *value <= known->most &&
        (!whole || *value == floor(*value)))
        return CATENC_OK;
    if (known->least == 0 && known->most >= 1e100)
        return FAIL_HERE(input, "%s must be %sa finite number, 0 or more", known->name,
                         may_be_auto ? "auto or " : "");
    bool past_limit = is_number && whole && *value > known->most;
    ce_scan_describe(input, "%s must be a %snumber from %s to %s%s", known->name,
                     whole ? "whole " : "", ce_number(known->least).text,
                     past_limit ? "the limit of " : "", ce_number(known->most).text);
    return past_limit ? CATENC_PAST_LIMIT : CATENC_BAD_USAGE;
}

static catenc_status parse_seed(scanner *input, uint64_t *seed) {
    *seed = 0;
    bool valid = input->word.length > 0;
    for (const char *digit = input->word.data; valid && *digit; digit++)
        valid = *digit >= '0' && *digit <= '9' && !__builtin_mul_overflow(*seed, 10, seed) &&
                !__builtin_add_overflow(*seed, *digit - '0', seed);
    return valid ? CATENC_OK : FAIL_HERE(input, "seed must be a whole number from 0 to 2^64 - 1");
}

static const struct {
    const char *name;
    int64_t nanoseconds;
    const char *spellings[5]; /* with those of pandas */
} suffixes[] = {{"w", 7 * NANOSECONDS_PER_DAY, {"w", "W"}},
                {"d", NANOSECONDS_PER_DAY, {"d", "D"}},
                {"h", 3600 * NANOSECONDS_PER_SECOND, {"h", "H"}},
                {"m", 60 * NANOSECONDS_PER_SECOND, {"m", "min", "Min", "T"}},
                {"s", NANOSECONDS_PER_SECOND, {"s", "S"}},
                {"ms", 1000000, {"ms", "L"}},
                {"us", 1000, {"us", "U"}},
                {"ns", 1, {"ns", "N"}}};

/* Months, quarters and years, as pandas, polars and people write them. */
static const char *const calendar_suffixes[] = {"M",  "MS", "ME",   "mo",    "month", "months", "Q",
                                                "QS", "QE", "q",    "Y",     "YS",    "YE",     "A",
                                                "y",  "yr", "year", "years", NULL};

/* An amount with a suffix keeps nine decimals. */
static catenc_status parse_duration(scanner *input, const option *known, duration *parsed) {
    const int128 longest = (int128)TICKS_PER_UNIT * TICKS_PER_UNIT;
    const char *word = input->word.data;
    size_t digits = input->word.length;
    while (digits > 0 && word[digits - 1] >= 'A')
        digits--;
    *parsed = (duration){.has_suffix = word[digits] != '\0', .is_set = true};
    memcpy(parsed->written, word, MIN(input->word.length, sizeof parsed->written - 1));
    bool is_valid = !parsed->has_suffix;
    bool is_number = ce_parse_ticks(word, digits, &parsed->ticks);
    for (size_t i = 0; is_number && i < COUNT_OF(suffixes); i++)
        if (text_is_among(text_of(word + digits), suffixes[i].spellings))
            is_valid = !__builtin_mul_overflow(parsed->ticks / TICKS_PER_NANOSECOND,
                                               suffixes[i].nanoseconds, &parsed->ticks);
    if (is_number && is_valid && parsed->ticks >= 0 && parsed->ticks <= longest)
        return CATENC_OK;
    if (is_number && text_is_among(text_of(word + digits), calendar_suffixes))
        return FAIL_HERE(input,
                         "%s cannot be in months or years, whose lengths vary; give days, such as "
                         "30d or 365d, or for minutes write 30min",
                         known->name);
    return FAIL_HERE(input,
                     "%s must be a length of time such as 90s, 15m, 12h, 7d or 2w, or a number "
                     "from 0 to 1e18 in the time column's unit",
                     known->name);
}

/* After the opening bracket. */
static catenc_status parse_durations(scanner *input, const option *known, duration *kept) {
    enum { MOST_LISTED = 100 };
    const uint8_t place = kept->place;
    uint8_t count = 0;
    do {
        duration item;
        TRY(ce_scan_word(input, "a length of time, such as 24h"));
        if (count == MOST_LISTED) {
            ce_scan_describe(input, "a list has a limit of %d lengths; split it between features",
                             MOST_LISTED);
            return CATENC_PAST_LIMIT;
        }
        TRY(parse_duration(input, known, &item));
        if (count++ == place)
            *kept = item;
    } while (ce_scan_mark(input, ','));
    kept->listed = count;
    if (!ce_scan_mark(input, ']'))
        return FAIL_HERE(input, "expected a comma or ], as in %s=[1h, 24h]", known->name);
    return CATENC_OK;
}

/* One spelling for each length, so that 7d and 1w compare as equal. */
static void print_duration(duration printed, byte_buffer *text) {
    const char *suffix = printed.has_suffix ? "s" : "";
    for (size_t i = 1; printed.has_suffix && suffixes[i].nanoseconds > NANOSECONDS_PER_SECOND;
         i++) {
        int64_t seconds = suffixes[i].nanoseconds / NANOSECONDS_PER_SECOND;
        if (printed.ticks % ((int128)seconds * TICKS_PER_UNIT) == 0) {
            printed.ticks /= seconds;
            suffix = suffixes[i].name;
            break;
        }
    }
    char digits[INSTANT_TEXT];
    ce_format_ticks(printed.ticks, digits);
    ce_buffer_print(text, "%s%s", digits, suffix);
}

static const char *const rule_words[] = {[RULE_ERROR] = "error",
                                         [RULE_RARE] = "rare",
                                         [RULE_PRIOR] = "prior",
                                         [RULE_SPELLING] = "spelling",
                                         [RULE_CATEGORY] = "category"};

static catenc_status parse_rule(scanner *input, const option *known, rule *parsed) {
    bool for_missing = known->type == VALUE_MISSING_RULE;
    for (rule_kind kind = RULE_ERROR; kind <= RULE_CATEGORY; kind++) {
        bool allowed = kind == RULE_ERROR || for_missing == (kind == RULE_CATEGORY);
        if (allowed && ce_scan_is(input, rule_words[kind])) {
            *parsed = (rule){kind, 0};
            return CATENC_OK;
        }
    }
    double number;
    if (!ce_parse_double(input->word.data, input->word.length, &number) || isinf(number))
        return FAIL_HERE(input, "%s must be a finite number, nan, error or %s", known->name,
                         for_missing ? "category" : "rare (or prior, for a target or a statistic)");
    *parsed = (rule){RULE_NUMBER, isnan(number) ? NAN : number + 0.0};
    return CATENC_OK;
}

/* After the opening bracket. */
static catenc_status parse_words(scanner *input, word_list *list) {
    do {
        TRY(ce_scan_word(input, "a key"));
        RESERVE(list->words, list->count + 1, input->error);
        TRY(ce_scan_copy(input, &list->words[list->count++]));
    } while (ce_scan_mark(input, ','));
    if (!ce_scan_mark(input, ']'))
        return FAIL_HERE(input, "expected a comma or ]; a key with spaces goes in double quotes");
    return CATENC_OK;
}

static catenc_status parse_list(scanner *input, const option *known, word_list *list) {
    if (!ce_scan_mark(input, '['))
        return FAIL_HERE(input, "%s must be a list, as in %s=[NA, null]", known->name, known->name);
    return parse_words(input, list);
}

static catenc_status parse_order(scanner *input, const option *known, key_order *order) {
    if (!ce_scan_mark(input, '[')) {
        int choice;
        TRY(ce_scan_word(input, "a value"));
        TRY(parse_choice(input, known, &choice));
        order->kind = (order_kind)choice;
        return CATENC_OK;
    }
    order->kind = ORDER_LISTED;
    return parse_words(input, &order->list);
}

catenc_status ce_parse_value(scanner *input, const option *known, void *field) {
    if (known->type == VALUE_ORDER)
        return parse_order(input, known, field);
    if (known->type == VALUE_WORDS)
        return parse_list(input, known, field);
    if (known->type == VALUE_TERM)
        return ce_term_parse(input, field);
    if (known->may_be_list && ce_scan_mark(input, '['))
        return parse_durations(input, known, field);
    if (known->type == VALUE_DURATION && ce_scan_mark(input, '['))
        return FAIL_HERE(input, "%s takes one length of time; only window takes a list",
                         known->name);
    TRY(ce_scan_word(input, "a value"));
    double number;
    switch (known->type) {
    case VALUE_BOOLEAN:
        return parse_boolean(input, known, field);
    case VALUE_INTEGER:
        TRY(parse_number(input, known, &number));
        *(int64_t *)field = (int64_t)number;
        return CATENC_OK;
    case VALUE_NUMBER_OR_NAN:
        if (ce_parse_double(input->word.data, input->word.length, field) &&
            !isinf(*(double *)field))
            return CATENC_OK;
        return FAIL_HERE(input, "%s must be a finite number, or nan", known->name);
    case VALUE_DURATION:
        return parse_duration(input, known, field);
    case VALUE_SEED:
        return parse_seed(input, field);
    case VALUE_CHOICE:
        return parse_choice(input, known, field);
    case VALUE_TEXT:
        return ce_scan_copy(input, field);
    case VALUE_UNKNOWN_RULE:
    case VALUE_MISSING_RULE:
        return parse_rule(input, known, field);
    default:
        return parse_number(input, known, field);
    }
}

void ce_print_rule(rule printed, byte_buffer *text) {
    if (printed.kind == RULE_NUMBER)
        ce_buffer_append_string(text, ce_number(printed.number).text);
    else
        ce_buffer_append_string(text, rule_words[printed.kind]);
}

static void print_words(const word_list *list, byte_buffer *text) {
    for (size_t i = 0; i < list->count; i++) {
        ce_buffer_append_string(text, i == 0 ? "[" : ", ");
        ce_print_word(text, list->words[i]);
    }
    ce_buffer_append_string(text, list->count > 0 ? "]" : "");
}

static void print_order(const option *known, const key_order *order, byte_buffer *text) {
    if (order->kind == ORDER_LISTED)
        print_words(&order->list, text);
    else
        ce_buffer_append_string(text, known->choices[order->kind]);
}

void ce_print_value(const option *known, const void *field, byte_buffer *text) {
    char digits[NUMBER_TEXT];
    switch (known->type) {
    case VALUE_BOOLEAN:
        ce_buffer_append_string(text, *(const bool *)field ? "true" : "false");
        break;
    case VALUE_INTEGER:
        ce_buffer_append(text, digits, ce_format_integer(*(const int64_t *)field, digits));
        break;
    case VALUE_SEED:
        ce_buffer_append(text, digits, ce_format_unsigned(*(const uint64_t *)field, digits));
        break;
    case VALUE_NUMBER:
    case VALUE_NUMBER_OR_AUTO:
        ce_format_double(*(const double *)field, digits);
        ce_buffer_append_string(text, isnan(*(const double *)field) ? "auto" : digits);
        break;
    case VALUE_NUMBER_OR_NAN:
        ce_buffer_append_string(text, ce_number(*(const double *)field).text);
        break;
    case VALUE_DURATION:
        print_duration(*(const duration *)field, text);
        break;
    case VALUE_CHOICE:
        ce_buffer_append_string(text, known->choices[*(const int *)field]);
        break;
    case VALUE_TEXT:
        if (*(char *const *)field)
            ce_print_word(text, *(char *const *)field);
        break;
    case VALUE_TERM:
        if (*(key_term *const *)field)
            ce_term_print(*(key_term *const *)field, text);
        break;
    case VALUE_UNKNOWN_RULE:
    case VALUE_MISSING_RULE:
        ce_print_rule(*(const rule *)field, text);
        break;
    case VALUE_WORDS:
        print_words(field, text);
        break;
    case VALUE_ORDER:
        print_order(known, field, text);
        break;
    }
}
