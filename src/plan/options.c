#include "plan/options.h"

#include <assert.h>

#include "plan/option_values.h"
#include "plan/output_names.h"

#define FEATURE_FIELD(field) .offset = offsetof(feature, field)
#define FIT_FIELD(field) .offset = offsetof(fit_options, field)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

static const option feature_options[] = {
    {"of", OPTION_OF, VALUE_TEXT, FEATURE_FIELD(of), .optional = true},
    {"q", OPTION_Q, VALUE_NUMBER, FEATURE_FIELD(q), .usual = NAN, .most = 1},
    {"window", OPTION_TIMES, VALUE_DURATION, FEATURE_FIELD(window), .optional = true,
     .may_be_list = true},
    {"delay", OPTION_TIMES, VALUE_DURATION, FEATURE_FIELD(delay)},
    {"log", OPTION_LOG, VALUE_BOOLEAN, FEATURE_FIELD(log)},
    {"unit", OPTION_UNIT, VALUE_TERM, FEATURE_FIELD(unit), .optional = true},
    {"exclude_self", OPTION_EXCLUDE_SELF, VALUE_BOOLEAN, FEATURE_FIELD(exclude_self)},
    {"order", OPTION_ORDER, VALUE_ORDER, FEATURE_FIELD(order),
     CHOICES("sorted", "first", "count", "random")},
    {"order", OPTION_COLUMNS, VALUE_ORDER, FEATURE_FIELD(order), CHOICES("sorted"),
     .optional = true},
    {"start", OPTION_START, VALUE_INTEGER, FEATURE_FIELD(start), .least = -1e15, .most = 1e15},
    {"rank", OPTION_RANK, VALUE_INTEGER, FEATURE_FIELD(rank), .usual = 8, .least = 1,
     .most = MAX_RANK},
    {"penalty", OPTION_PENALTY, VALUE_NUMBER_OR_AUTO, FEATURE_FIELD(penalty), .usual = NAN,
     .most = 1e100},
    {"m", OPTION_M, VALUE_NUMBER_OR_AUTO, FEATURE_FIELD(m), .usual = NAN, .most = 1e100},
    {"prior", OPTION_PRIOR, VALUE_NUMBER_OR_NAN, FEATURE_FIELD(prior), .usual = NAN},
    {"drop", OPTION_DROP, VALUE_CHOICE, FEATURE_FIELD(drop), CHOICES("none", "first", "if_binary")},
    {"buckets", OPTION_BUCKETS, VALUE_INTEGER, FEATURE_FIELD(buckets), .least = 1,
     .most = MAX_BUCKETS},
    {"signed", OPTION_SIGNED, VALUE_BOOLEAN, FEATURE_FIELD(is_signed), .usual = true},
    {"output", OPTION_OUTPUT, VALUE_CHOICE, FEATURE_FIELD(gives_index), CHOICES("onehot", "index")},
    {"unknown", OPTION_UNKNOWN, VALUE_UNKNOWN_RULE, FEATURE_FIELD(unknown)},
    {"missing", OPTION_MISSING, VALUE_MISSING_RULE, FEATURE_FIELD(missing)},
    {"min_count", OPTION_POOLING, VALUE_NUMBER, FEATURE_FIELD(min_count), .most = 1e100,
     .optional = true},
    {"min_frequency", OPTION_POOLING, VALUE_NUMBER, FEATURE_FIELD(min_frequency), .most = 1,
     .optional = true},
    {"max_categories", OPTION_POOLING, VALUE_INTEGER, FEATURE_FIELD(max_categories), .least = 1,
     .most = MAX_CATEGORIES, .optional = true},
    {"dropout", OPTION_DROPOUT, VALUE_NUMBER, FEATURE_FIELD(dropout), .most = 1, .optional = true},
    {"name", OPTION_NAME, VALUE_TEXT, FEATURE_FIELD(name)},
    {0},
};

enum { OF_FIT = 1, OF_HISTORY = 2 };

