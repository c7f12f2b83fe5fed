/* What the user says about a CSV file, and what its opening lines then tell.
 *
 * A layout owns its header's text and its positions. It changes only between passes, so threads
 * may share it. */
#ifndef CATENC_CLI_CSV_LAYOUT_H
#define CATENC_CLI_CSV_LAYOUT_H

#include "csv/string_list.h"
#include "csv/totals.h"

enum { MAX_RECORD_BYTES = 64 << 20 };

typedef enum { TOTALS_REFUSE, TOTALS_DROP, TOTALS_KEEP } totals_rule;

typedef struct {
    char delimiter; /* 0 to find it */
    int64_t skip_lines;
    const char *encoding;
    string_list missing;
    totals_rule totals;
    bool trusts_header; /* even one that looks like a row */
    bool no_header;     /* the columns are then x0, x1, ... */
} csv_settings;

typedef struct {
    csv_kernel kernel;
    char delimiter;
    size_t width;      /* the columns, less unnamed and empty ones at the end */
    size_t widest;     /* the fields that a row may have, if those past `width` are blank */
    size_t *positions; /* of each requested column */
    int64_t header_line;
    csv_record header;
    size_t body_start; /* the offset of what follows the header */
    totals_survey totals;
} csv_layout;

/* Finds the delimiter, unless `settings` gives it, and the header: the first record of `head` that
 * holds every one of `names`, if that is no row of a table above it. `head` starts at `first_line`.
 * On failure `header_line` is the line at fault. Free the layout either way. */
catenc_status csv_layout_find(csv_layout *layout, catenc_text head, int64_t first_line,
                              const csv_settings *settings, const string_list *names,
                              catenc_error *error);
void csv_layout_free(csv_layout *layout);

/* Extends the request with the header's other columns, so that a pass can read them too. Those with
 * no name, or a repeated one, are left out. `storage`, which starts empty, then holds the names. */
catenc_status csv_request_others(csv_layout *layout, string_list *names, byte_buffer *storage,
                                 catenc_error *error);

/* Whether a record, whose csv_filled_width is `filled`, has the fields of a row. */
static inline bool csv_row_fits(const csv_layout *layout, const csv_record *record, size_t filled) {
    return record->width >= layout->width && record->width <= layout->widest &&
           filled <= layout->width;
}

/* False for a byte that quoting, line ends, numbers or words need. */
bool csv_can_delimit(char byte);

/* The failures that a header shares with a row. */
catenc_status csv_fail_too_wide(catenc_error *error);
catenc_status csv_fail_too_long(bool in_quotes, catenc_error *error);
catenc_status csv_fail_unclosed(catenc_error *error);
catenc_status csv_fail_encoding(char byte, catenc_error *error);

#endif
