/* The text of an input: unpacked if it is compressed, and converted if it has an encoding.
 *
 * What comes out is meant as UTF-8, and the reader checks that it is. */
#ifndef CATENC_CLI_CSV_DECODING_H
#define CATENC_CLI_CSV_DECODING_H

#include <iconv.h>

#include "csv/unpack.h"

typedef struct {
    input_file file;
    unpacker *unpacker;
    const char *encoding; /* NULL until there is a converter */
    iconv_t converter;
    byte_buffer unconverted;
    bool ended;
} csv_source;

/* `encoding` is NULL for UTF-8. Close the source even on failure. */
catenc_status csv_source_open(csv_source *source, const char *path, const char *encoding,
                              bool twice, catenc_error *error);
void csv_source_close(csv_source *source);

/* Appends the text of the next `bytes` of input, or sets `ended`. On failure `text` ends where
 * the fault lies. */
catenc_status csv_source_read(csv_source *source, size_t bytes, byte_buffer *text,
                              catenc_error *error);
catenc_status csv_source_rewind(csv_source *source, catenc_error *error);

#endif
