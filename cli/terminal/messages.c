#include "terminal/messages.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

/* If the text opens with an option of the fit, as in positive=yes, appends its flag and returns the
 * length of what that replaces. */
static size_t append_as_flag(const char *text, byte_buffer *line) {
    static const flag flags[] = {FLAG_TARGET_TYPE,  FLAG_POSITIVE,   FLAG_KEYS,     FLAG_COLUMNS,
                                 FLAG_TIME_UNIT,    FLAG_LABEL_TIME, FLAG_LATENESS, FLAG_LATE,
                                 FLAG_ARRIVAL_TIME, FLAG_TIES,       FLAG_ID,       FLAG_UNLABELLED,
                                 FLAG_MAX_JUMP,     FLAG_FOLDS,      FLAG_SEED};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        const option_name name = flag_option(flags[i]);
        size_t length = strlen(name.text);
        /* No sentence has the word max_jump in another sense, so that one needs no "=". */
        if (strncmp(text, name.text, length) != 0 ||
            (text[length] != '=' && flags[i] != FLAG_MAX_JUMP))
            continue;
        length += text[length] == '=';
        ce_buffer_print(line, "--%s%s", flag_name(flags[i]),
                        strchr(" ,;", text[length]) ? "" : " ");
        return length;
    }
    return 0;
}

void print_message(const char *kind, const char *message) {
    byte_buffer line = {0};
    bool in_quotes = false;
    /* Later lines quote a feature and point into it, so they must not move. */
    size_t first_line = strcspn(message, "\n");
    size_t copied = 0;
    for (size_t i = 0; i < first_line; i++) {
        in_quotes ^= message[i] == '"';
        if (in_quotes || i < copied || (i > 0 && message[i - 1] != ' ' && message[i - 1] != '(') ||
            !islower((unsigned char)message[i]))
            continue;
        text_append_printable(&line, (catenc_text){message + copied, i - copied}, "");
        copied = i + append_as_flag(message + i, &line);
    }
    text_append_printable(&line, text_of(message + copied), "\n");
    fprintf(stderr, "catenc: %s: %s\n", kind,
            line.failed || !line.data ? "out of memory" : line.data);
    ce_release(line.data);
}

void print_warnings(const catenc_table *warnings) {
    for (size_t row = 0; row < catenc_table_rows(warnings); row++)
        print_message("warning", catenc_table_text(warnings, row, 1).data);
}

catenc_status print_model_warnings(const catenc_model *model, catenc_error *error) {
    catenc_table *warnings;
    TRY(catenc_model_report(model, CATENC_WARNINGS, &warnings, error));
    print_warnings(warnings);
    catenc_table_free(warnings);
    return CATENC_OK;
}

static const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

void describe_input(const table_source *source, byte_buffer *text) {
    ce_buffer_print(text, "Read %" PRId64 " row%s from ", source->met.rows,
                    plural(source->met.rows));
    text_append_printable(text, text_of(source->name), "");
    const struct {
        int64_t count;
        const char *noun;
        const char *rest;
    } skipped[] = {
        {source->layout->header_line - 1, "line",
         source->given->csv.no_header ? " above the rows" : " above the header"},
        {source->met.empty_lines, "empty line", ""},
        {source->met.dropped_totals, "row", " of totals"},
        {source->met.note_lines, "line", " of notes under the table"},
    };
    const char *joint = "; skipped";
    for (size_t i = 0; i < COUNT_OF(skipped); i++) {
        if (skipped[i].count <= 0)
            continue;
        ce_buffer_print(text, "%s %" PRId64 " %s%s%s", joint, skipped[i].count, skipped[i].noun,
                        plural(skipped[i].count), skipped[i].rest);
        joint = ",";
    }
    ce_buffer_append_string(text, ".\n");
}

void print_summary(byte_buffer *text) {
    if (text->length > 0)
        fwrite(text->data, 1, text->length, stderr);
    ce_release(text->data);
    *text = (byte_buffer){0};
}
