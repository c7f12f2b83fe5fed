#include "csv/layout.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "csv/header.h"
#include "csv/name_matching.h"

/* How many records may be the header, and how many bytes below a one-word title it may start. */
enum { RECORDS_SEARCHED = 1000, TITLE_REACH = 256 };

/* A record that may be the header. */
typedef struct {
    char delimiter;
    size_t index;
    size_t start;
    size_t matches;
    size_t filled_width;
} candidate;

typedef struct {
    csv_head head;
    csv_kernel kernel;
    name_matcher matcher;
    candidate best;
    bool is_given; /* the delimiter */
    bool is_tied;  /* with no header, another delimiter does as well */
} header_search;

bool csv_can_delimit(char byte) {
    return byte == '\t' || byte == ' ' || (byte > 0 && byte < ' ' && !csv_is_line_end(byte)) ||
           (ispunct((unsigned char)byte) && !strchr("\".+-", byte));
}

catenc_status csv_fail_too_wide(catenc_error *error) {
    return FAIL(error, CATENC_PAST_LIMIT, "the record is past the limit of 100,000 columns");
}

catenc_status csv_fail_too_long(bool in_quotes, catenc_error *error) {
    return FAIL(error, CATENC_PAST_LIMIT, "the record is past the limit of 64 MiB%s",
                in_quotes ? "; look for a quote that is never closed" : "");
}

catenc_status csv_fail_unclosed(catenc_error *error) {
    return FAIL(error, CATENC_BAD_DATA,
                "a quote opens here and is never closed; close it, and write a quote inside a "
                "quoted field as \"\"");
}

catenc_status csv_fail_encoding(char byte, catenc_error *error) {
    return FAIL(error, CATENC_BAD_DATA,
                "byte 0x%02X is not UTF-8 text; give the file's encoding, such as --encoding %s",
                (unsigned char)byte, byte == '\0' ? "utf-16le" : "windows-1252");
}

static bool is_better(const candidate *new, const candidate *old, size_t wanted) {
    if (!old->delimiter || new->matches != old->matches)
        return !old->delimiter || new->matches > old->matches;
    if (new->matches < wanted || new->start == old->start)
        return new->filled_width > old->filled_width;
    /* A title can be the very name of the one column that is wanted. */
    const candidate *upper = new->start < old->start ? new : old;
    const candidate *lower = upper == new ? old : new;
    bool is_title = upper->filled_width == 1 && lower->filled_width > 1 &&
                    lower->start - upper->start <= TITLE_REACH;
    return new == (is_title ? lower : upper);
}

static catenc_status scan_head(header_search *search, char delimiter, catenc_error *error) {
    csv_head *head = &search->head;
    head->delimiter = delimiter;
    if (!csv_scan(search->kernel, head->text.data, head->text.length, delimiter, &head->marks))
        return FAIL_MEMORY(error);
    return CATENC_OK;
}

static catenc_status try_delimiter(header_search *search, char delimiter, catenc_error *error) {
    TRY(scan_head(search, delimiter, error));
    size_t wanted = search->matcher.count;
    for (size_t i = 0; i < MIN(search->head.marks.records, (size_t)RECORDS_SEARCHED); i++) {
        csv_record record = csv_head_record(&search->head, i);
        if (search->best.matches == wanted && record.start > search->best.start + TITLE_REACH)
            break;
        candidate next = {delimiter, i, record.start, 0, csv_filled_width(&record)};
        if (next.filled_width == 0)
            continue;
        next.matches = name_matcher_count(&search->matcher, &record);
        if (is_better(&next, &search->best, wanted))
            search->best = next;
    }
    /* A header that is too wide explains why none was found. */
    if (search->head.marks.too_wide && search->best.matches < wanted)
        return csv_fail_too_wide(error);
    return CATENC_OK;
}

/* With no names to go by, the best delimiter splits the most records as it does the first that it
 * splits. Tabs win a tie, since values seldom hold them. */
