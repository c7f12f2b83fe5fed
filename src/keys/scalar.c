/* The key rule for values that are not text.
 *
 * Each value gets the key that its shortest text would, so a typed column meets a CSV file in
 * one dictionary. A long key is printed into the caller's buffer, and lasts only as long as
 * that. */
#include "keys/column.h"

#include <math.h>

#include "base/calendar.h"

static double half_to_double(uint16_t bits) {
    int exponent = bits >> 10 & 0x1F;
    int fraction = bits & 0x3FF;
    double size = exponent == 0x1F ? (fraction ? NAN : INFINITY)
                  : exponent == 0  ? ldexp(fraction, -24)
                                   : ldexp(fraction + 1024, exponent - 25);
    return bits & 0x8000 ? -size : size;
}

double ce_column_float(const column *source, size_t row) {
    const char *stored = source->values + (source->offset + row) * source->width;
    if (source->width == 2)
        return half_to_double((uint16_t)load_integer(stored, 2, false));
    if (source->width == 4) {
        float single;
        memcpy(&single, stored, sizeof single);
        return single;
    }
    double value;
    memcpy(&value, stored, sizeof value);
    return value;
}

/* A half float has 10 bits after its first, and its exponent stops at -14. */
static double round_to_half(double value) {
    int step = MAX(ilogb(value), -14) - 10;
    return ldexp(nearbyint(ldexp(value, -step)), step);
}

/* The number with the fewest digits that is nearer to this half float than to any other. */
static double shortest_half(double value) {
    int digits = 1;
    while (digits < 5 && round_to_half(ce_round_digits(value, digits)) != value)
        digits++;
    return ce_round_digits(value, digits);
}

static key unsigned_key(uint64_t value, char *printed) {
    return value <= INT64_MAX ? integer_key((int64_t)value)
                              : ce_key_of_bytes(printed, ce_format_unsigned(value, printed));
}

/* The range is tested first, since casting a float that does not fit is undefined. */
static key float_key(double value, size_t width, char *printed) {
    if (isnan(value))
        return MISSING_KEY;
    if (value >= -0x1p63 && value < 0x1p63 && value == (double)(int64_t)value)
        return integer_key((int64_t)value);
    if (value >= 0x1p63 && value < 0x1p64)
        return unsigned_key((uint64_t)value, printed);
    if (width == 2 && isfinite(value))
        value = shortest_half(value);
    return ce_key_of_text(printed,
                          width == 4 ? ce_format_float((float)value, printed)
                                     : ce_format_double(value, printed),
                          true);
}

/* 256 bits have up to 78 digits, which are written nine at a time. */
enum { DECIMAL_WORDS = 8, DECIMAL_DIGITS = 81 };

/* Writes the digits of a two's complement integer's size, last first, and returns their count. */
static int decimal_digits(const char *stored, size_t width, bool negative, char *digits) {
    uint32_t words[DECIMAL_WORDS];
    size_t used = width / 4;
    uint64_t carry = negative;
    for (size_t i = 0; i < used; i++, carry >>= 32) {
        carry += negative ? ~load32(stored + 4 * i) : load32(stored + 4 * i);
        words[i] = (uint32_t)carry;
    }
    int count = 0;
    for (;;) {
        while (used > 0 && words[used - 1] == 0)
            used--;
        if (used == 0)
            break;
        uint64_t rest = 0;
        for (size_t i = used; i-- > 0; rest %= 1000000000) {
            rest = rest << 32 | words[i];
            words[i] = (uint32_t)(rest / 1000000000);
        }
        for (int i = 0; i < 9; i++, rest /= 10)
            digits[count++] = (char)('0' + rest % 10);
    }
    while (count > 0 && digits[count - 1] == '0')
        count--;
    return count;
}

