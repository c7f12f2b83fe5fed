/* What the program tells people on standard error.
 *
 * Users' text is escaped on the way, so that no table can drive a terminal. */
#ifndef CATENC_CLI_TERMINAL_MESSAGES_H
#define CATENC_CLI_TERMINAL_MESSAGES_H

#include "table/source.h"

/* Prints "catenc: KIND: MESSAGE", safe for a terminal, with the core's options named as flags. */
void print_message(const char *kind, const char *message);
/* Prints each row of a CATENC_WARNINGS table. */
void print_warnings(const catenc_table *warnings);
catenc_status print_model_warnings(const catenc_model *model, catenc_error *error);

/* Appends "Read 20 rows from train.csv.", and what was skipped there. */
void describe_input(const table_source *source, byte_buffer *text);
/* Prints a summary that is already safe for a terminal, and releases it. */
void print_summary(byte_buffer *text);

#endif
