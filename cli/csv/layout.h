/* What the user says about a CSV file, and what its opening lines then tell. */
#ifndef CATENC_CLI_CSV_LAYOUT_H
#define CATENC_CLI_CSV_LAYOUT_H

#include "csv/field.h"

enum { MAX_RECORD_BYTES = 64 << 20 };

/* Borrowed strings. Starts as {0}; release `items` with ce_release. */
typedef struct {
    const char **items;
    size_t count;
} string_list;

typedef enum { TOTALS_REFUSE, TOTALS_DROP, TOTALS_KEEP } totals_rule;

typedef struct {
    char delimiter; /* 0 to find it */
    int64_t skip_lines;
    const char *encoding;
    string_list missing;
    totals_rule totals;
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
} csv_layout;

/* Finds the delimiter and the header: the first record of `head` that holds every one of `names`.
 * `head` starts at `first_line`. On failure `header_line` is the line at fault. Free the layout
 * either way. */
catenc_status csv_layout_find(csv_layout *layout, catenc_text head, int64_t first_line,
                              char delimiter, const string_list *names, catenc_error *error);
void csv_layout_free(csv_layout *layout);

/* False for a byte that quoting, line ends, numbers or words need. */
bool csv_can_delimit(char byte);

/* The failures that a header shares with a row. */
catenc_status csv_fail_too_wide(catenc_error *error);
catenc_status csv_fail_too_long(bool in_quotes, catenc_error *error);
catenc_status csv_fail_unclosed(catenc_error *error);
catenc_status csv_fail_encoding(char byte, catenc_error *error);

#endif
