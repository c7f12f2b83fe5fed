/* The whole program: it finds the command, parses its flags, runs it, and reports a failure.
 *
 * Call it once in a process, whose locale and signals it takes over. */
#ifndef CATENC_CLI_PROGRAM_DISPATCH_H
#define CATENC_CLI_PROGRAM_DISPATCH_H

#include "parquet/library.h"

/* Takes main's arguments, and returns its status. Where `parquet` is NULL, a run that needs it is
 * handed over to the Python package, which calls this again with one. */
int program_run(int count, char **words, const parquet_library *parquet);

#endif
