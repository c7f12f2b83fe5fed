/* A canonical key, in the form that is quickest to hash and compare.
 *
 * Each byte string has exactly one form: the digits of an int64 are held as that integer, other
 * text of up to 11 bytes is held inline, and longer text is borrowed. So an integer column and a
 * text column meet in one dictionary, and no integer is ever printed to be looked up. */
#ifndef CATENC_KEYS_KEY_H
#define CATENC_KEYS_KEY_H

#include <stdbool.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/number.h"

/* With the byte of its form and a 32-bit id, such a key just fills a dictionary's 16-byte slot. */
enum { INLINE_BYTES = 11 };

/* The top byte of `tail`. For inline text it is the length plus one, so no key's tail is zero. */
#define TAIL_INTEGER UINT32_C(0x10000000)
#define TAIL_MISSING UINT32_C(0x20000000)
#define TAIL_LONG UINT32_C(0x80000000)

typedef struct {
    union {
        uint64_t word;    /* the integer, or bytes 0 to 7 of inline text */
        const char *data; /* long text */
    };
    uint32_t tail;   /* bytes 8 to 10 of inline text, under the form */
    uint32_t length; /* of long text, else 0; any length past the limit is the limit plus one */
} key;

#define MISSING_KEY ((key){.tail = TAIL_MISSING})

static inline key integer_key(int64_t value) {
    return (key){.word = (uint64_t)value, .tail = TAIL_INTEGER};
}

static inline bool key_is_missing(key value) {
    return value.tail == TAIL_MISSING;
}

static inline bool key_is_long(key value) {
    return value.tail & TAIL_LONG;
}

ALWAYS_INLINE bool keys_are_equal(key one, key other) {
    if (key_is_long(one))
        return one.length == other.length && memcmp(one.data, other.data, one.length) == 0;
    return one.word == other.word && one.tail == other.tail;
}

/* These very bytes, with no rule applied: for tuples of ids, and text that is not an integer. */
key ce_key_of_bytes(const char *data, size_t length);

static inline key name_key(const char *name) {
    return ce_key_of_bytes(name, strlen(name));
}
static inline key boolean_key(bool value) {
    return value ? ce_key_of_bytes("true", 4) : ce_key_of_bytes("false", 5);
}
/* `words` ends with NULL, and has no integer. */
static inline bool key_is_among(key value, const char *const *words) {
    while (*words && !keys_are_equal(value, name_key(*words)))
        words++;
    return *words != NULL;
}

/* The key rule for text. `exact` leaves the text untouched. NULL data is missing. */
key ce_key_of_text(const char *data, size_t length, bool exact);

/* The key's bytes, in `buffer` unless it is long. NULL data for missing. */
catenc_text ce_key_text(key value, char buffer[NUMBER_TEXT]);

/* Whether the key spells a number, and if so the nearest double. */
bool ce_key_number(key value, double *number);

/* For messages. */
quoted ce_key_quote(key value);

/* Seeded, and the same on every machine and in every version: it decides folds and random order. */
uint64_t ce_key_frozen_hash(key value, uint64_t seed);

/* ---- The inlined path of ce_key_of_text, for loops over many keys ---- */

ALWAYS_INLINE key inline_key(uint64_t word, uint32_t rest, size_t length) {
    return (key){.word = word, .tail = rest | (uint32_t)(length + 1) << 24};
}

/* What a key becomes when a history forgets it. No row is spelt so, since a bit lies past its text.
 * A file holds it as the text 0, which for any other key is an integer. */
#define FORGOTTEN_KEY inline_key('0' | 1 << 8, 0, 1)

static inline bool key_is_forgotten(key value) {
    return value.tail == FORGOTTEN_KEY.tail && value.word == FORGOTTEN_KEY.word;
}

/* Packs 1 to INLINE_BYTES bytes with overlapping loads, so as never to read past them. */
ALWAYS_INLINE key pack_short_text(const char *data, size_t length) {
    if (length >= 8)
        return inline_key(load64(data),
                          (uint32_t)((uint64_t)load32(data + length - 4) >> 8 * (12 - length)),
                          length);
    if (length >= 4)
        return inline_key(load32(data) | (uint64_t)load32(data + length - 4) << 8 * (length - 4), 0,
                          length);
    const unsigned char *bytes = (const unsigned char *)data;
    return inline_key(bytes[0] | (uint64_t)bytes[length / 2] << 8 * (length / 2) |
                          (uint64_t)bytes[length - 1] << 8 * (length - 1),
                      0, length);
}

/* Digits, the point, the minus sign and padding are below 0x40, as are only a few others. */
ALWAYS_INLINE bool is_number_like(uint64_t word) {
    return (word & UINT64_C(0xC0C0C0C0C0C0C0C0)) == 0;
}

/* Whether the key rule may change non-empty text, given its first eight bytes padded with zeros.
 * No false negatives, and no branches: most text passes straight through. */
ALWAYS_INLINE bool may_need_rule(uint64_t word, unsigned char last) {
    bool padded = ((unsigned char)word <= ' ') | (last <= ' ');
    /* "True" and "TRUE", or "False" and "FALSE", once letter case is masked out. */
    uint64_t upper = word & UINT64_C(0xFFFFFFDFDFDFDFDF);
    return is_number_like(word) | padded | (upper == 0x45555254) |
           (upper == UINT64_C(0x45534C4146));
}

/* The value of up to eight digits, packed as by pack_short_text, if they are a canonical
 * integer.
 *
 * All the digits are handled at once, a byte each. The shift pads them with leading zeros. A
 * byte is a digit if neither it nor it plus 6 reaches 16. Three products then join neighbours
 * into twos, fours and one number, and no lane overflows, as 99 fits a byte and 9,999 two. */
ALWAYS_INLINE bool parse_short_integer(uint64_t word, size_t length, uint64_t *value) {
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t digits = (word ^ '0' * ones) << 8 * (8 - length);
    bool leading_zero = ((word & 0xFF) == '0') & (length > 1);
    if (((digits | (digits + 6 * ones)) & 0xF0 * ones) || leading_zero)
        return false;
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *value = (digits * 10000 + (digits >> 32)) & UINT32_MAX;
    return true;
}

/* Applies the rule to non-empty short text that is already packed. */
ALWAYS_INLINE key settle_short_text(key packed, const char *data, size_t length, bool exact) {
    if (__builtin_expect(!may_need_rule(packed.word, (unsigned char)data[length - 1]), 1))
        return packed;
    uint64_t value;
    if (length <= 8 && parse_short_integer(packed.word, length, &value))
        return integer_key((int64_t)value);
    return ce_key_of_text(data, length, exact);
}

/* As ce_key_of_text. A length of 0 wraps around, so empty text fails both tests and meets the
 * rule. */
ALWAYS_INLINE key text_key(const char *data, size_t length, bool exact) {
    if (data && length - 1 < INLINE_BYTES)
        return settle_short_text(pack_short_text(data, length), data, length, exact);
    if (data && length - 1 < UINT16_MAX &&
        !may_need_rule(load64(data), (unsigned char)data[length - 1]))
        return (key){.data = data, .tail = TAIL_LONG, .length = (uint32_t)length};
    return ce_key_of_text(data, length, exact);
}

#endif
