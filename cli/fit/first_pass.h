/* A fit's first pass, from which the core chooses the features of --auto, or the edges of bins.
 *
 * It leaves the source open and rewound, so that a pipe serves the later passes too. */
#ifndef CATENC_CLI_FIT_FIRST_PASS_H
#define CATENC_CLI_FIT_FIRST_PASS_H

#include "program/flags.h"
#include "table/source.h"

/* Starts as {0}. */
typedef struct {
    catenc_table *choices;
    catenc_table *reasons; /* their columns for people */
    catenc_table *uses;    /* for bins, in place of reasons */
    string_list names;     /* the reader's request */
    byte_buffer named;
    byte_buffer others;
} auto_choice;

/* Opens the reader, appends the features, warns, and leaves the reader at the first row. */
catenc_status auto_choose(auto_choice *choice, const arguments *given, const char *options,
                          table_source *source, byte_buffer *features, catenc_error *error);
/* The same for features that hold a count of bins, which it rewrites. For others it does nothing.
 */
catenc_status auto_choose_edges(auto_choice *choice, const arguments *given, const char *options,
                                table_source *source, byte_buffer *features, catenc_error *error);
/* Appends the reasons. */
void auto_describe(const auto_choice *choice, byte_buffer *text);
void auto_choice_free(auto_choice *choice);

#endif
