#include "parquet/text_builder.h"

#include <string.h>

#include "base/memory.h"

catenc_status text_builder_start(text_builder *texts, size_t rows, catenc_error *error) {
    RESERVE(texts->offsets, rows + 1, error);
    RESERVE(texts->validity, rows / 8 + 1, error);
    memset(texts->validity, 0, rows / 8 + 1);
    texts->bytes.length = texts->count = 0;
    return CATENC_OK;
}

void text_builder_add(text_builder *texts, catenc_text value) {
    if (value.length > 0) {
        ce_buffer_append(&texts->bytes, value.data, value.length);
        texts->validity[texts->count / 8] |= (uint8_t)(1U << texts->count % 8);
    }
    texts->offsets[++texts->count] = (int32_t)texts->bytes.length;
}

catenc_status text_builder_finish(const text_builder *texts, made_column *column,
                                  catenc_error *error) {
    column->values = texts->bytes.data;
    column->offsets = texts->offsets;
    column->validity = texts->validity;
    return texts->bytes.failed || texts->bytes.length > INT32_MAX ? FAIL_MEMORY(error) : CATENC_OK;
}

void text_builder_free(text_builder *texts) {
    ce_release(texts->bytes.data);
    ce_release(texts->offsets);
    ce_release(texts->validity);
}
