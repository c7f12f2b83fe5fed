#include "program/flags.h"

#include <getopt.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/parallel.h"
#include "csv/name_matching.h"
#include "files/output.h"

typedef struct {
    const char *name;
    const char *value; /* its name in the help, or NULL for a switch */
    const char *help;
    char letter;
    bool repeats;
} flag_entry;

static const flag_entry flag_table[FLAG_COUNT] = {
    [FLAG_FEATURE] = {"feature", "FEATURE...", .help = "features, such as 'count(shop)'", 'f',
                      true},
    [FLAG_FEATURES] = {"features", "FILE", .help = "read features from a file; # opens a comment",
                       .repeats = true},
    [FLAG_AUTO] = {"auto", NULL, .help = "choose the features from the table"},
    [FLAG_COLUMNS] = {"columns", "A,B",
                      .help = "those that --auto chooses from (default: the text)",
                      .repeats = true},
    [FLAG_LIST_FEATURES] = {"list-features", NULL,
                            .help = "list the features, as fit --features reads them"},
    [FLAG_PARTIAL] = {"partial", NULL,
                      .help = "save a tally for catenc merge, in place of a model"},
    [FLAG_MODEL_OUTPUT] = {"output", "MODEL", .help = "where to save the model", 'o'},
    [FLAG_TABLE_OUTPUT] = {"output", "FILE", .help = "where to write (default: standard output)",
                           'o'},
    [FLAG_ENCODED] = {"encoded", "FILE",
                      .help = "also write the training rows, encoded out of fold"},
    [FLAG_TARGET] = {"target", "COLUMN", .help = "the column that target features average"},
    [FLAG_TARGET_TYPE] = {"target-type", "TYPE",
                          .help = "auto (default), continuous, binary or multiclass"},
    [FLAG_POSITIVE] = {"positive", "VALUE",
                       .help = "the class that counts as 1, where the target is text"},
    [FLAG_WEIGHT] = {"weight", "COLUMN", .help = "how much each row counts (default: 1)"},
    [FLAG_SKIP_UNLABELLED] = {"skip-unlabelled", NULL,
                              .help = "leave rows with no target out of the fit"},
    [FLAG_FOLDS] = {"folds", "K", .help = "the number of folds (default: 5)"},
    [FLAG_SEED] = {"seed", "N", .help = "the seed of the folds (default: 0)"},
    [FLAG_GROUP] = {"group", "COLUMN", .help = "rows with one value here share a fold"},
    [FLAG_ROW_ID] = {"row-id", "COLUMN",
                     .help = "folds follow this id, and not the order of the rows"},
    [FLAG_FOLD_COLUMN] = {"fold-column", "COLUMN", .help = "each distinct value here is a fold"},
    [FLAG_KEYS] = {"keys", "RULE",
                   .help = "canonical (default: 7.0 is 7, text is trimmed) or exact"},
    [FLAG_CATEGORIES] = {"categories", "COLUMN",
                         .help = "list a column's keys, counts and values as CSV"},
    [FLAG_TIME] = {"time", "COLUMN", .help = "when each event happened; A,B joins two columns"},
    [FLAG_LABEL_TIME] = {"label-time", "COLUMN",
                         .help = "when each label became known (default: at once)"},
    [FLAG_TIME_UNIT] = {"time-unit", "UNIT",
                        .help = "s, ms, us or ns, where times are plain numbers"},
    [FLAG_TIME_FORMAT] = {"time-format", "FORMAT",
                          .help = "of the times, such as '%d/%m/%Y' (default: found)"},
    [FLAG_STATE] = {"state", "FILE",
                    .help = "carry on from this file if it exists, and save to it"},
    [FLAG_AT] = {"at", "FILE", .help = "write the values for this table's keys and times"},
    [FLAG_LABELS] = {"labels", "FILE", .help = "take the events' labels from this table"},
    [FLAG_LATENESS] = {"lateness", "LENGTH",
                       .help = "how much older than the newest an event may be"},
    [FLAG_LATE] = {"late", "RULE", .help = "error (default) or drop, for one that is older still"},
    [FLAG_ARRIVAL_TIME] = {"arrival-time", "COLUMN",
                           .help = "when each event arrived; rows see earlier arrivals"},
    [FLAG_TIES] = {"ties", "RULE", .help = "none (default), or arrival to see events of one time"},
    [FLAG_ID] = {"id", "COLUMN", .help = "an event with an id that is recorded is a repeat"},
    [FLAG_UNLABELLED] = {"unlabelled", "NUMBER", .help = "an event's label until its own is known"},
    [FLAG_MAX_JUMP] = {"max-jump", "LENGTH", .help = "refuse an event this far past the newest"},
    [FLAG_KEY] = {"key", "COLUMN", .help = "a column of keys", .repeats = true},
    [FLAG_NUMBER] = {"number", "COLUMN", .help = "a column of numbers", .repeats = true},
    [FLAG_PARQUET_PLACES] = {"parquet-places", .help = "of Parquet, give only the columns' places"},
    [FLAG_MAX_UNSEEN] = {"max-unseen", "SHARE",
                         .help = "exit with 3 if a column has more unseen rows than this"},
    [FLAG_CSV] = {"csv", NULL, .help = "write every result as CSV, for programs"},
    [FLAG_KEEP] = {"keep", "A,B", .help = "copy only these input columns, in this order",
                   .repeats = true},
    [FLAG_FEATURES_ONLY] = {"features-only", NULL, .help = "copy no input columns"},
    [FLAG_DELIMITER] = {"delimiter", "CHAR",
                        .help = "one character, or tab (default: found among , ; tab |)"},
    [FLAG_SKIP_ROWS] = {"skip-rows", "N", .help = "skip N lines before looking for the header"},
    [FLAG_NO_HEADER] = {"no-header", NULL,
                        .help = "the first line is a row; the columns are x0, x1, ..."},
    [FLAG_ENCODING] = {"encoding", "NAME",
                       .help = "such as windows-1252 or utf-16 (default: UTF-8)"},
    [FLAG_MISSING] = {"missing", "TEXT",
                      .help = "text that means missing, such as NA; may be repeated",
                      .repeats = true},
    [FLAG_DECIMAL] = {"decimal", "MARK", .help = ". or , in numbers (default: found)"},
    [FLAG_TOTALS] = {"totals", "RULE", .help = "drop or keep rows that look like totals"},
    [FLAG_THREADS] = {"threads", "N",
                      .help = "the most threads to use (default: one for each CPU)"},
    [FLAG_QUIET] = {"quiet", NULL, .help = "print no summary, warnings or progress", 'q'},
    [FLAG_NO_SUMMARY] = {"no-summary", NULL, .help = "print warnings, but no summary or progress"},
    [FLAG_HELP] = {"help", NULL, .help = "show this help", 'h'},
    [FLAG_VERSION] = {"version", NULL, .help = "show the version"},
};