static catenc_status try_without_header(header_search *search, char delimiter,
                                        catenc_error *error) {
    TRY(scan_head(search, delimiter, error));
    if (search->head.marks.too_wide)
        return csv_fail_too_wide(error);
    candidate next = {.delimiter = delimiter};
    size_t filled = 0;
    bool splits_first = false;
    for (size_t i = 0; i < MIN(search->head.marks.records, (size_t)RECORDS_SEARCHED); i++) {
        csv_record record = csv_head_record(&search->head, i);
        if (csv_filled_width(&record) == 0)
            continue;
        if (next.filled_width <= 1 && record.width > next.filled_width)
            next = (candidate){delimiter, i, record.start, 0, record.width};
        splits_first |= filled++ == 0 && record.width > 1;
        next.matches += record.width > 1 && record.width == next.filled_width;
    }
    bool splits = splits_first || 2 * next.matches > filled;
    if (filled == 0 || (!splits && next.filled_width > 1 && !search->is_given))
        return CATENC_OK;
    bool is_level = next.matches > 0 && next.matches == search->best.matches;
    if (!search->best.delimiter || next.matches > search->best.matches ||
        (is_level && delimiter == '\t')) {
        search->best = next;
        search->is_tied = false;
    } else if (is_level && search->best.delimiter != '\t') {
        search->is_tied = true;
    }
    return CATENC_OK;
}

static catenc_status check_text(catenc_text text, catenc_error *error) {
    size_t valid = text_valid_length(text);
    if (valid < text.length)
        return csv_fail_encoding(text.data[valid], error);
    return memchr(text.data, '\0', text.length) ? csv_fail_encoding('\0', error) : CATENC_OK;
}

/* A separator at the end of each line makes a column with no name and no values. */
static void measure_width(csv_layout *layout, const header_search *search, size_t first_row) {
    const size_t wanted = search->matcher.count;
    layout->width = csv_filled_width(&layout->header);
    for (size_t i = 0; i < wanted; i++)
        layout->width = MAX(layout->width, layout->positions[i] + 1);
    layout->widest = layout->header.width;
    size_t rows = 0;
    for (size_t i = first_row; i < search->head.marks.records; i++) {
        csv_record record = csv_head_record(&search->head, i);
        size_t filled = csv_filled_width(&record);
        if (filled <= layout->header.width)
            layout->width = MAX(layout->width, filled);
        if (filled > 0 && rows++ == 0)
            layout->widest = MAX(layout->widest, record.width);
    }
}

/* Gives the layout a header of its own, since the head is about to be read past. It is `record`,
 * with an empty name before it for row names, or else x0, x1, ... for the fields of `record`. */
static catenc_status keep_header(csv_layout *layout, csv_record record, bool no_header,
                                 bool has_row_names, catenc_error *error) {
    uint32_t *field_ends;
    ALLOCATE(field_ends, record.width + (size_t)has_row_names, error);
    layout->header = (csv_record){NULL, field_ends, 0, record.width + has_row_names};
    byte_buffer line = {0};
    for (size_t i = 0; i < layout->header.width; i++) {
        if (no_header) {
            ce_buffer_print(&line, "x%zu", i);
        } else if (i >= has_row_names) {
            catenc_text name = csv_field(&record, i - has_row_names);
            ce_buffer_append(&line, name.data, name.length);
        }
        field_ends[i] = (uint32_t)line.length;
        ce_buffer_append(&line, &layout->delimiter, 1);
    }
    layout->header.text = line.data;
    return line.failed ? FAIL_MEMORY(error) : check_text(csv_fields(&record, record.width), error);
}

/* `row_line` is the line of a row that holds all the names, or 0. */
static catenc_status place_names(csv_layout *layout, name_matcher *matcher, int64_t row_line,
                                 catenc_error *error) {
    ALLOCATE(layout->positions, matcher->count, error);
    catenc_status status = name_matcher_place(matcher, &layout->header, layout->positions, error);
    if (status != CATENC_NO_COLUMN || row_line == 0)
        return status;
    const catenc_error cause = *error;
    return FAIL(error, status,
                "%s (line %" PRId64 " has the name, but looks like a row; if it is the header, add "
                "--skip-rows %" PRId64 ")",
                cause.message, row_line, row_line - 1);
}

