/* The work that the program leaves to the Python package.
 *
 * The process is replaced and not forked, so the pipes, the signals and the exit status are the
 * run's own. No pipe may have been read yet. */
#ifndef CATENC_CLI_PROGRAM_HANDOVER_H
#define CATENC_CLI_PROGRAM_HANDOVER_H

#include "catenc/catenc.h"

/* Replaces this process with a Python that exits with main() of `module`. `words`, which end with
 * NULL, become sys.argv[1:]. Returns only on failure. If the package is absent, the message says
 * that `subject` needs it, and to install it with `extra`, which may be NULL.
 *
 * The Python is $CATENC_PYTHON, or else the one that the package was installed for, beside this
 * program or on the PATH, or else the PATH's python3. */
catenc_status hand_over(const char *module, char *const *words, const char *subject,
                        const char *extra, catenc_error *error);

#endif
