/* Reading gz, zst, xz, bz2 and zip files. A file that is cut, fails its checksum, or goes on
 * after its last member with anything but zeros, is an error. */
#ifndef CATENC_CLI_CSV_UNPACK_H
#define CATENC_CLI_CSV_UNPACK_H

#include "files/input.h"

typedef struct unpacker unpacker;

/* Leaves `*result` NULL if the file is not packed. Free it even on failure. */
catenc_status unpacker_open(input_file *file, unpacker **result, catenc_error *error);
void unpacker_free(unpacker *self);

/* Gives fewer bytes than `room` only at the end. */
catenc_status unpacker_read(unpacker *self, char *data, size_t room, size_t *length,
                            catenc_error *error);

#endif
