/* Growing bytes. A failure to grow is remembered, so a writer checks once, at the end.
 *
 * Whatever adds bytes puts a terminator after them. A caller may lower `length` to take bytes
 * back, which moves no terminator. */
#ifndef CATENC_BASE_BUFFER_H
#define CATENC_BASE_BUFFER_H

#include <stdarg.h>
#include <stdbool.h>

#include "catenc/catenc.h"

/* Starts as {0}. Release `data` with ce_release. */
typedef struct {
    char *data;
    size_t length;
    bool failed;
} byte_buffer;

/* Adds `length` bytes for the caller to fill, or returns NULL. */
char *ce_buffer_extend(byte_buffer *buffer, size_t length);
void ce_buffer_append(byte_buffer *buffer, const void *data, size_t length);
void ce_buffer_append_string(byte_buffer *buffer, const char *string);
void ce_buffer_print(byte_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void ce_buffer_vprint(byte_buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Hands over the bytes as a terminated string, and empties the buffer. */
catenc_status ce_buffer_finish(byte_buffer *buffer, char **string, catenc_error *error);

#endif
