/* <charconv> for C. The rest of the library goes through number.h. */
#ifndef CATENC_BASE_CHARCONV_H
#define CATENC_BASE_CHARCONV_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A negative precision means the shortest digits. None of these writes a terminator. */
size_t ce_double_to_scientific(double value, int precision, char *text, size_t room);
size_t ce_float_to_scientific(float value, char *text, size_t room);
bool ce_double_from_text(const char *text, size_t length, double *value);

#ifdef __cplusplus
}
#endif

#endif
