/* Builds Arrow arrays by hand, as awkward as the format allows: every buffer is unaligned and has
 * no padding, and null counts are unknown. They live until release_arrays. */
#ifndef TESTS_SUPPORT_ARROW_H
#define TESTS_SUPPORT_ARROW_H

#include "support/check.h"

typedef struct {
    struct ArrowSchema schema;
    struct ArrowArray array;
} arrow_column;

#define FIXED(format, type, ...)                                                                   \
    arrow_fixed(format, (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}),          \
                COUNT(((const type[]){__VA_ARGS__})))
/* NULL is a null. */
#define TEXTS(format, ...)                                                                         \
    arrow_texts(format, (const char *const[]){__VA_ARGS__},                                        \
                COUNT(((const char *const[]){__VA_ARGS__})))

arrow_column *arrow_fixed(const char *format, const void *data, size_t size, size_t rows);
/* For the formats u, U, z, Z, vu and vz. */
arrow_column *arrow_texts(const char *format, const char *const *texts, size_t rows);
/* Decimals of `width` bytes, from their unscaled values. */
arrow_column *arrow_decimals(const char *format, size_t width, const int64_t *values, size_t rows);
/* A record batch of two columns, named x and other. */
arrow_column *arrow_struct(arrow_column *x, arrow_column *other);

/* These change a column and return it. In `pattern`, the character _ marks a null row. */
arrow_column *with_nulls(arrow_column *column, const char *pattern);
arrow_column *with_dictionary(arrow_column *indices, arrow_column *values);
arrow_column *with_extension(arrow_column *column, const char *name);
arrow_column *sliced(arrow_column *column, int64_t offset, int64_t length);

/* A cmocka group teardown. */
int release_arrays(void **state);

#endif
