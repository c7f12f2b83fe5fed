#include "base/number.h"

#include <math.h>
#include <string.h>

#include "base/charconv.h"
#include "base/hash.h"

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

/* The digits of a number below 10^8, a byte for each, with the first in the lowest. All the lanes
 * of the word are divided at once, by products that are exact for values so small. */
static uint64_t eight_digits(uint64_t value) {
    /* 10486 / 2^20 is just over 1/100, and 103 / 2^10 just over 1/10. */
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    return tens | (twos - 10 * tens) << 8;
}

/* The shortest digits of a `size` of 1e-4 or more that is not whole, as a count of 10^-places.
 *
 * Every number within half a step of a double reads back as it. `places` makes that step 1 to 10
 * units long. So at most one multiple of ten is in reach, and it is the shortest; failing that, the
 * nearest unit is. In this range 128 bits hold all of it exactly, which spares the general method's
 * tables. The step below a power of two is shorter, but those here are exact in 13 digits. */
static uint64_t shortest_digits(double size, size_t *places) {
    static const uint64_t powers_of_five[] = {1,
                                              5,
                                              25,
                                              125,
                                              625,
                                              3125,
                                              15625,
                                              78125,
                                              390625,
                                              1953125,
                                              9765625,
                                              48828125,
                                              244140625,
                                              1220703125,
                                              6103515625,
                                              30517578125,
                                              152587890625,
                                              762939453125,
                                              3814697265625,
                                              19073486328125,
                                              95367431640625};
    const uint64_t leading_bit = UINT64_C(1) << 52;
    uint64_t bits = load64(&size);
    size_t halvings = 1075 - (bits >> 52); /* the step is 2^-halvings */
    *places = (halvings * 1233 >> 12) + 1; /* 1233 / 4096 is log10(2) */
    size_t shift = halvings - *places + 1;
    uint64_t half_step = powers_of_five[*places];
    uint128 exact = (uint128)(2 * (bits % leading_bit + leading_bit)) * half_step;
    /* Both ends of the reach are odd, so neither is a whole unit. */
    uint64_t tens = (uint64_t)((exact + half_step) >> shift) / 10 * 10;
    uint64_t is_odd = (uint64_t)(exact >> shift) & 1;
    uint64_t nearest = (uint64_t)((exact + (UINT64_C(1) << (shift - 1)) - 1 + is_odd) >> shift);
    return tens > (uint64_t)((exact - half_step) >> shift) ? tens : nearest;
}

static size_t format_fraction(double value, char *text) {
    enum { DIGITS = 24, BLOCK = 100000000 };
    size_t places;
    uint64_t units = shortest_digits(fabs(value), &places);
    /* A '0' in each byte, which turns digits into their characters. */
    const uint64_t zeros = UINT64_C(0x3030303030303030);
    const uint64_t words[] = {zeros | units / BLOCK / BLOCK << 56,
                              zeros | eight_digits(units / BLOCK % BLOCK),
                              zeros | eight_digits(units % BLOCK)};
    char digits[DIGITS];
    memcpy(digits, words, sizeof digits);
    size_t point = DIGITS - places;
    /* There are 16 or 17 digits, and a 0 stands before the point of a value below 1. */
    size_t first = DIGITS - 16 - (words[0] != zeros);
    first = first < point ? first : point - 1;
    size_t last = DIGITS;
    while (digits[last - 1] == '0')
        last--;
    char *end = text;
    *end = '-';
    end += value < 0;
    memcpy(end, digits + first, point - first);
    end += point - first;
    *end++ = '.';
    memcpy(end, digits + point, last - point);
    return (size_t)(end - text) + last - point;
}

size_t ce_format_double(double value, char *text) {
    double size = fabs(value);
    if (size < 1e16 && value == (double)(int64_t)value)
        return ce_format_integer((int64_t)value, text);
    size_t length =
        size >= 1e-4 && size < 1e16
            ? format_fraction(value, text)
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
