/* An output that is whole or absent. A file is written beside its target and then renamed; a
 * failure or a signal removes it. Pipes and devices are written directly. */
#ifndef CATENC_CLI_OUTPUT_H
#define CATENC_CLI_OUTPUT_H

#include <stdbool.h>
#include <sys/types.h>

#include "catenc/catenc.h"

/* Starts as {0}. */
typedef struct {
    const char *name; /* for messages; NULL until it is open */
    int descriptor;
    char *target;    /* the path, past any symbolic links */
    char *temporary; /* NULL for a pipe or a device */
    bool is_new;     /* a temporary file that will replace none */
    off_t size;
} output_file;

/* Call once, before any output is opened. */
void output_handle_signals(void);

/* "-" is standard output. Close the output even on failure. */
catenc_status output_open(output_file *output, const char *path, catenc_error *error);
catenc_status output_write(output_file *output, const void *data, size_t length,
                           catenc_error *error);
/* Waits until a file's bytes are on the disk. */
catenc_status output_sync(output_file *output, catenc_error *error);
/* Puts the open ones among `outputs` in place, together. No other thread may be running. */
catenc_status output_commit(output_file *const *outputs, size_t count, catenc_error *error);
/* Discards what was not committed. */
void output_close(output_file *output);

bool is_closed_pipe(catenc_status status, const catenc_error *error);
/* Whether two paths, of which neither need exist, name one regular file. */
bool is_same_file(const char *a, const char *b);

/* False, with errno set, on failure. */
bool write_fully(int descriptor, const void *data, size_t length);
/* After a failed read or write: whether to try again. Waits for a descriptor that does not block.
 */
bool wait_to_retry(int descriptor, bool writing);

#endif
