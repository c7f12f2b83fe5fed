/* The core's report tables as text: aligned for people, or as a table for programs.
 *
 * Text for people has its control characters escaped, and a CSV cell cannot run as a formula. */
#ifndef CATENC_CLI_TERMINAL_REPORTS_H
#define CATENC_CLI_TERMINAL_REPORTS_H

#include "base/buffer.h"
#include "files/output.h"
#include "program/flags.h"

/* Appends aligned columns, with fractions rounded. Columns with no values are left out, as is the
 * one named `hidden`, which may be NULL. */
void report_append_aligned(const catenc_table *table, const char *hidden, byte_buffer *text);

/* Appends `lead`, which starts a line, and then the words, on indented lines that fit a terminal.
 */
void report_append_wrapped(const char *lead, catenc_text words, byte_buffer *text);

/* Appends a model's facts and its features; `in_full` adds each feature's definition. */
catenc_status report_append_model(const catenc_model *model, bool in_full, byte_buffer *text,
                                  catenc_error *error);

catenc_status report_append_tally(const catenc_tally *tally, byte_buffer *text,
                                  catenc_error *error);

/* Writes Parquet, if the output is so named, or else CSV with every digit. */
catenc_status report_write_table(const catenc_table *table, char delimiter, const arguments *given,
                                 output_file *output, catenc_error *error);

#endif
