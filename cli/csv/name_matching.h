/* Matching requested columns to a header's names, whatever their letter case and stray spaces.
 *
 * The closest match wins, and two that are as close are an error. */
#ifndef CATENC_CLI_CSV_NAME_MATCHING_H
#define CATENC_CLI_CSV_NAME_MATCHING_H

#include "csv/field.h"
#include "csv/string_list.h"

typedef struct {
    const char *name;
    char *folded;
    size_t index; /* in the request */
    int likeness; /* to the closest field of the record last matched, 0 for none */
    size_t position;
    size_t rival; /* another field that is just as close, or `position` */
} wanted_name;

typedef struct {
    wanted_name *wanted; /* sorted by `folded` */
    size_t count;
    byte_buffer value;
    byte_buffer folded;
    bool is_header_certain; /* so that no flag could find another */
} name_matcher;

/* Free the matcher even on failure. */
catenc_status name_matcher_init(name_matcher *matcher, const string_list *names,
                                catenc_error *error);
void name_matcher_free(name_matcher *matcher);

/* How many of the names the record holds. */
size_t name_matcher_count(name_matcher *matcher, const csv_record *record);

/* Gives each name its column of `header`, or fails on one that is absent or there twice. */
catenc_status name_matcher_place(name_matcher *matcher, const csv_record *header, size_t *positions,
                                 catenc_error *error);

/* A header field's name, terminated, in `room`. Empty when memory has run out. */
catenc_text csv_column_name(const csv_record *header, size_t column, byte_buffer *room);

/* For qsort and bsearch over strings. */
int compare_strings(const void *a, const void *b);

#endif