/* What getopt_long returns for an operand, and for a flag that has no letter. */
enum { OPERAND_CODE = 1, FIRST_LONG_CODE = 256 };

/* getopt_long takes any unambiguous start of a name. These were such, before a later flag began
 * with the same letters, and keep their meaning. */
static const struct {
    const char *name;
    flag which;
} abbreviations[] = {{"sk", FLAG_SKIP_ROWS},     {"ski", FLAG_SKIP_ROWS},
                     {"skip", FLAG_SKIP_ROWS},   {"skip-", FLAG_SKIP_ROWS},
                     {"l", FLAG_LABEL_TIME},     {"la", FLAG_LABEL_TIME},
                     {"lab", FLAG_LABEL_TIME},   {"labe", FLAG_LABEL_TIME},
                     {"label", FLAG_LABEL_TIME}, {"m", FLAG_MISSING}};

typedef struct {
    struct option options[FLAG_COUNT + COUNT_OF(abbreviations)];
    char letters[2 * FLAG_COUNT + 3];
} getopt_tables;

const char *flag_name(flag which) {
    return flag_table[which].name;
}

option_name flag_option(flag which) {
    option_name name;
    snprintf(name.text, sizeof name.text, "%s", flag_name(which));
    for (char *dash; (dash = strchr(name.text, '-'));)
        *dash = '_';
    return name;
}

