/* Finding the fields and records of CSV text. Pure functions over a buffer.
 *
 * A quote opens quoting only at the start of a field, or after spaces there; elsewhere, as in
 * 5" disk, it is text. LF, CRLF and CR each end a line. */
#ifndef CATENC_CLI_CSV_SCAN_H
#define CATENC_CLI_CSV_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as {0}, and can be reused from scan to scan. */
typedef struct {
    uint32_t *field_ends;  /* the offset of the delimiter or line end after each field */
    uint32_t *record_ends; /* the number of fields up to the end of each record */
    size_t fields;
    size_t records;
    size_t lines;       /* line ends, quoted ones too */
    size_t after_quote; /* the offset that follows the latest closing quote */
    bool in_quotes;
    bool has_quotes;
    bool has_inner_quotes; /* one that is doubled, or that neither opens a field nor closes it */
    bool has_non_ascii;
    bool too_wide; /* the scan stopped early, in a record far past the limit on columns */
} csv_marks;

/* Adds the marks of text[from, to), for which `marks` has room. May look back before `from`. */
typedef void (*csv_kernel)(const char *text, size_t from, size_t to, char delimiter,
                           csv_marks *marks);

/* A byte at a time. It states the rules, which the others follow 64 bytes at a time. */
void csv_kernel_portable(const char *text, size_t from, size_t to, char delimiter,
                         csv_marks *marks);
void csv_kernel_generic(const char *text, size_t from, size_t to, char delimiter, csv_marks *marks);
/* NULL where the processor lacks it. */
csv_kernel csv_kernel_avx2(void);
/* The fastest kernel, or the generic one if the environment has CATENC_PORTABLE=1. */
csv_kernel csv_kernel_choose(void);

/* Scans under 4 GiB of text that starts with a record. False when memory has run out. */
bool csv_scan(csv_kernel kernel, const char *text, size_t length, char delimiter, csv_marks *marks);
/* Turns the marks of text[0, length) into those of its whole records, which end at `cut`. The flags
 * that say what the text has may stay set for what is cut off. */
void csv_marks_cut(csv_marks *marks, const char *text, size_t length, size_t cut);
void csv_marks_free(csv_marks *marks);

static inline bool csv_is_line_end(char byte) {
    return byte == '\n' || byte == '\r';
}

/* The offset that follows the line end at `end`. */
static inline size_t csv_next_line(const char *text, size_t length, size_t end) {
    return end + 1 + (text[end] == '\r' && end + 1 < length && text[end + 1] == '\n');
}

size_t csv_count_lines(const char *text, size_t length);

#endif