/* Trailing zeros go, so that the key does not depend on the column's scale. */
static key decimal_key(const column *source, size_t row, char *printed) {
    const char *stored = source->values + (source->offset + row) * source->width;
    bool negative = source->type == TYPE_DECIMAL && stored[source->width - 1] & 0x80;
    char digits[DECIMAL_DIGITS];
    int count = decimal_digits(stored, source->width, negative, digits);
    if (count == 0)
        return integer_key(0);
    int scale = (int)source->scale;
    int last = MIN(scale, 0);
    while (last < scale && digits[last] == '0')
        last++;
    size_t length = 0;
    if (negative)
        printed[length++] = '-';
    for (int place = MAX(count - 1, scale); place >= last; place--) {
        if (place == scale - 1)
            printed[length++] = '.';
        printed[length++] = (char)(place >= 0 && place < count ? digits[place] : '0');
    }
    return ce_key_of_text(printed, length, true);
}

/* The usual text of RFC 9562, in lower case. Arrow stores the bytes in the order they are read. */
static key uuid_key(const column *source, size_t row, char *printed) {
    const uint8_t *stored =
        (const uint8_t *)source->values + (source->offset + row) * source->width;
    size_t length = 0;
    for (size_t i = 0; i < source->width; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            printed[length++] = '-';
        printed[length++] = "0123456789abcdef"[stored[i] >> 4];
        printed[length++] = "0123456789abcdef"[stored[i] & 0xF];
    }
    return ce_key_of_bytes(printed, length);
}

key ce_scalar_key(const column *source, size_t row, char printed[CATENC_KEY_BUFFER]) {
    switch (source->type) {
    case TYPE_BOOLEAN:
        return boolean_key(bit_is_set((const uint8_t *)source->values, source->offset + row));
    case TYPE_SIGNED:
        return integer_key(column_integer(source, row));
    case TYPE_UNSIGNED:
        return unsigned_key((uint64_t)column_integer(source, row), printed);
    case TYPE_FLOAT:
        return float_key(ce_column_float(source, row), source->width, printed);
    case TYPE_DECIMAL:
    case TYPE_WIDE_UNSIGNED:
        return decimal_key(source, row, printed);
    case TYPE_UUID:
        return uuid_key(source, row, printed);
    case TYPE_INSTANT:
        return ce_key_of_bytes(
            printed,
            ce_format_instant((int128)column_integer(source, row) * source->scale, printed));
    default:
        return MISSING_KEY;
    }
}

double ce_exact_float_limit(const column *source) {
    const column *values = column_values(source);
    return values->type != TYPE_FLOAT || values->width == 2 ? INFINITY
           : values->width == 4                             ? 0x1p24
                                                            : 0x1p53;
}

static bool is_rounded(double value, double limit) {
    return (fabs(value) >= limit) & (fabs(value) < INFINITY);
}

/* Looks at the stored values alone, those under nulls too, which is many times quicker. */
static bool may_be_rounded(const column *chunk, double limit) {
    const column values = *column_values(chunk);
    bool found = false;
    for (size_t row = 0; row < values.rows; row++)
        found |= is_rounded(ce_column_float(&values, row), limit);
    return found;
}

bool ce_column_has_rounded_ids(const column *source) {
    const double limit = ce_exact_float_limit(source);
    column_run run;
    for (size_t first = 0; limit < INFINITY && first < source->rows; first += run.count) {
        run = column_run_at(source, first, SIZE_MAX);
        if (column_values(run.chunk)->rows <= run.count && !may_be_rounded(run.chunk, limit))
            continue;
        for (size_t i = 0; i < run.count; i++) {
            size_t row = i;
            const column *values = column_resolve(run.chunk, &row);
            if (values && is_rounded(ce_column_float(values, row), limit))
                return true;
        }
    }
    return false;
}

catenc_status catenc_key_format(const char *format, const void *value,
                                char buffer[CATENC_KEY_BUFFER], catenc_text *result,
                                catenc_error *error) {
    column single = {.rows = 1, .values = value};
    ce_column_set_format(&single, format);
    if (single.type == TYPE_REFUSED || column_is_text(&single))
        return FAIL(error, CATENC_BAD_TYPE,
                    "the Arrow format %s is not a boolean, number, decimal, date or timestamp",
                    ce_quote_name(format).text);
    *result = ce_key_text(ce_scalar_key(&single, 0, buffer), buffer);
    return CATENC_OK;
}
