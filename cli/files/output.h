/* The outputs of a run: saved files that a signal removes, and that are put in place together.
 *
 * Models, tallies and states are always synced. To wait for a large table would nearly double a
 * run's time, so one is synced only if it could not be made again: when it replaces its own input,
 * or when a state moves on past its rows. */
#ifndef CATENC_CLI_FILES_OUTPUT_H
#define CATENC_CLI_FILES_OUTPUT_H

#include "base/save.h"

typedef staged_file output_file;

/* "-" is standard output. Close the output even on failure. */
catenc_status output_open(output_file *output, const char *path, catenc_error *error);
/* For tables and other text. */
catenc_status output_write(output_file *output, const void *data, size_t length,
                           catenc_error *error);
/* Syncs a table that will replace the file that it was made from. */
catenc_status output_sync_in_place(output_file *output, const struct stat *input,
                                   catenc_error *error);
/* Puts the open ones among `outputs` in place, in order. No other thread may be running. */
catenc_status output_commit(output_file *const *outputs, size_t count, catenc_error *error);
/* Discards what was not committed. */
void output_close(output_file *output);

/* Whether output_write found that the reader of standard output has seen enough, as head does. */
bool is_closed_pipe(catenc_status status, const catenc_error *error);

static inline bool is_same_node(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* "-" is standard input. */
bool stat_input(const char *path, struct stat *status);
/* Whether two paths, of which neither need exist, name one regular file or pipe. As the first, "-"
 * is standard output; as the second, it is standard input. */
bool is_same_file(const char *output, const char *other);

#endif
