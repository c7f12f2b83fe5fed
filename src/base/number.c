#include "base/number.h"

#include <math.h>
#include <string.h>

#include "base/charconv.h"

size_t ce_format_unsigned(uint64_t value, char *text) {
    size_t length = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        length++;
    text[length] = '\0';
    for (size_t i = length; i-- > 0; value /= 10)
        text[i] = (char)('0' + value % 10);
    return length;
}

size_t ce_format_integer(int64_t value, char *text) {
    if (value >= 0)
        return ce_format_unsigned((uint64_t)value, text);
    text[0] = '-';
    return 1 + ce_format_unsigned(0 - (uint64_t)value, text + 1);
}

size_t ce_format_double(double value, char *text) {
    double size = fabs(value);
    if (size < 1e16 && value == (double)(int64_t)value)
        return ce_format_integer((int64_t)value, text);
    size_t length =
        size >= 1e-4 && size < 1e16
            ? ce_double_to_fixed(value, text, NUMBER_TEXT - 1)
            : ce_double_to_scientific(isnan(value) ? size : value, -1, text, NUMBER_TEXT - 1);
    text[length] = '\0';
    return length;
}

size_t ce_format_float(float value, char *text) {
    /* The double nearest to a float's shortest digits has those same shortest digits. */
    double widened = value;
    ce_double_from_text(text, ce_float_to_scientific(value, text, NUMBER_TEXT), &widened);
    return ce_format_double(widened, text);
}

double ce_round_digits(double value, int digits) {
    char text[NUMBER_TEXT];
    ce_double_from_text(text, ce_double_to_scientific(value, digits - 1, text, sizeof text),
                        &value);
    return value;
}

bool ce_parse_double(const char *text, size_t length, double *value) {
    if (length == 1 && text[0] >= '0' && text[0] <= '9') {
        *value = text[0] - '0';
        return true;
    }
    size_t plus = length > 1 && text[0] == '+' && text[1] != '-';
    return length > 0 && ce_double_from_text(text + plus, length - plus, value);
}

bool ce_parse_integer(const char *text, size_t length, int64_t *value) {
    bool negative = length > 0 && text[0] == '-';
    size_t first = negative || (length > 0 && text[0] == '+');
    int64_t total = 0; /* kept negative, since INT64_MIN has no positive twin */
    for (size_t i = first; i < length; i++) {
        if (text[i] < '0' || text[i] > '9' || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_sub_overflow(total, text[i] - '0', &total))
            return false;
    }
    if (first == length || (!negative && total == INT64_MIN))
        return false;
    *value = negative ? total : -total;
    return true;
}

number_text ce_number(double value) {
    number_text result;
    ce_format_double(value, result.text);
    return result;
}
