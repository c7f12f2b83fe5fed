/* The notes under a table: a run of lines, up to its end, that are not rows.
 *
 * They are only found here. Whether to skip or refuse them is for chunk.c. */
#ifndef CATENC_CLI_CSV_NOTES_H
#define CATENC_CLI_CSV_NOTES_H

#include "csv/layout.h"

/* Notes start within so many bytes of the end. The reader keeps those bytes, and the row above
 * them, for the last chunk. */
enum { NOTES_REACH = 32 * 1024 };

typedef struct {
    size_t first;     /* the record that opens them, or the number of records if there are none */
    bool may_be_rows; /* they have a field for each column, and do not say that they are notes */
} csv_notes;

csv_notes csv_find_notes(const csv_layout *layout, catenc_text text, const csv_marks *marks);

/* The length of text without the blanks, delimiters and line ends at its end. */
size_t csv_filled_length(catenc_text text, char delimiter);

#endif