void command_print_help(const command *chosen, FILE *stream) {
    fprintf(stream, "Usage: catenc %s %s\n\n%s\nOptions:\n", chosen->name, chosen->usage,
            chosen->description);
    for (const flag *next = chosen->flags; *next != FLAG_END; next++) {
        const flag_entry *entry = &flag_table[*next];
        char letter[] = {'-', entry->letter, ',', '\0'};
        char spelling[64];
        snprintf(spelling, sizeof spelling, "--%s %s", entry->name,
                 entry->value ? entry->value : "");
        fprintf(stream, "  %3s %-21s %s\n", entry->letter ? letter : "", spelling, entry->help);
    }
    fprintf(stream, "\nExamples:\n%s", chosen->examples);
}

static int code_of(flag which) {
    return flag_table[which].letter ? flag_table[which].letter : FIRST_LONG_CODE + (int)which;
}

static flag flag_of(const command *chosen, int code) {
    const flag *next = chosen->flags;
    while (*next != FLAG_END && code_of(*next) != code)
        next++;
    return *next;
}

static getopt_tables tables_of(const command *chosen) {
    /* "-" reports operands in their place among the flags; ":" reports a missing value. */
    getopt_tables tables = {.letters = "-:"};
    size_t letters = 2;
    struct option *next = tables.options;
    for (size_t i = 0; chosen->flags[i] != FLAG_END; i++) {
        const flag_entry *entry = &flag_table[chosen->flags[i]];
        const int argument = entry->value ? required_argument : no_argument;
        const int code = code_of(chosen->flags[i]);
        *next++ = (struct option){entry->name, argument, NULL, code};
        for (size_t j = 0; j < COUNT_OF(abbreviations); j++)
            if (abbreviations[j].which == chosen->flags[i])
                *next++ = (struct option){abbreviations[j].name, argument, NULL, code};
        if (entry->letter)
            tables.letters[letters++] = entry->letter;
        if (entry->letter && entry->value)
            tables.letters[letters++] = ':';
    }
    return tables;
}

static catenc_status fail_flag(const command *chosen, const char *word, catenc_error *error) {
    flag known = flag_of(chosen, optopt);
    if (known != FLAG_END)
        return FAIL(error, CATENC_BAD_USAGE, "--%s %s", flag_table[known].name,
                    flag_table[known].value ? "needs a value" : "takes no value");
    char name[64] = {'-', (char)optopt};
    if (optopt == 0)
        snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    suggestion nearest = {.word = name + strspn(name, "-")};
    for (const flag *next = chosen->flags; *next != FLAG_END; next++)
        ce_suggestion_offer(&nearest, flag_table[*next].name);
    if (nearest.best)
        return FAIL(error, CATENC_BAD_USAGE, "%s has no option %s; did you mean --%s?",
                    chosen->name, ce_quote_name(name).text, nearest.best);
    return FAIL(error, CATENC_BAD_USAGE, "%s has no option %s; see catenc %s --help", chosen->name,
                ce_quote_name(name).text, chosen->name);
}

/* In "-f A B", B is a feature too, unless it may be the input file that is still to come. */
static bool continues_features(const command *chosen, const arguments *parsed, const char *word) {
    catenc_text text = text_trim(text_of(word));
    return parsed->operands.count >= chosen->most_operands ||
           (text.length > 0 && text.data[text.length - 1] == ')');
}

static catenc_status read_words(const command *chosen, int count, char **words, arguments *parsed,
                                catenc_error *error) {
    const getopt_tables tables = tables_of(chosen);
    flag latest = FLAG_END;
    for (int code;
         (code = getopt_long(count, words, tables.letters, tables.options, NULL)) != -1;) {
        if (code == '?' || code == ':')
            return fail_flag(chosen, words[optind - 1], error);
        const char *value = optarg ? optarg : "";
        if (code != OPERAND_CODE) {
            latest = flag_of(chosen, code);
        } else if (latest != FLAG_FEATURE || !continues_features(chosen, parsed, value)) {
            TRY(string_list_add(&parsed->operands, value, error));
            continue;
        }
        const flag_entry *entry = &flag_table[latest];
        if (entry->value && !entry->repeats && parsed->given[latest].count > 0)
            return FAIL(error, CATENC_BAD_USAGE, "--%s is given twice; keep one", entry->name);
        TRY(string_list_add(&parsed->given[latest], value, error));
    }
    for (int i = optind; i < count; i++)
        TRY(string_list_add(&parsed->operands, words[i], error));
    return CATENC_OK;
}

