#include "csv/layout.h"

#include <ctype.h>
#include <string.h>

#include "base/bounds.h"
#include "base/memory.h"
#include "csv/names.h"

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
    catenc_text head;
    csv_kernel kernel;
    csv_marks marks;
    name_matcher matcher;
    candidate best;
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
    if (!csv_scan(search->kernel, search->head.data, search->head.length, delimiter,
                  &search->marks))
        return FAIL_MEMORY(error);
    return CATENC_OK;
}

static csv_record head_record(const header_search *search, size_t index) {
    return csv_record_at(search->head.data, search->head.length, &search->marks, index);
}

static catenc_status try_delimiter(header_search *search, char delimiter, catenc_error *error) {
    TRY(scan_head(search, delimiter, error));
    size_t wanted = search->matcher.count;
    for (size_t i = 0; i < MIN(search->marks.records, (size_t)RECORDS_SEARCHED); i++) {
        csv_record record = head_record(search, i);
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
    if (search->marks.too_wide && search->best.matches < wanted)
        return csv_fail_too_wide(error);
    return CATENC_OK;
}

static catenc_status check_text(catenc_text text, catenc_error *error) {
    size_t valid = text_valid_length(text);
    if (valid < text.length)
        return csv_fail_encoding(text.data[valid], error);
    return memchr(text.data, '\0', text.length) ? csv_fail_encoding('\0', error) : CATENC_OK;
}

/* A separator at the end of each line makes a column with no name and no values. */
static void measure_width(csv_layout *layout, const header_search *search, size_t wanted) {
    layout->width = search->best.filled_width;
    for (size_t i = 0; i < wanted; i++)
        layout->width = MAX(layout->width, layout->positions[i] + 1);
    layout->widest = layout->header.width;
    size_t rows = 0;
    for (size_t i = search->best.index + 1; i < search->marks.records; i++) {
        csv_record record = head_record(search, i);
        size_t filled = csv_filled_width(&record);
        if (filled <= layout->header.width)
            layout->width = MAX(layout->width, filled);
        if (filled > 0 && rows++ == 0)
            layout->widest = MAX(layout->widest, record.width);
    }
}

/* Copies the header out of the head, which is about to be read past. */
static catenc_status keep_header(csv_layout *layout, csv_record record, catenc_error *error) {
    catenc_text line = csv_fields(&record, record.width);
    uint32_t *field_ends = ce_duplicate(record.field_ends, record.width, sizeof *field_ends);
    layout->header =
        (csv_record){ce_duplicate_text(line.data, line.length), field_ends, 0, record.width};
    if (!field_ends || !layout->header.text)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < record.width; i++)
        field_ends[i] -= record.start;
    return check_text(line, error);
}

static catenc_status settle(csv_layout *layout, header_search *search, catenc_error *error) {
    if (!search->best.delimiter) {
        if (search->head.length > MAX_RECORD_BYTES)
            return csv_fail_too_long(search->marks.in_quotes, error);
        if (search->marks.in_quotes)
            return csv_fail_unclosed(error);
        return FAIL(error, CATENC_BAD_DATA, "the file is empty; it needs a header row");
    }
    layout->delimiter = search->best.delimiter;
    TRY(scan_head(search, layout->delimiter, error));
    csv_record record = head_record(search, search->best.index);
    layout->header_line += (int64_t)csv_count_lines(search->head.data, record.start);
    if (record.width > MAX_COLUMNS)
        return csv_fail_too_wide(error);
    size_t end = record.field_ends[record.width - 1];
    if (end - record.start > MAX_RECORD_BYTES)
        return csv_fail_too_long(false, error);
    layout->body_start = csv_next_line(search->head.data, search->head.length, end);
    TRY(keep_header(layout, record, error));
    ALLOCATE(layout->positions, search->matcher.count, error);
    TRY(name_matcher_place(&search->matcher, &layout->header, layout->positions, error));
    measure_width(layout, search, search->matcher.count);
    return CATENC_OK;
}

catenc_status csv_layout_find(csv_layout *layout, catenc_text head, int64_t first_line,
                              char delimiter, const string_list *names, catenc_error *error) {
    *layout = (csv_layout){.kernel = csv_kernel_choose(), .header_line = first_line};
    header_search search = {.head = head, .kernel = layout->kernel};
    const char given[] = {delimiter, '\0'};
    catenc_status status = name_matcher_init(&search.matcher, names, error);
    for (const char *next = delimiter ? given : ",;\t|"; *next && status == CATENC_OK; next++)
        status = try_delimiter(&search, *next, error);
    if (status == CATENC_OK)
        status = settle(layout, &search, error);
    name_matcher_free(&search.matcher);
    csv_marks_free(&search.marks);
    return status;
}

void csv_layout_free(csv_layout *layout) {
    ce_release(layout->positions);
    ce_release(layout->header.text);
    ce_release(layout->header.field_ends);
    *layout = (csv_layout){0};
}