static const option whole_fit_options[] = {
    {"time", OF_HISTORY, VALUE_TEXT, FIT_FIELD(time)},
    {"time_unit", OF_HISTORY, VALUE_CHOICE, FIT_FIELD(time_unit),
     CHOICES("none", "s", "ms", "us", "ns"), .optional = true},
    {"label_time", OF_HISTORY, VALUE_TEXT, FIT_FIELD(label_time), .optional = true},
    {"lateness", OF_HISTORY, VALUE_DURATION, FIT_FIELD(lateness), .optional = true},
    {"late", OF_HISTORY, VALUE_CHOICE, FIT_FIELD(drops_late), CHOICES("error", "drop"),
     .optional = true},
    {"arrival_time", OF_HISTORY, VALUE_TEXT, FIT_FIELD(arrival_time), .optional = true},
    {"ties", OF_HISTORY, VALUE_CHOICE, FIT_FIELD(ties_by_arrival), CHOICES("none", "arrival"),
     .optional = true},
    {"id", OF_HISTORY, VALUE_TERM, FIT_FIELD(id), .optional = true},
    {"unlabelled", OF_HISTORY, VALUE_NUMBER_OR_NAN, FIT_FIELD(unlabelled), .usual = NAN,
     .optional = true},
    {"max_jump", OF_HISTORY, VALUE_DURATION, FIT_FIELD(max_jump), .optional = true},
    {"folds", OF_FIT, VALUE_INTEGER, FIT_FIELD(folds), .usual = 5, .least = 2, .most = MAX_FOLDS},
    {"seed", OF_FIT, VALUE_SEED, FIT_FIELD(seed)},
    {"keys", OF_FIT | OF_HISTORY, VALUE_CHOICE, FIT_FIELD(exact_keys),
     CHOICES("canonical", "exact")},
    {"target_type", OF_FIT, VALUE_CHOICE, FIT_FIELD(target_type),
     CHOICES("auto", "continuous", "binary", "multiclass")},
    {"positive", OF_FIT | OF_HISTORY, VALUE_TEXT, FIT_FIELD(positive), .optional = true},
    {"m", OF_FIT, VALUE_NUMBER_OR_AUTO, FIT_FIELD(m), .usual = NAN, .most = 1e100,
     .optional = true},
    {"target", OF_FIT, VALUE_TEXT, FIT_FIELD(target), .optional = true},
    {"missing", OF_FIT | OF_HISTORY, VALUE_WORDS, FIT_FIELD(missing), .optional = true},
    {0},
};

_Static_assert(COUNT_OF(feature_options) <= 32 && COUNT_OF(whole_fit_options) <= 32,
               "a uint32_t has a bit for each row");

static void set_defaults(const option *options, void *record) {
    for (const option *known = options; known->name; known++) {
        void *field = (char *)record + known->offset;
        if (known->usual == 0)
            continue;
        if (known->type == VALUE_BOOLEAN)
            *(bool *)field = true;
        else if (known->type == VALUE_INTEGER)
            *(int64_t *)field = (int64_t)known->usual;
        else {
            assert(known->type == VALUE_NUMBER || known->type == VALUE_NUMBER_OR_AUTO ||
                   known->type == VALUE_NUMBER_OR_NAN);
            *(double *)field = known->usual;
        }
    }
}

feature ce_default_feature(const feature_kind *kind) {
    feature usual = {.kind = kind,
                     .vocabulary = NO_INDEX,
                     .unit_pairs = NO_INDEX,
                     .measure = NO_INDEX,
                     .unknown = kind->unknown,
                     .missing = {RULE_CATEGORY, 0}};
    set_defaults(feature_options, &usual);
    if (kind->is_history)
        usual.m = 10; /* since auto would need the future */
    return usual;
}