static catenc_status fail_value(flag which, const char *value, const char *expected,
                                catenc_error *error) {
    return FAIL(error, CATENC_BAD_USAGE, "--%s must be %s, not %s", flag_table[which].name,
                expected, ce_quote_name(value).text);
}

/* Leaves `*value` alone if the flag was not given. */
static catenc_status read_count(const arguments *parsed, flag which, int64_t *value,
                                catenc_error *error) {
    const char *text = flag_value(parsed, which);
    if (!text ||
        (ce_parse_integer(text, strlen(text), value) && *value >= 0 && *value <= INT32_MAX))
        return CATENC_OK;
    return fail_value(which, text, "a whole number from 0 to 2147483647", error);
}

/* A list of names is itself a CSV record, so a name that holds a comma goes in quotes. */
static catenc_status split_names(flag which, const char *list, byte_buffer *names, size_t *count,
                                 catenc_error *error) {
    byte_buffer line = {0};
    byte_buffer room = {0};
    csv_marks marks = {0};
    catenc_status status = CATENC_OK;
    ce_buffer_print(&line, "%s\n", list);
    if (line.failed || !csv_scan(csv_kernel_portable, line.data, line.length, ',', &marks)) {
        status = FAIL_MEMORY(error);
    } else if (marks.records != 1 || !*list) {
        status = FAIL(error, CATENC_BAD_USAGE, "--%s needs names such as A,B or '\"A, B\",C'",
                      flag_table[which].name);
    } else {
        csv_record record = csv_record_at(line.data, line.length, &marks, 0);
        for (size_t i = 0; i < record.width; i++) {
            catenc_text name = csv_column_name(&record, i, &room);
            ce_buffer_append(names, name.data, name.length + 1);
        }
        *count += record.width;
    }
    names->failed |= room.failed;
    ce_release(line.data);
    ce_release(room.data);
    csv_marks_free(&marks);
    return status;
}

catenc_status flag_names(const arguments *parsed, flag which, byte_buffer *storage,
                         string_list *names, catenc_error *error) {
    const string_list *lists = &parsed->given[which];
    size_t count = 0;
    for (size_t i = 0; i < lists->count; i++)
        TRY(split_names(which, lists->items[i], storage, &count, error));
    if (storage->failed)
        return FAIL_MEMORY(error);
    for (const char *name = storage->data; count-- > 0; name += strlen(name) + 1)
        TRY(string_list_add(names, name, error));
    return CATENC_OK;
}

catenc_status flags_exclude(const arguments *parsed, const flag *rivals, catenc_error *error) {
    const char *first = NULL;
    for (; *rivals != FLAG_END; rivals++) {
        if (!flag_value(parsed, *rivals))
            continue;
        if (first)
            return FAIL(error, CATENC_BAD_USAGE, "--%s and --%s do not go together; keep one",
                        first, flag_table[*rivals].name);
        first = flag_table[*rivals].name;
    }
    return CATENC_OK;
}

catenc_status refuse_overwrite(const char *output, const char *other, const char *other_role,
                               catenc_error *error) {
    if (!output || !other || !is_same_file(output, other))
        return CATENC_OK;
    return FAIL(error, CATENC_BAD_USAGE, "%s is also %s; write to another file",
                ce_quote_name(output).text, other_role);
}

