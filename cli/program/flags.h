/* Commands and their flags. One table in flags.c describes every flag; a command lists those that
 * it takes, and gets its parsing and its help from there. */
#ifndef CATENC_CLI_PROGRAM_FLAGS_H
#define CATENC_CLI_PROGRAM_FLAGS_H

#include <stdio.h>

#include "csv/layout.h"
#include "parquet/library.h"

typedef enum {
    FLAG_END,
    FLAG_FEATURE,
    FLAG_FEATURES,
    FLAG_AUTO,
    FLAG_COLUMNS,
    FLAG_LIST_FEATURES,
    FLAG_PARTIAL,
    FLAG_MODEL_OUTPUT,
    FLAG_TABLE_OUTPUT,
    FLAG_ENCODED,
    FLAG_TARGET,
    FLAG_TARGET_TYPE,
    FLAG_POSITIVE,
    FLAG_WEIGHT,
    FLAG_SKIP_UNLABELLED,
    FLAG_FOLDS,
    FLAG_SEED,
    FLAG_GROUP,
    FLAG_ROW_ID,
    FLAG_FOLD_COLUMN,
    FLAG_KEYS,
    FLAG_CATEGORIES,
    FLAG_TIME,
    FLAG_LABEL_TIME,
    FLAG_TIME_UNIT,
    FLAG_TIME_FORMAT,
    FLAG_STATE,
    FLAG_AT,
    FLAG_LABELS,
    FLAG_LATENESS,
    FLAG_LATE,
    FLAG_ARRIVAL_TIME,
    FLAG_TIES,
    FLAG_ID,
    FLAG_UNLABELLED,
    FLAG_MAX_JUMP,
    FLAG_KEY,
    FLAG_NUMBER,
    FLAG_PARQUET_PLACES,
    FLAG_MAX_UNSEEN,
    FLAG_CSV,
    FLAG_KEEP,
    FLAG_FEATURES_ONLY,
    FLAG_DELIMITER,
    FLAG_SKIP_ROWS,
    FLAG_NO_HEADER,
    FLAG_ENCODING,
    FLAG_MISSING,
    FLAG_DECIMAL,
    FLAG_TOTALS,
    FLAG_THREADS,
    FLAG_QUIET,
    FLAG_NO_SUMMARY,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT
} flag;

#define PARQUET_HELP                                                                               \
    "A table may be CSV or a .parquet file, and an input may be a folder of Parquet parts.\n"
#define ENCODED_TABLE_FLAGS FLAG_KEEP, FLAG_FEATURES_ONLY
#define CSV_INPUT_FLAGS                                                                            \
    FLAG_DELIMITER, FLAG_SKIP_ROWS, FLAG_NO_HEADER, FLAG_ENCODING, FLAG_MISSING, FLAG_DECIMAL,     \
        FLAG_TIME_FORMAT, FLAG_TOTALS
#define COMMON_FLAGS FLAG_THREADS, FLAG_NO_SUMMARY, FLAG_QUIET, FLAG_HELP, FLAG_VERSION, FLAG_END

/* What a command returns, beside the core's statuses, when an audit's gate is shut. */
#define AUDIT_FAILED ((catenc_status)15)

enum { ANY_NUMBER = 1 << 30 };

typedef struct {
    string_list operands;
    string_list given[FLAG_COUNT]; /* each flag's values; a switch has an empty one */
    /* The flags that several commands share, already checked. */
    csv_settings csv;
    char decimal; /* or 0 */
    int threads;  /* at least 1 */
    bool quiet;   /* no summary or progress */
    bool warns;
    const parquet_library *parquet; /* there whenever one of the tables is Parquet */
} arguments;

typedef struct {
    const char *name;
    const char *purpose; /* one line; NULL for a command that is not listed */
    const char *usage;   /* what follows the name */
    const char *description;
    const char *examples;
    size_t least_operands;
    size_t most_operands;
    size_t table_operand; /* which of them, from 1, is a table to read; or 0 */
    bool writes_rows;     /* to --output or standard output */
    const flag *flags;    /* ends with COMMON_FLAGS */
    catenc_status (*run)(const arguments *given, catenc_error *error);
    /* For a command that Python runs, in place of all but the name and the purpose: its module, and
     * the package's extra that it needs, or NULL. */
    const char *module;
    const char *extra;
} command;

/* `words[0]` is the command's name. Free the arguments even on failure. */
catenc_status arguments_parse(const command *chosen, int count, char **words, arguments *parsed,
                              catenc_error *error);
void arguments_free(arguments *parsed);
void command_print_help(const command *chosen, FILE *stream);

/* Without its dashes. */
const char *flag_name(flag which);

/* The core's name for the option that a flag sets: time_unit for --time-unit. */
typedef struct {
    char text[16];
} option_name;
option_name flag_option(flag which);

/* A flag's value, or NULL if it was not given. */
static inline const char *flag_value(const arguments *parsed, flag which) {
    return parsed->given[which].count > 0 ? parsed->given[which].items[0] : NULL;
}

/* The path of a table to write: that of --output, or else "-" for standard output. */
static inline const char *table_output(const arguments *parsed) {
    const char *path = flag_value(parsed, FLAG_TABLE_OUTPUT);
    return path ? path : "-";
}
/* Adds the names in a flag's lists, such as A,B. `storage`, which starts empty, then holds them. */
catenc_status flag_names(const arguments *parsed, flag which, byte_buffer *storage,
                         string_list *names, catenc_error *error);
/* Fails if more than one of the flags, which end with FLAG_END, was given. */
catenc_status flags_exclude(const arguments *parsed, const flag *rivals, catenc_error *error);
/* Fails if both name one file, so that writing `output` would destroy `other`. Each may be NULL. */
catenc_status refuse_overwrite(const char *output, const char *other, const char *other_role,
                               catenc_error *error);

/* Adds the texts of --missing to the core's options, so that they are saved. The reader still
 * blanks them, since that option is about keys, and not targets, groups or times. */
catenc_status append_missing_option(const arguments *given, byte_buffer *options,
                                    catenc_error *error);

#endif
