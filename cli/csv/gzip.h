/* Reading gzip with zlib. libarchive does not check a member's CRC or length, and so would pass a
 * damaged file as good. */
#ifndef CATENC_CLI_CSV_GZIP_H
#define CATENC_CLI_CSV_GZIP_H

#include "files/input.h"

typedef struct gzip_reader gzip_reader;

/* Free the reader even on failure. */
catenc_status gzip_open(input_file *file, gzip_reader **result, catenc_error *error);
void gzip_free(gzip_reader *self);

/* Reads every member in turn. Gives fewer bytes than `room` only at the end. */
catenc_status gzip_read(gzip_reader *self, char *data, unsigned room, size_t *length,
                        catenc_error *error);

#define FAIL_UNPACKING(error, cause)                                                               \
    FAIL(error, CATENC_BAD_FILE, "cannot unpack the file, which may be cut or damaged: %s", cause)
#define FAIL_TRAILING_BYTES(error)                                                                 \
    FAIL(error, CATENC_BAD_FILE,                                                                   \
         "other bytes follow the compressed data, so the file is damaged or rows were appended "   \
         "to it uncompressed; compress the whole table again")

#endif
