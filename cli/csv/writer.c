#include "csv/writer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/number.h"
#include "csv/name_matching.h"

/* A table holds few distinct values, and finding one's shortest digits costs far more than copying
 * them, so each thread keeps a cache. A value may lie in either slot of one cache line, so that two
 * common values that share a line do not keep driving each other out. */
enum { LINE_BITS = 16, CACHED_BYTES = 23, AHEAD = 64, PREFETCH_RECORDS = 8 };

struct printed_number {
    char text[CACHED_BYTES]; /* with the delimiter */
    uint8_t length;
    uint64_t bits;
};

void csv_writer_free(csv_writer *writer) {
    ce_release(writer->text.data);
    ce_release(writer->printed);
    *writer = (csv_writer){0};
}

catenc_status csv_refuse_clashes(const csv_shape *shape, const string_list *names,
                                 catenc_error *error) {
    const char **sorted =
        (const char **)ce_duplicate((const void *)names->items, names->count, sizeof *sorted);
    if (!sorted)
        return FAIL_MEMORY(error);
    qsort((void *)sorted, names->count, sizeof *sorted, compare_strings);
    byte_buffer room = {0};
    catenc_status status = CATENC_OK;
    for (size_t i = 0; i < shape->kept_count && status == CATENC_OK; i++) {
        size_t column = shape->kept ? shape->kept[i] : i;
        catenc_text name = text_trim(csv_column_name(&shape->layout->header, column, &room));
        if (room.failed) {
            status = FAIL_MEMORY(error);
            break;
        }
        room.data[(size_t)(name.data - room.data) + name.length] = '\0';
        if (bsearch((const void *)&name.data, (const void *)sorted, names->count, sizeof *sorted,
                    compare_strings))
            status = FAIL(error, CATENC_BAD_DATA,
                          "the input already has a column %s, which is also the name of an output; "
                          "leave it out with --keep or --features-only, or fit the feature with "
                          "another name=",
                          ce_quote_name(name.data).text);
    }
    ce_release(room.data);
    ce_release((const void *)sorted);
    return status;
}

/* Copies the kept columns, with a delimiter after each. */
static inline char *copy_kept(const csv_shape *shape, const csv_record *record, char *end) {
    size_t pieces = shape->kept ? shape->kept_count : shape->kept_count > 0;
    for (size_t i = 0; i < pieces; i++) {
        catenc_text piece =
            shape->kept ? csv_field(record, shape->kept[i]) : csv_fields(record, shape->kept_count);
        memcpy(end, piece.data, piece.length);
        end += piece.length;
        *end++ = shape->layout->delimiter;
    }
    return end;
}

/* The most that copy_kept writes for consecutive records. */
static size_t kept_bytes(const csv_shape *shape, const csv_record *records, size_t count) {
    if (shape->kept_count == 0)
        return 0;
    const csv_record *last = &records[count - 1];
    if (!shape->kept)
        return last->field_ends[last->width - 1] + (size_t)1 - records[0].start;
    size_t bytes = 0;
    for (size_t row = 0; row < count; row++) {
        for (size_t i = 0; i < shape->kept_count; i++)
            bytes += csv_field(&records[row], shape->kept[i]).length + 1;
    }
    return bytes;
}

catenc_status csv_format_header(const csv_shape *shape, const string_list *names, byte_buffer *text,
                                catenc_error *error) {

    const csv_layout *layout = shape->layout;
    char *room = ce_buffer_extend(text, kept_bytes(shape, &layout->header, 1));
    if (!room)
        return FAIL_MEMORY(error);
    text->length = (size_t)(copy_kept(shape, &layout->header, room) - text->data);
    for (size_t i = 0; i < names->count; i++) {
        csv_append_field(text, text_of(names->items[i]), layout->delimiter);
        ce_buffer_append(text, i + 1 < names->count ? &layout->delimiter : "\n", 1);
    }
    return text->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

/* The product's top bits depend on all of the value's, whose low ones are often zero. */
static inline printed_number *line_of(printed_number *cache, uint64_t bits) {
    return cache + 2 * (bits * GOLDEN_RATIO >> (64 - LINE_BITS));
}

__attribute__((noinline)) static char *print_and_keep(printed_number *line, const double *value,
                                                      char delimiter, char *end) {
    size_t length = isnan(*value) ? 0 : ce_format_double(*value, end);
    end[length++] = delimiter;
    if (length <= CACHED_BYTES) {
        line[1] = line[0];
        line->bits = load64(value);
        memcpy(line->text, end, CACHED_BYTES);
        line->length = (uint8_t)length;
    }
    return end + length;
}

/* Writes up to NUMBER_TEXT bytes, and returns the end of the number and its delimiter. */
static inline char *print_number(printed_number *line, const double *value, char delimiter,
                                 char *end) {
    uint64_t bits = load64(value);
    const printed_number *slot = line + (line->bits != bits);
    if (__builtin_expect(slot->bits != bits, 0))
        return print_and_keep(line, value, delimiter, end);
    size_t length = slot->length;
    memcpy(end, slot, sizeof *slot);
    return end + length;
}

catenc_status csv_format_rows(csv_writer *writer, const csv_shape *shape, const csv_record *records,
                              const double *values, size_t count, catenc_error *error) {
    const char delimiter = shape->layout->delimiter;
    if (!writer->printed) {
        ALLOCATE(writer->printed, (size_t)2 << LINE_BITS, error);
        /* An unused slot has the bits of 0, so those where 0 belongs must hold its text. */
        printed_number *line = line_of(writer->printed, 0);
        line[0] = line[1] = (printed_number){.text = {'0', delimiter}, .length = 2};
    }
    const size_t outputs = shape->outputs;
    RESERVE_UNSET(writer->text.data,
                  kept_bytes(shape, records, count) + count * outputs * NUMBER_TEXT, error);
    printed_number *cache = writer->printed;
    char *end = writer->text.data;
    const double *value = values;
    for (size_t row = 0; row < count; row++) {
        char *start = end;
        if (shape->kept_count > 0) {
            const csv_record *later = &records[MIN(row + PREFETCH_RECORDS, count - 1)];
            prefetch(later->field_ends);
            prefetch(later->text + later->start);
            end = copy_kept(shape, &records[row], end);
        }
        const size_t ahead = MIN((size_t)AHEAD, (count - 1 - row) * outputs);
        for (const double *last = value + outputs; value < last; value++) {
            __builtin_prefetch(line_of(cache, load64(value + ahead)));
            end = print_number(line_of(cache, load64(value)), value, delimiter, end);
        }
        /* A lone empty field would be a blank line, which most readers skip. */
        if (end - start == 1) {
            start[0] = start[1] = '"';
            end += 2;
        }
        end[-1] = '\n';
    }
    writer->text.length = (size_t)(end - writer->text.data);
    return CATENC_OK;
}
