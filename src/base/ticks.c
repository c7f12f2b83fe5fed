#include "base/ticks.h"

#include "base/memory.h"
#include "base/number.h"

enum { TICK_DIGITS = 18, WHOLE_DIGITS = 20 };

typedef struct {
    const char *at;
    const char *end;
} cursor;

static bool at_digit(const cursor *text) {
    return text->at < text->end && *text->at >= '0' && *text->at <= '9';
}

static bool take(cursor *text, char mark) {
    bool found = text->at < text->end && *text->at == mark;
    text->at += found;
    return found;
}

static size_t skip_digits(cursor *text) {
    const char *start = text->at;
    while (at_digit(text))
        text->at++;
    return (size_t)(text->at - start);
}

/* The digits in the text, of which the first `places` lie at or above the last tick. */
static bool scale_digits(cursor digits, int64_t places, int128 *ticks) {
    int used = 0;
    *ticks = 0;
    for (; places > 0 && (digits.at < digits.end || used > 0); places--) {
        take(&digits, '.');
        int digit = at_digit(&digits) ? *digits.at++ - '0' : 0;
        used += used > 0 || digit > 0;
        if (used > WHOLE_DIGITS + TICK_DIGITS)
            return false;
        *ticks = *ticks * 10 + digit;
    }
    return true;
}

bool ce_parse_ticks(const char *text, size_t length, int128 *ticks) {
    cursor rest = {text, text + length};
    bool is_negative = take(&rest, '-');
    if (!is_negative)
        take(&rest, '+');
    cursor digits = rest;
    size_t whole = skip_digits(&rest);
    size_t fraction = take(&rest, '.') ? skip_digits(&rest) : 0;
    digits.end = rest.at;
    int64_t exponent = 0;
    if (take(&rest, 'e') || take(&rest, 'E')) {
        if (!ce_parse_integer(rest.at, (size_t)(rest.end - rest.at), &exponent) ||
            exponent < -9999 || exponent > 9999)
            return false;
        rest.at = rest.end;
    }
    if (whole + fraction == 0 || rest.at != rest.end ||
        !scale_digits(digits, (int64_t)whole + exponent + TICK_DIGITS, ticks))
        return false;
    *ticks = is_negative ? -*ticks : *ticks;
    return true;
}

/* Exactly `width` digits, whose value is at most `most`; else -1. */
ALWAYS_INLINE int take_field(cursor *text, int width, int most) {
    if (text->end - text->at < width)
        return -1;
    int value = 0;
    bool are_digits = true;
    for (int i = 0; i < width; i++) {
        const unsigned char digit = (unsigned char)(*text->at++ - '0');
        are_digits &= digit <= 9;
        value = 10 * value + digit;
    }
    return are_digits && value <= most ? value : -1;
}

ALWAYS_INLINE bool take_clock(cursor *text, int *clock, int64_t *fraction) {
    int hours = take_field(text, 2, 24);
    int minutes = take(text, ':') || at_digit(text) ? take_field(text, 2, 59) : 0;
    int seconds = take(text, ':') || at_digit(text) ? take_field(text, 2, 60) : -2;
    if (seconds >= 0 && (take(text, '.') || take(text, ','))) {
        if (!at_digit(text))
            return false;
        for (int64_t place = TICKS_PER_UNIT / 10; at_digit(text); place /= 10)
            *fraction += place * (*text->at++ - '0');
    }
    *clock = 3600 * hours + 60 * minutes + (seconds > 0 ? seconds : 0);
    return hours >= 0 && minutes >= 0 && seconds != -1 &&
           (hours < 24 || (*clock == 86400 && *fraction == 0));
}

ALWAYS_INLINE bool take_offset(cursor *text, int *seconds) {
    take(text, ' ');
    if (text->end - text->at >= 3 &&
        (memcmp(text->at, "UTC", 3) == 0 || memcmp(text->at, "GMT", 3) == 0))
        text->at += 3;
    if (text->at == text->end || take(text, 'Z') || take(text, 'z'))
        return true;
    int sign = take(text, '+') ? 1 : take(text, '-') ? -1 : 0;
    int hours = take_field(text, 2, 23);
    int minutes = take(text, ':') || at_digit(text) ? take_field(text, 2, 59) : 0;
    *seconds = sign * (3600 * hours + 60 * minutes);
    return sign != 0 && hours >= 0 && minutes >= 0;
}

/* Inlined, so that a caller that drops the fraction does not work it out. */
ALWAYS_INLINE bool parse_instant(const char *text, size_t length, int64_t *seconds,
                                 int64_t *fraction) {
    cursor rest = {text, text + length};
    int year = take_field(&rest, 4, 9999);
    bool is_extended = take(&rest, '-');
    int month = take_field(&rest, 2, 12);
    int day = take(&rest, '-') == is_extended ? take_field(&rest, 2, 31) : -1;
    int64_t days;
    if (year < 0 || !ce_days_of_date(year, month, day, &days))
        return false;
    int clock = 0;
    int offset = 0;
    /* Eight digits alone are a number. */
    if ((rest.at < rest.end || !is_extended) &&
        !((take(&rest, 'T') || take(&rest, 't') || take(&rest, ' ')) &&
          take_clock(&rest, &clock, fraction) && take_offset(&rest, &offset)))
        return false;
    *seconds = 86400 * days - offset + clock;
    return rest.at == rest.end;
}

bool ce_parse_instant(const char *text, size_t length, int128 *ticks) {
    int64_t seconds;
    int64_t fraction = 0;
    if (!parse_instant(text, length, &seconds, &fraction))
        return false;
    *ticks = (int128)seconds * TICKS_PER_UNIT + fraction;
    return true;
}

bool ce_parse_seconds(const char *text, size_t length, int64_t *seconds) {
    int64_t fraction = 0;
    return parse_instant(text, length, seconds, &fraction);
}

size_t ce_format_ticks(int128 ticks, char *text) {
    char reversed[INSTANT_TEXT];
    size_t count = 0;
    uint128 size = ticks < 0 ? -(uint128)ticks : (uint128)ticks;
    for (int place = -TICK_DIGITS; size > 0 || place <= 0; place++, size /= 10) {
        if (place == 0 && count > 0)
            reversed[count++] = '.';
        if (place >= 0 || count > 0 || size % 10 != 0)
            reversed[count++] = (char)('0' + size % 10);
    }
    size_t length = 0;
    if (ticks < 0)
        text[length++] = '-';
    while (count > 0)
        text[length++] = reversed[--count];
    text[length] = '\0';
    return length;
}