static catenc_status read_delimiter(const char *value, char *delimiter, catenc_error *error) {
    static const struct {
        const char *name;
        char byte;
    } named[] = {{"tab", '\t'},      {"\\t", '\t'}, {"comma", ','},
                 {"semicolon", ';'}, {"pipe", '|'}, {"space", ' '}};
    if (strlen(value) == 1 && csv_can_delimit(value[0]))
        *delimiter = value[0];
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (text_equals_word(text_of(value), named[i].name))
            *delimiter = named[i].byte;
    }
    return *delimiter ? CATENC_OK
                      : fail_value(FLAG_DELIMITER, value, "tab, or one mark such as ; or |", error);
}

static catenc_status read_shared_flags(arguments *parsed, catenc_error *error) {
    const char *delimiter = flag_value(parsed, FLAG_DELIMITER);
    if (delimiter)
        TRY(read_delimiter(delimiter, &parsed->csv.delimiter, error));
    const char *decimal = flag_value(parsed, FLAG_DECIMAL);
    if (decimal && strcmp(decimal, ".") != 0 && strcmp(decimal, ",") != 0)
        return fail_value(FLAG_DECIMAL, decimal, "\".\" or \",\"", error);
    parsed->decimal = decimal ? decimal[0] : '\0';
    const char *totals = flag_value(parsed, FLAG_TOTALS);
    if (totals && strcmp(totals, "drop") != 0 && strcmp(totals, "keep") != 0)
        return fail_value(FLAG_TOTALS, totals, "drop or keep", error);
    if (totals)
        parsed->csv.totals = strcmp(totals, "drop") == 0 ? TOTALS_DROP : TOTALS_KEEP;
    TRY(read_count(parsed, FLAG_SKIP_ROWS, &parsed->csv.skip_lines, error));
    parsed->csv.trusts_header = flag_value(parsed, FLAG_SKIP_ROWS) != NULL;
    parsed->csv.no_header = flag_value(parsed, FLAG_NO_HEADER) != NULL;
    int64_t threads = 0;
    TRY(read_count(parsed, FLAG_THREADS, &threads, error));
    parsed->threads = ce_thread_count((int)threads);
    parsed->csv.encoding = flag_value(parsed, FLAG_ENCODING);
    parsed->csv.missing = parsed->given[FLAG_MISSING];
    parsed->warns = !flag_value(parsed, FLAG_QUIET);
    parsed->quiet = !parsed->warns || flag_value(parsed, FLAG_NO_SUMMARY);
    return flags_exclude(parsed, (const flag[]){FLAG_KEEP, FLAG_FEATURES_ONLY, FLAG_END}, error);
}

catenc_status arguments_parse(const command *chosen, int count, char **words, arguments *parsed,
                              catenc_error *error) {
    *parsed = (arguments){0};
    TRY(read_words(chosen, count, words, parsed, error));
    if (flag_value(parsed, FLAG_HELP) || flag_value(parsed, FLAG_VERSION))
        return CATENC_OK;
    if (parsed->operands.count < chosen->least_operands)
        return FAIL(error, CATENC_BAD_USAGE, "a file is missing; write catenc %s %s", chosen->name,
                    chosen->usage);
    if (parsed->operands.count > chosen->most_operands)
        return FAIL(error, CATENC_BAD_USAGE, "%s is one argument too many; write catenc %s %s",
                    ce_quote_name(parsed->operands.items[chosen->most_operands]).text, chosen->name,
                    chosen->usage);
    return read_shared_flags(parsed, error);
}

void arguments_free(arguments *parsed) {
    ce_release((const void *)parsed->operands.items);
    for (size_t i = 0; i < FLAG_COUNT; i++)
        ce_release((const void *)parsed->given[i].items);
}

catenc_status append_missing_option(const arguments *given, byte_buffer *options,
                                    catenc_error *error) {
    const string_list *texts = &given->given[FLAG_MISSING];
    if (texts->count == 0)
        return CATENC_OK;
    ce_buffer_append_string(options, options->length > 0 ? ", missing=[" : "missing=[");
    for (size_t i = 0; i < texts->count; i++) {
        append_quoted(options, text_trim(text_of(texts->items[i])));
        ce_buffer_append_string(options, i + 1 < texts->count ? ", " : "]");
    }
    return options->failed ? FAIL_MEMORY(error) : CATENC_OK;
}
