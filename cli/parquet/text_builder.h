/* A column of text, built a value at a time for a Parquet writer.
 *
 * It has Arrow's layout. A failure to grow is remembered, and reported at the finish. */
#ifndef CATENC_CLI_PARQUET_TEXT_BUILDER_H
#define CATENC_CLI_PARQUET_TEXT_BUILDER_H

#include "parquet/library.h"

/* Starts as {0}, and can be reused. */
typedef struct {
    byte_buffer bytes;
    int32_t *offsets;
    uint8_t *validity;
    size_t count;
} text_builder;

/* Makes room for exactly `rows` values. */
catenc_status text_builder_start(text_builder *texts, size_t rows, catenc_error *error);
/* The empty text is a null, as an empty field is in CSV. */
void text_builder_add(text_builder *texts, catenc_text value);
/* Points `column` at the values, which last until the next start. */
catenc_status text_builder_finish(const text_builder *texts, made_column *column,
                                  catenc_error *error);
void text_builder_free(text_builder *texts);

#endif
