/* The dates under a function such as hour, rewritten as a table streams by.
 *
 * Most files need no first pass: the rows so far show the order of day and month. Only where they
 * do not is the whole file read ahead, by a source of its own. A pipe then needs --time-format. */
#ifndef CATENC_CLI_COLUMNS_KEY_DATES_H
#define CATENC_CLI_COLUMNS_KEY_DATES_H

#include "columns/date_survey.h"
#include "table/pipeline.h"

typedef struct {
    const char *name;
    const char *path; /* NULL for a pipe */
    const arguments *given;
    date_survey survey;
    bool has_seen_all;
} key_dates;

key_dates key_dates_of(const char *name, const table_source *source);

/* Rewrites a column as ISO 8601, keeping new text in `room`. The first pass must go in order. */
catenc_status key_dates_rewrite(key_dates *dates, const row_block *block, size_t place,
                                bool first_pass, byte_buffer *room, catenc_error *error);

#endif