static catenc_status settle(csv_layout *layout, header_search *search, const csv_settings *settings,
                            catenc_error *error) {
    const bool no_header = settings->no_header;
    const catenc_text head = search->head.text;
    if (search->is_tied)
        return FAIL(error, CATENC_BAD_DATA,
                    "more than one mark splits the rows evenly; give the right one as --delimiter");
    if (!search->best.delimiter) {
        if (head.length > MAX_RECORD_BYTES)
            return csv_fail_too_long(search->head.marks.in_quotes, error);
        if (search->head.marks.in_quotes)
            return csv_fail_unclosed(error);
        return FAIL(error, CATENC_BAD_DATA, "the file is empty; it needs a %srow",
                    no_header ? "" : "header ");
    }
    layout->delimiter = search->best.delimiter;
    TRY(scan_head(search, layout->delimiter, error));
    const candidate *best = &search->best;
    size_t index = best->index;
    int64_t row_line = 0;
    if (!no_header && search->matcher.count > 0)
        index = csv_table_top(&search->head, index, search->matcher.count);
    if (index != best->index && best->matches == search->matcher.count)
        row_line = layout->header_line + (int64_t)csv_count_lines(head.data, best->start);
    csv_record record = csv_head_record(&search->head, index);
    layout->header_line += (int64_t)csv_count_lines(head.data, record.start);
    if (record.width > MAX_COLUMNS)
        return csv_fail_too_wide(error);
    size_t end = record.field_ends[record.width - 1];
    if (end - record.start > MAX_RECORD_BYTES)
        return csv_fail_too_long(false, error);
    layout->body_start = no_header ? 0 : csv_next_line(head.data, head.length, end);
    TRY(keep_header(layout, record, no_header,
                    !no_header && csv_has_row_names(&search->head, index), error));
    TRY(place_names(layout, &search->matcher, row_line, error));
    if (!no_header && !settings->trusts_header && csv_looks_like_row(&search->head, index))
        return FAIL(error, CATENC_BAD_DATA,
                    "this line looks like a row; add --no-header and name the columns x0, x1, ... "
                    "or, if it is the header, add --skip-rows %" PRId64,
                    layout->header_line - 1);
    const size_t first_row = index + !no_header;
    measure_width(layout, search, first_row);
    return totals_learn(&layout->totals, head, &search->head.marks, first_row, layout->width,
                        error);
}

catenc_status csv_layout_find(csv_layout *layout, catenc_text head, int64_t first_line,
                              const csv_settings *settings, const string_list *names,
                              catenc_error *error) {
    *layout = (csv_layout){.kernel = csv_kernel_choose(), .header_line = first_line};
    const char given[] = {settings->delimiter, '\0'};
    header_search search = {.head.text = head, .kernel = layout->kernel, .is_given = *given};
    catenc_status status = name_matcher_init(&search.matcher, names, error);
    for (const char *next = *given ? given : ",;\t|"; *next && status == CATENC_OK; next++)
        status = settings->no_header ? try_without_header(&search, *next, error)
                                     : try_delimiter(&search, *next, error);
    if (status == CATENC_OK)
        status = settle(layout, &search, settings, error);
    name_matcher_free(&search.matcher);
    csv_marks_free(&search.head.marks);
    return status;
}

void csv_layout_free(csv_layout *layout) {
    ce_release(layout->positions);
    ce_release(layout->totals.columns);
    ce_release(layout->header.text);
    ce_release(layout->header.field_ends);
    *layout = (csv_layout){0};
}

/* `all` has each column's name, and then room for as many more. */
static void request_unique(csv_layout *layout, string_list *names, const char **all) {
    const char **sorted = all + layout->width;
    memcpy((void *)sorted, (const void *)all, layout->width * sizeof *all);
    qsort((void *)sorted, layout->width, sizeof *sorted, compare_strings);
    for (size_t i = 0; i < names->count; i++)
        all[layout->positions[i]] = "";
    for (size_t column = 0; column < layout->width; column++) {
        if (!*all[column])
            continue;
        const char **same = (const char **)bsearch((const void *)&all[column], (const void *)sorted,
                                                   layout->width, sizeof *sorted, compare_strings);
        if ((same > sorted && strcmp(same[-1], *same) == 0) ||
            (same + 1 < sorted + layout->width && strcmp(same[1], *same) == 0))
            continue;
        layout->positions[names->count] = column;
        names->items[names->count++] = all[column];
    }
}

catenc_status csv_request_others(csv_layout *layout, string_list *names, byte_buffer *storage,
                                 catenc_error *error) {
    byte_buffer room = {0};
    for (size_t column = 0; column < layout->width; column++) {
        catenc_text name = text_trim(csv_column_name(&layout->header, column, &room));
        ce_buffer_append(storage, name.data, name.length);
        ce_buffer_append(storage, "", 1);
    }
    ce_release(room.data);
    if (room.failed || storage->failed)
        return FAIL_MEMORY(error);
    RESERVE(layout->positions, names->count + layout->width, error);
    RESERVE(names->items, names->count + layout->width, error);
    const char **all;
    ALLOCATE(all, 2 * layout->width, error);
    for (size_t column = 0, start = 0; column < layout->width; start += strlen(all[column++]) + 1)
        all[column] = storage->data + start;
    request_unique(layout, names, all);
    ce_release((const void *)all);
    return CATENC_OK;
}
