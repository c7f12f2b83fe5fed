#include "csv/scan.h"

#include "base/bounds.h"
#include "base/cpu.h"
#include "base/memory.h"

/* Room for marks is made a stripe at a time, so that it follows the fields and not the bytes. The
 * slack lets a vector kernel write whole groups of marks. */
enum { STRIPE_BYTES = 16 * 1024, SLACK = 64 };

static bool starts_field(const char *text, size_t offset, char delimiter) {
    while (offset > 0 && text[offset - 1] == ' ' && delimiter != ' ')
        offset--;
    return offset == 0 || text[offset - 1] == delimiter || csv_is_line_end(text[offset - 1]);
}

static void mark_quote(const char *text, size_t offset, char delimiter, csv_marks *marks) {
    marks->has_quotes = true;
    if (marks->in_quotes) {
        marks->in_quotes = false;
        marks->after_quote = offset + 1;
    } else {
        bool opens_field = starts_field(text, offset, delimiter);
        marks->has_inner_quotes |= !opens_field;
        /* A doubled quote closes the quoting and opens it again. */
        marks->in_quotes = opens_field || offset == marks->after_quote;
    }
}

void csv_kernel_portable(const char *text, size_t from, size_t to, char delimiter,
                         csv_marks *marks) {
    csv_marks found = *marks;
    unsigned char all_bits = 0;
    for (size_t i = from; i < to; i++) {
        char byte = text[i];
        all_bits |= (unsigned char)byte;
        if (byte == delimiter) {
            if (!found.in_quotes)
                found.field_ends[found.fields++] = (uint32_t)i;
        } else if ((unsigned char)byte > '"') {
            continue;
        } else if (byte == '"') {
            mark_quote(text, i, delimiter, &found);
        } else if (byte == '\r' || (byte == '\n' && (i == 0 || text[i - 1] != '\r'))) {
            found.lines++;
            if (!found.in_quotes) {
                found.field_ends[found.fields++] = (uint32_t)i;
                found.record_ends[found.records++] = (uint32_t)found.fields;
            }
        }
    }
    found.has_non_ascii |= all_bits >= 0x80;
    *marks = found;
}

csv_kernel csv_kernel_choose(void) {
    csv_kernel vector = may_use_avx2() ? csv_kernel_avx2() : NULL;
    return vector ? vector : csv_kernel_generic;
}

bool csv_scan(csv_kernel kernel, const char *text, size_t length, char delimiter,
              csv_marks *marks) {
    *marks = (csv_marks){.field_ends = marks->field_ends, .record_ends = marks->record_ends};
    for (size_t from = 0; from < length && !marks->too_wide; from += STRIPE_BYTES) {
        size_t bytes = MIN(length - from, (size_t)STRIPE_BYTES);
        size_t room = bytes + SLACK;
        if (!ce_reserve((void *)&marks->field_ends, marks->fields + room, sizeof(uint32_t)) ||
            !ce_reserve((void *)&marks->record_ends, marks->records + room, sizeof(uint32_t)))
            return false;
        kernel(text, from, from + bytes, delimiter, marks);
        size_t ended = marks->records > 0 ? marks->record_ends[marks->records - 1] : 0;
        marks->too_wide = marks->fields - ended > MAX_COLUMNS;
    }
    return true;
}

void csv_marks_cut(csv_marks *marks, const char *text, size_t length, size_t cut) {
    marks->fields = marks->record_ends[marks->records - 1];
    marks->lines -= cut < length ? csv_count_lines(text + cut, length - cut) : 0;
    marks->in_quotes = false;
}

void csv_marks_free(csv_marks *marks) {
    ce_release(marks->field_ends);
    ce_release(marks->record_ends);
    *marks = (csv_marks){0};
}

size_t csv_count_lines(const char *text, size_t length) {
    size_t lines = 0;
    for (size_t i = 0; i < length; i++)
        lines += text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'));
    return lines;
}
