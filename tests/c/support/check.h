/* cmocka, and assertions on statuses, values and report tables. */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "catenc/catenc.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Calls under assert_ok and assert_fails describe their failure here. */
extern catenc_error last_error;

#define assert_ok(call) check_status(call, CATENC_OK, "", __FILE__, __LINE__)
#define assert_fails(call, status, part) check_status(call, status, part, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
#define assert_near(actual, expected) check_near(actual, expected, __FILE__, __LINE__)
/* The doubles at `actual` start with those listed. */
#define assert_values(actual, ...)                                                                 \
    check_values(actual, (const double[]){__VA_ARGS__}, COUNT(((const double[]){__VA_ARGS__})),    \
                 __FILE__, __LINE__)

void check_status(catenc_status actual, catenc_status expected, const char *part, const char *file,
                  int line);
void check_contains(const char *text, const char *part, const char *file, int line);
void check_near(double actual, double expected, const char *file, int line);
void check_values(const double *actual, const double *expected, size_t count, const char *file,
                  int line);

static inline bool same_bits(const void *left, const void *right, size_t doubles) {
    return memcmp(left, right, doubles * sizeof(double)) == 0;
}

/* Equal within `tolerance`, which is relative above 1. NaN is near NaN. */
bool is_near(double actual, double expected, double tolerance);
/* Zeroed room of exactly this size, to be freed with free. Never NULL. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* The cell of a table under a column's name. */
double number_at(const catenc_table *table, size_t row, const char *column);
const char *text_at(const catenc_table *table, size_t row, const char *column);

#endif