static catenc_status fail_option(scanner *input, const option *options, unsigned allowed,
                                 const char *owner) {
    suggestion nearest = {.word = input->word.data};
    char names[300] = "";
    for (const option *known = options; known->name; known++) {
        if (known->bit & (OPTION_TIMES | OPTION_PRIOR) && !(allowed & OPTION_TIMES) &&
            ce_scan_is(input, known->name))
            return FAIL_HERE(input,
                             "%s is for point-in-time features, which a model cannot hold; use "
                             "catenc history, or catenc.History",
                             known->name);
        if (!(known->bit & allowed))
            continue;
        ce_suggestion_offer(&nearest, known->name);
        ce_list_word(names, sizeof names, known->name);
    }
    quoted word = ce_quote_name(input->word.data);
    if (nearest.best)
        return FAIL_HERE(input, "%s has no option %s; did you mean %s?", owner, word.text,
                         nearest.best);
    return FAIL_HERE(input, "%s has no option %s; its options are %s", owner, word.text, names);
}

static catenc_status parse_option(scanner *input, const option *options, unsigned allowed,
                                  const char *owner, void *record, uint32_t *given) {
    TRY(ce_scan_word(input, "an option, written as option=value"));
    const char *name_start = input->start;
    bool has_value = ce_scan_mark(input, '=');
    input->start = name_start;
    const option *known = options;
    while (known->name && !(known->bit & allowed && ce_scan_is(input, known->name)))
        known++;
    if (!known->name && !has_value && options == feature_options)
        return FAIL_HERE(input, "expected option=value; to cross two columns, join them with *");
    if (!known->name)
        return fail_option(input, options, allowed, owner);
    if (!has_value)
        return FAIL_HERE(input, "%s needs a value, as in %s=%s", known->name, known->name,
                         known->type == VALUE_BOOLEAN ? "true" : "...");
    uint32_t mark = 1U << (known - options);
    if (*given & mark)
        return FAIL_HERE(input, "%s is given twice; keep one", known->name);
    *given |= mark;
    input->option = options == feature_options ? NULL : name_start;
    TRY(ce_parse_value(input, known, (char *)record + known->offset));
    input->option = NULL;
    return CATENC_OK;
}

catenc_status ce_parse_feature_option(scanner *input, feature *parsed, uint32_t *given) {
    const feature_kind *kind = parsed->kind;
    TRY(parse_option(input, feature_options, kind->options, kind->name, parsed, given));
    const bool reads_spelling = kind->unknown.kind == RULE_SPELLING;
    if (parsed->unknown.kind == RULE_SPELLING && !reads_spelling)
        return FAIL_HERE(input, "%s cannot value a key by its spelling; use a text feature",
                         kind->name);
    if (parsed->unknown.kind == RULE_PRIOR && kind->unknown.kind != RULE_PRIOR && !reads_spelling)
        return FAIL_HERE(input, "%s has no prior; use a number, nan, error or rare", kind->name);
    if (parsed->dropout > 0 && parsed->part_count > 1)
        return FAIL_HERE(input, "dropout is a column's, and its crosses follow it; give it to a "
                                "feature of one column");
    if (parsed->dropout > 0 && term_has_members(parsed->parts[0]))
        return FAIL_HERE(input, "dropout needs one key in a row, and this has several; remove it");
    if (parsed->name && !*parsed->name)
        return FAIL_HERE(input, "a name must not be empty");
    return CATENC_OK;
}

/* Whether the option's value in `record` prints as its value in `defaults` does. */
static bool is_default(const option *known, const void *record, const void *defaults,
                       byte_buffer *text) {
    size_t start = text->length;
    ce_print_value(known, (const char *)record + known->offset, text);
    size_t length = text->length - start;
    ce_print_value(known, (const char *)defaults + known->offset, text);
    bool same = !text->failed && text->length - start == 2 * length &&
                memcmp(text->data + start, text->data + start + length, length) == 0;
    text->length = start;
    return same;
}

static void print_option(const option *known, const char *separator, const void *record,
                         const void *defaults, bool in_full, byte_buffer *text) {
    /* No window is not a window of 0. */
    bool is_window = known->type == VALUE_DURATION && known->optional &&
                     ((const duration *)((const char *)record + known->offset))->is_set;
    if (!is_window && (known->optional || !in_full) && is_default(known, record, defaults, text))
        return;
    ce_buffer_print(text, "%s%s=", separator, known->name);
    ce_print_value(known, (const char *)record + known->offset, text);
}

