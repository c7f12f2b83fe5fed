#include "csv/decoding.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"

catenc_status csv_source_open(csv_source *source, const char *path, const char *encoding,
                              bool twice, catenc_error *error) {
    *source = (csv_source){0};
    if (encoding) {
        source->converter = iconv_open("UTF-8", encoding);
        if ((intptr_t)source->converter == -1)
            return FAIL(error, CATENC_BAD_USAGE,
                        "--encoding %s is not known; try windows-1252 or utf-16, or see iconv -l",
                        ce_quote_name(encoding).text);
        source->encoding = encoding;
    }
    TRY(input_file_open(&source->file, path, twice, error));
    return unpacker_open(&source->file, &source->unpacker, error);
}

void csv_source_close(csv_source *source) {
    if (source->encoding)
        iconv_close(source->converter);
    unpacker_free(source->unpacker);
    input_file_close(&source->file);
    ce_release(source->unconverted.data);
    *source = (csv_source){0};
}

static catenc_status read_bytes(csv_source *source, size_t bytes, byte_buffer *buffer,
                                catenc_error *error) {
    char *room = ce_buffer_extend(buffer, bytes);
    if (!room)
        return FAIL_MEMORY(error);
    size_t length = 0;
    catenc_status status = source->unpacker
                               ? unpacker_read(source->unpacker, room, bytes, &length, error)
                               : input_file_read(&source->file, room, bytes, &length, error);
    buffer->length -= bytes - length;
    source->ended = length < bytes;
    return status;
}

/* Converts all of `unconverted` but a character that is cut short. */
static catenc_status convert(csv_source *source, byte_buffer *text, catenc_error *error) {
    char *input = source->unconverted.data;
    size_t left = source->unconverted.length;
    int cause = E2BIG;
    while (cause == E2BIG) {
        size_t room = 2 * left + 16;
        char *output = ce_buffer_extend(text, room);
        if (!output)
            return FAIL_MEMORY(error);
        cause = iconv(source->converter, &input, &left, &output, &room) == (size_t)-1 ? errno : 0;
        /* Some converters hold a letter back in case an accent follows. */
        if (cause == 0 && source->ended &&
            iconv(source->converter, NULL, NULL, &output, &room) == (size_t)-1)
            cause = errno;
        text->length -= room;
    }
    if (cause == EILSEQ || (cause != 0 && source->ended))
        return FAIL(error, CATENC_BAD_DATA,
                    "the bytes here are not text in %s; give the file's own --encoding",
                    ce_quote_name(source->encoding).text);
    memmove(source->unconverted.data, input, left);
    source->unconverted.length = left;
    return CATENC_OK;
}

catenc_status csv_source_read(csv_source *source, size_t bytes, byte_buffer *text,
                              catenc_error *error) {
    if (!source->encoding)
        return read_bytes(source, bytes, text, error);
    TRY(read_bytes(source, bytes, &source->unconverted, error));
    return convert(source, text, error);
}

catenc_status csv_source_rewind(csv_source *source, catenc_error *error) {
    unpacker_free(source->unpacker);
    source->unpacker = NULL;
    source->unconverted.length = 0;
    source->ended = false;
    if (source->encoding) {
        /* A new converter, as a reset one need not look for a byte-order mark again. */
        iconv_t converter = iconv_open("UTF-8", source->encoding);
        if ((intptr_t)converter == -1)
            return FAIL_MEMORY(error);
        iconv_close(source->converter);
        source->converter = converter;
    }
    TRY(input_file_rewind(&source->file, error));
    return unpacker_open(&source->file, &source->unpacker, error);
}
