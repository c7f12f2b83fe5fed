/* Which of a run's tables are Parquet. That is settled before anything is read, since the run may
 * have to start again under Python, and a pipe cannot be read twice. */
#ifndef CATENC_CLI_TABLE_FORMATS_H
#define CATENC_CLI_TABLE_FORMATS_H

#include "program/flags.h"

/* An output is Parquet if its name ends in .parquet, in any letter case. */
bool is_parquet_output(const char *path);
/* So is an input, and also a folder, or a file that opens with Parquet's mark. */
bool is_parquet_input(const char *path);

/* Fails on a flag that only CSV could obey, if no table is CSV, on an output that would become a
 * part of an input, and on a CSV output that its reader would take for Parquet. */
catenc_status formats_check(const command *chosen, const arguments *given, bool *has_parquet,
                            catenc_error *error);

#endif