void ce_print_feature_options(const feature *printed, bool in_full, byte_buffer *text) {
    const feature defaults = ce_default_feature(printed->kind);
    for (const option *known = feature_options; known->name; known++)
        if (known->bit & printed->kind->options & ~(unsigned)OPTION_NAME)
            print_option(known, ", ", printed, &defaults, in_full, text);
}

static bool have_same(const option *known, const feature *one, const feature *other,
                      byte_buffer *text) {
    return (known->offset != offsetof(feature, window) ||
            one->window.is_set == other->window.is_set) &&
           is_default(known, one, other, text);
}

uint32_t ce_differing_options(const feature *one, const feature *other, byte_buffer *text) {
    const unsigned compared = one->kind->options & ~(unsigned)(OPTION_NAME | OPTION_OF);
    uint32_t rows = 0;
    for (const option *known = feature_options; known->name; known++)
        if (known->bit & compared && !have_same(known, one, other, text))
            rows |= 1U << (known - feature_options);
    return rows;
}

void ce_label_options(const feature *named, uint32_t rows, double usual_m, byte_buffer *name) {
    feature defaults = ce_default_feature(named->kind);
    defaults.m = named->kind->is_history ? defaults.m : usual_m;
    for (const option *known = feature_options; known->name; known++) {
        if (!(rows >> (known - feature_options) & 1) || have_same(known, named, &defaults, name))
            continue;
        const void *field = (const char *)named + known->offset;
        if (known->offset != offsetof(feature, window))
            ce_buffer_print(name, "_%s", known->name);
        if (known->type == VALUE_BOOLEAN && *(const bool *)field)
            continue;
        const size_t start = name->length;
        ce_buffer_append_string(name, known->name[1] ? "_" : "");
        if (known->type == VALUE_DURATION)
            ce_buffer_append_string(name, ((const duration *)field)->written);
        else
            ce_print_value(known, field, name);
        ce_keep_words(name, start);
    }
}

catenc_status ce_parse_fit_options(scanner *input, bool is_history, fit_options *parsed) {
    *parsed = (fit_options){.is_history = is_history};
    set_defaults(whole_fit_options, parsed);
    for (uint32_t given = 0; ce_scan_peek(input); ce_scan_mark(input, ','))
        TRY(parse_option(input, whole_fit_options, is_history ? OF_HISTORY : OF_FIT,
                         is_history ? "a history" : "a fit", parsed, &given));
    if (is_history && !parsed->time)
        return FAIL(input->error, CATENC_BAD_USAGE,
                    "a history needs its time column; name it with time=");
    if (parsed->id && parsed->id->step_count > 0)
        return FAIL(input->error, CATENC_BAD_USAGE, "id must be a column, with no function");
    if (fabs(parsed->unlabelled) > LARGEST_HISTORY_NUMBER)
        return FAIL(input->error, CATENC_BAD_USAGE, "unlabelled is past the limit of 1e30");
    if (parsed->positive && parsed->target_type != TARGET_AUTO &&
        parsed->target_type != TARGET_BINARY)
        return FAIL(input->error, CATENC_BAD_USAGE,
                    "only a binary target has a positive class; drop positive= or target_type=");
    word_list *missing = &parsed->missing;
    if (missing->count > 0)
        TRY(ce_dictionary_create(&missing->keys, input->error));
    for (size_t i = 0; i < missing->count; i++) {
        const key listed =
            ce_key_of_text(missing->words[i], strlen(missing->words[i]), parsed->exact_keys);
        uint32_t id;
        TRY(ce_dictionary_add(missing->keys, listed, &id, input->error));
    }
    return CATENC_OK;
}

void ce_print_fit_options(const fit_options *options, byte_buffer *text) {
    fit_options defaults = {0};
    set_defaults(whole_fit_options, &defaults);
    const char *separator = "";
    for (const option *known = whole_fit_options; known->name; known++) {
        if (!(known->bit & (options->is_history ? OF_HISTORY : OF_FIT)))
            continue;
        print_option(known, separator, options, &defaults, true, text);
        separator = ", ";
    }
}
