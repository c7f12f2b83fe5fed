#include "terminal/messages.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

/* If the text opens with an option of the fit, as in positive=yes, appends its flag and returns the
 * length of what that replaces. */
static size_t append_as_flag(const char *text, byte_buffer *line) {
    static const char *const flags[][2] = {{"target_type=", "--target-type"},
                                           {"positive=", "--positive"},
                                           {"keys=", "--keys"},
                                           {"columns=", "--columns"},
                                           {"time_unit=", "--time-unit"},
                                           {"label_time=", "--label-time"},
                                           {"lateness=", "--lateness"},
                                           {"late=", "--late"},
                                           {"arrival_time=", "--arrival-time"},
                                           {"ties=", "--ties"},
                                           {"id=", "--id"},
                                           {"unlabelled=", "--unlabelled"},
                                           {"max_jump=", "--max-jump"},
                                           {"max_jump", "--max-jump"},
                                           {"folds=", "--folds"},
                                           {"seed=", "--seed"}};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        size_t length = strlen(flags[i][0]);
        if (strncmp(text, flags[i][0], length) != 0)
            continue;
        ce_buffer_append_string(line, flags[i][1]);
        if (!strchr(" ,;", text[length]))
            ce_buffer_append_string(line, " ");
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
