#include "support/check.h"

catenc_error last_error;

void check_status(catenc_status actual, catenc_status expected, const char *part, const char *file,
                  int line) {
    if (actual != expected) {
        print_error("status %d, not %d: %s\n", actual, expected, actual ? last_error.message : "");
        _fail(file, line);
    }
    if (expected != CATENC_OK) {
        assert_true(last_error.message[0] != '\0');
        check_contains(last_error.message, part, file, line);
    }
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!text || !strstr(text, part)) {
        print_error("expected <%s> in <%s>\n", part, text ? text : "no text");
        _fail(file, line);
    }
}

bool is_near(double actual, double expected, double tolerance) {
    if (isnan(expected))
        return isnan(actual);
    return fabs(actual - expected) <= tolerance * fmax(1, fabs(expected));
}

void check_near(double actual, double expected, const char *file, int line) {
    check_values(&actual, &expected, 1, file, line);
}

void check_values(const double *actual, const double *expected, size_t count, const char *file,
                  int line) {
    for (size_t i = 0; i < count; i++) {
        if (!is_near(actual[i], expected[i], 1e-13)) {
            print_error("value %zu is %.17g, not %.17g\n", i, actual[i], expected[i]);
            _fail(file, line);
        }
    }
}

void *allocate(size_t count, size_t size) {
    void *block = calloc(count ? count : 1, size);
    if (!block)
        abort();
    return block;
}

static size_t column_index(const catenc_table *table, size_t row, const char *name) {
    assert_true(row < catenc_table_rows(table));
    for (size_t column = 0; column < catenc_table_columns(table); column++)
        if (strcmp(catenc_table_name(table, column), name) == 0)
            return column;
    fail_msg("the table has no column %s", name);
    return 0;
}

double number_at(const catenc_table *table, size_t row, const char *column) {
    return catenc_table_number(table, row, column_index(table, row, column));
}

const char *text_at(const catenc_table *table, size_t row, const char *column) {
    return catenc_table_text(table, row, column_index(table, row, column)).data;
}
