#include "base/buffer.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"

char *ce_buffer_extend(byte_buffer *buffer, size_t length) {
    if (buffer->failed || !ce_reserve((void *)&buffer->data, buffer->length + length + 1, 1)) {
        buffer->failed = true;
        return NULL;
    }
    char *room = buffer->data + buffer->length;
    buffer->length += length;
    room[length] = '\0';
    return room;
}

void ce_buffer_append(byte_buffer *buffer, const void *data, size_t length) {
    char *room = ce_buffer_extend(buffer, length);
    if (room && length > 0)
        memcpy(room, data, length);
}

void ce_buffer_append_string(byte_buffer *buffer, const char *string) {
    ce_buffer_append(buffer, string, strlen(string));
}

void ce_buffer_vprint(byte_buffer *buffer, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    char *room = ce_buffer_extend(buffer, length);
    if (room)
        vsnprintf(room, length + 1, format, again);
    va_end(again);
}

void ce_buffer_print(byte_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ce_buffer_vprint(buffer, format, arguments);
    va_end(arguments);
}

catenc_status ce_buffer_finish(byte_buffer *buffer, char **string, catenc_error *error) {
    bool whole = ce_buffer_extend(buffer, 0) != NULL;
    if (whole)
        *string = buffer->data;
    else
        ce_release(buffer->data);
    *buffer = (byte_buffer){0};
    return whole ? CATENC_OK : FAIL_MEMORY(error);
}
