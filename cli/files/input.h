/* The bytes of an input file or pipe, as they are stored, once or twice over.
 *
 * A pipe that is to be read twice is copied, as it is read, to a file with no name. */
#ifndef CATENC_CLI_FILES_INPUT_H
#define CATENC_CLI_FILES_INPUT_H

#include <stdbool.h>
#include <sys/stat.h>

#include "base/buffer.h"

enum { FILE_PEEK_BYTES = 16 };

typedef struct {
    const char *name; /* for messages */
    int descriptor;
    int spool; /* a copy of what a pipe has given, or -1 */
    struct stat at_open;
    off_t origin;
    int64_t position;
    int64_t size; /* 0 while unknown */
    char peeked[FILE_PEEK_BYTES];
    size_t peeked_length;
} input_file;

/* "-" is standard input. Only a file opened `twice` can be rewound. Close it even on failure. */
catenc_status input_file_open(input_file *file, const char *path, bool twice, catenc_error *error);
void input_file_close(input_file *file);

/* Gives fewer bytes than `room` only at the end. */
catenc_status input_file_read(input_file *file, char *data, size_t room, size_t *length,
                              catenc_error *error);
catenc_status input_file_rewind(input_file *file, catenc_error *error);
bool input_file_changed(const input_file *file);

/* Appends all that is left. */
catenc_status input_file_read_rest(input_file *file, byte_buffer *contents, catenc_error *error);

/* A file with no name in $TMPDIR, or -1. */
int open_scratch_file(void);

#endif
