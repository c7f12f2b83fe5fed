#include "table/formats.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "files/output.h"

bool is_parquet_output(const char *path) {
    return text_ends_with(text_of(path), ".parquet");
}

/* 0x15 opens the first page's header, and is in no CSV. An encrypted file has no such byte, and a
 * header may open with PARE, so that is told by its end: a zero of the footer's length, and PARE.
 */
static bool has_parquet_mark(const char *path, off_t size) {
    enum { MARK = 5 };
    char head[MARK];
    char tail[MARK];
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool is_read = pread(descriptor, head, MARK, 0) == MARK &&
                         pread(descriptor, tail, MARK, size - MARK) == MARK;
    close(descriptor);
    return is_read && (memcmp(head, "PAR1\x15", MARK) == 0 ||
                       (memcmp(head, "PARE", MARK - 1) == 0 && memcmp(tail, "\0PARE", MARK) == 0));
}

bool is_parquet_input(const char *path) {
    struct stat status;
    /* To read through a name of standard input may move its place. */
    if (strcmp(path, "-") == 0 || strncmp(path, "/dev/fd/", 8) == 0 || stat(path, &status) != 0)
        return false;
    return S_ISDIR(status.st_mode) ||
           (S_ISREG(status.st_mode) &&
            (is_parquet_output(path) || has_parquet_mark(path, status.st_size)));
}

/* Readers of a folder pass over the names that open with a dot or an underscore. */
static bool would_be_part(const char *output, const char *folder) {
    char outer[PATH_MAX];
    char inner[PATH_MAX];
    char *target = ce_follow_links(output);
    if (!target)
        return false;
    char *name = target + ce_folder_length(target);
    const bool is_hidden = *name == '.' || *name == '_';
    *name = '\0';
    const bool are_found = realpath(folder, outer) && realpath(*target ? target : ".", inner);
    ce_release(target);
    if (is_hidden || !are_found || strncmp(inner, outer, strlen(outer)) != 0)
        return false;
    return inner[strlen(outer)] == '/' || inner[strlen(outer)] == '\0';
}

static catenc_status refuse_outputs_in(const char *folder, const arguments *given,
                                       catenc_error *error) {
    static const flag outputs[] = {FLAG_MODEL_OUTPUT, FLAG_TABLE_OUTPUT, FLAG_ENCODED, FLAG_STATE};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        const char *path = flag_value(given, outputs[i]);
        if (path && strcmp(path, "-") != 0 && would_be_part(path, folder))
            return FAIL(error, CATENC_BAD_USAGE,
                        "%s is in the folder %s, whose files are the input's parts; write to "
                        "another folder",
                        ce_quote_name(path).text, ce_quote_name(folder).text);
    }
    return CATENC_OK;
}

/* For the CSV output of a run on Parquet. */
static catenc_status refuse_misleading_name(const char *output, const char *input,
                                            catenc_error *error) {
    static const char *const endings[] = {".pq",         ".parq",         ".pqt",
                                          ".parquet.gz", ".parquet.gzip", ".parquet.snappy"};
    bool misleads = strcmp(output, "-") != 0 && is_same_file(output, input);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        misleads |= text_ends_with(text_of(output), endings[i]);
    if (misleads)
        return FAIL(error, CATENC_BAD_USAGE,
                    "%s would be written as CSV; end the output's name in .parquet, or in .csv",
                    ce_quote_name(output).text);
    return CATENC_OK;
}

static catenc_status refuse_csv_flags(const arguments *given, const char *input, bool writes_csv,
                                      catenc_error *error) {
    static const flag only_csv[] = {FLAG_DELIMITER, FLAG_SKIP_ROWS, FLAG_NO_HEADER, FLAG_ENCODING,
                                    FLAG_TOTALS};
    for (size_t i = 0; i < COUNT_OF(only_csv); i++)
        if (flag_value(given, only_csv[i]) && !(only_csv[i] == FLAG_DELIMITER && writes_csv))
            return FAIL(error, CATENC_BAD_USAGE, "--%s is for CSV, but %s is Parquet; leave it out",
                        flag_name(only_csv[i]), ce_quote_name(input).text);
    return CATENC_OK;
}

catenc_status formats_check(const command *chosen, const arguments *given, bool *has_parquet,
                            catenc_error *error) {
    const char *encoded = flag_value(given, FLAG_ENCODED);
    const char *output = encoded ? encoded : flag_value(given, FLAG_TABLE_OUTPUT);
    const bool writes_parquet = output && is_parquet_output(output);
    const bool has_table =
        chosen->table_operand > 0 && given->operands.count >= chosen->table_operand;
    const char *const inputs[] = {has_table ? given->operands.items[chosen->table_operand - 1]
                                            : NULL,
                                  flag_value(given, FLAG_LABELS), flag_value(given, FLAG_AT)};
    const char *parquet = NULL;
    bool reads_csv = false;
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        if (inputs[i] && is_parquet_input(inputs[i])) {
            parquet = inputs[i];
            TRY(refuse_outputs_in(parquet, given, error));
        } else if (inputs[i]) {
            reads_csv = true;
        }
    }
    *has_parquet = parquet || writes_parquet;
    const bool writes_csv = !writes_parquet && (encoded || chosen->writes_rows);
    if (parquet && output && writes_csv)
        TRY(refuse_misleading_name(output, parquet, error));
    return parquet && !reads_csv ? refuse_csv_flags(given, parquet, writes_csv, error) : CATENC_OK;
}
