/* fit --auto: a first pass, from which the core chooses the features. */
#ifndef CATENC_CLI_AUTO_H
#define CATENC_CLI_AUTO_H

#include "csv/reader.h"
#include "options.h"

/* Starts as {0}. */
typedef struct {
    catenc_table *choices;
    catenc_table *reasons; /* their columns for people */
    string_list names;     /* the reader's request */
    byte_buffer named;
    byte_buffer others;
} auto_choice;

/* Opens the reader, appends the features, warns, and leaves the reader at the first row. */
catenc_status auto_choose(auto_choice *choice, const arguments *given, const char *options,
                          csv_reader *reader, byte_buffer *features, catenc_error *error);
/* Appends the reasons. */
void auto_describe(const auto_choice *choice, byte_buffer *text);
void auto_choice_free(auto_choice *choice);

#endif
