#include "keys/spelling.h"

#include <assert.h>
#include <math.h>

/* A whole key in one register, on any processor. */
typedef uint64_t key_bits __attribute__((vector_size(sizeof(key))));

/* By a text's length, up to FIRST_LONG: which of 16 bytes to keep, and the form to mark them with.
 * Long text is only marked, and filled in later. */
#define ONES(bytes) ((bytes) <= 0 ? 0 : UINT64_MAX >> ((bytes) >= 8 ? 0 : (64 - 8 * (bytes)) & 63))
#define SHORT(length)                                                                              \
    {                                                                                              \
        {ONES(length), ONES((length)-8)}, {                                                        \
            0, ((length) + 1) << 24                                                                \
        }                                                                                          \
    }
static const struct {
    key_bits keep;
    key_bits form;
} by_length[] = {SHORT(0),
                 SHORT(1),
                 SHORT(2),
                 SHORT(3),
                 SHORT(4),
                 SHORT(5),
                 SHORT(6),
                 SHORT(7),
                 SHORT(8),
                 SHORT(9),
                 SHORT(10),
                 SHORT(11),
                 {{0, 0}, {0, TAIL_LONG}}};

/* Returns the key's bits too, so that the caller can tell whether a block had a long one. */
ALWAYS_INLINE key_bits pack_text(const char *sixteen_bytes, size_t length, key *packed) {
    key_bits bits;
    memcpy(&bits, sixteen_bytes, sizeof bits);
    length = MIN(length, FIRST_LONG);
    bits = (bits & by_length[length].keep) | by_length[length].form;
    memcpy(packed, &bits, sizeof bits);
    return bits;
}

ALWAYS_INLINE key long_key(const char *data, size_t length) {
    return (key){
        .data = data, .tail = TAIL_LONG, .length = (uint32_t)MIN(length, MAX_KEY_BYTES + 1)};
}

/* For text that may end where its memory does. Three overlapping loads cover 4 to 11 bytes. */
ALWAYS_INLINE key careful_key(catenc_text text) {
    if (__builtin_expect(!text.data || text.length < 4, 0))
        return text.data ? ce_key_of_bytes(text.data, text.length) : MISSING_KEY;
    const size_t length = MIN(text.length, FIRST_LONG);
    const size_t second = MIN(length - 4, 4);
    const uint64_t word = load32(text.data) | (uint64_t)load32(text.data + second) << 8 * second;
    const uint64_t rest = (uint64_t)load32(text.data + length - 4) >> 8 * (8 + second - length);
    return (key){.word = word,
                 .tail =
                     (uint32_t)((rest & by_length[length].keep[1]) | by_length[length].form[1])};
}

ALWAYS_INLINE catenc_text offset_text(const char *offsets, size_t width, const char *text,
                                      size_t row) {
    const int64_t start = load_integer(offsets + row * width, width, true);
    return (catenc_text){text + start,
                         (size_t)(load_integer(offsets + (row + 1) * width, width, true) - start)};
}

/* Each reader returns whether any key may be long. */

ALWAYS_INLINE bool read_offsets(column_run run, size_t width, bool uses_avx2, key *keys) {
    const char *offsets = run_values(run);
    const char *text = run.chunk->text;
    /* Sixteen bytes are read from each row's start, so the chunk's last few rows go carefully. */
    const int64_t last_start = column_integer(run.chunk, run.chunk->rows) - (int64_t)sizeof(key);
    size_t roomy = run.count;
    while (roomy > 0 && load_integer(offsets + (roomy - 1) * width, width, true) > last_start)
        roomy--;
    bool may_be_long = roomy < run.count;
    size_t row = 0;
#ifdef __x86_64__
    /* The kernel reads only the low half of a wide offset's difference. */
    const int64_t bytes =
        load_integer(offsets + roomy * width, width, true) - load_integer(offsets, width, true);
    if (uses_avx2 && bytes <= INT32_MAX)
        may_be_long |= ce_read_offsets_avx2(offsets, width, text, row = roomy / 8 * 8, keys);
#endif
    (void)uses_avx2;
    key_bits forms = {0};
#pragma GCC unroll 4
    for (; row < roomy; row++) {
        const catenc_text own = offset_text(offsets, width, text, row);
        prefetch_past(own.data, STREAM_AHEAD);
        forms |= pack_text(own.data, own.length, &keys[row]);
    }
    for (; row < run.count; row++)
        keys[row] = careful_key(offset_text(offsets, width, text, row));
    return may_be_long || (forms[1] & TAIL_LONG);
}

static bool read_views(column_run run, bool uses_avx2, key *keys) {
    const char *views = run_values(run);
    bool may_be_long = false;
    size_t row = 0;
#ifdef __x86_64__
    if (uses_avx2)
        may_be_long = ce_read_views_avx2(views, row = run.count / 2 * 2, keys);
#endif
    (void)uses_avx2;
    key_bits forms = {0};
    for (; row < run.count; row++) {
        const char *view = views + row * VIEW_BYTES;
        const key_bits text = {load64(view + 4), load32(view + 12)};
        forms |= pack_text((const char *)&text, load32(view), &keys[row]);
    }
    return may_be_long || (forms[1] & TAIL_LONG);
}

static bool read_texts(column_run run, key *keys) {
    const catenc_text *texts = (const void *)run_values(run);
    const bool is_listed = run.chunk->type == TYPE_TEXTS;
    uint32_t forms = 0;
    for (size_t row = 0; row < run.count; row++) {
        const key packed =
            careful_key(is_listed ? texts[row] : ce_column_text(run.chunk, run.first + row));
        keys[row] = packed;
        forms |= packed.tail;
    }
    return forms & TAIL_LONG;
}

static bool read_tuples(column_run run, key_block *block) {
    const uint32_t *const *parts = (const void *)run.chunk->buffers;
    const size_t part_count = run.chunk->width;
    for (size_t row = 0; part_count == 2 && row < run.count; row++)
        block->keys[row] =
            inline_key(parts[0][run.first + row] | (uint64_t)parts[1][run.first + row] << 32, 0, 8);
    for (size_t row = 0; part_count != 2 && row < run.count; row++)
        block->keys[row] = ce_column_key(run.chunk, run.first + row, true, block->printed[row]);
    return part_count > 2;
}

ALWAYS_INLINE void read_words(column_run run, size_t width, bool is_signed, uint32_t form,
                              key *keys) {
    const char *values = run_values(run);
#pragma GCC unroll 8
    for (size_t row = 0; row < run.count; row++) {
        const int64_t value = load_integer(values + row * width, width, is_signed);
        const key_bits packed = {(uint64_t)value, !is_signed && value < 0 ? TAIL_BITS : form};
        memcpy(&keys[row], &packed, sizeof packed);
    }
}

/* Adding 1.5 * 2^52 rounds a number below 2^51 to a whole one, and leaves that in the low bits.
 * A cast would do the same, but is undefined for a float that is out of range. */
ALWAYS_INLINE void read_floats(column_run run, size_t width, bool uses_avx2, key *keys) {
    const double rounder = 0x1.8p52;
    const char *values = run_values(run);
    size_t row = 0;
#ifdef __x86_64__
    if (uses_avx2)
        ce_read_floats_avx2(values, width, row = run.count / 4 * 4, keys);
#endif
    (void)uses_avx2;
    for (; row < run.count; row++) {
        float single;
        double value;
        memcpy(width == 4 ? (void *)&single : &value, values + row * width, width);
        value = width == 4 ? single : value;
        const double shifted = value + rounder;
        const double rounded = shifted - rounder;
        const uint64_t bits = load64(&value);
        /* Without their signs, doubles order as their bits do: 1023 + 51 is the exponent of 2^51,
         * and only a NaN lies past that of infinity, 2047. */
        const uint64_t size = bits << 1;
        const uint64_t is_whole =
            -(uint64_t)((load64(&rounded) << 1 == size) & (size < (uint64_t)(1023 + 51) << 53));
        const uint64_t is_nan = -(uint64_t)(size > (uint64_t)2047 << 53);
        const uint64_t whole = load64(&shifted) - load64(&rounder);
        const key_bits packed = {(whole & is_whole) | (bits & ~(is_whole | is_nan)),
                                 TAIL_BITS ^ ((TAIL_BITS ^ TAIL_INTEGER) & is_whole) ^
                                     ((TAIL_BITS ^ TAIL_MISSING) & is_nan)};
        memcpy(&keys[row], &packed, sizeof packed);
    }
}

static void read_wide_decimals(column_run run, key *keys) {
    const size_t width = run.chunk->width;
    const char *stored = run_values(run);
    for (size_t row = 0; row < run.count; row++, stored += width) {
        const uint64_t sign = (uint64_t)((int64_t)load64(stored) >> 63);
        uint64_t excess = 0;
        for (size_t at = 8; at < width; at += 8)
            excess |= load64(stored + at) ^ sign;
        keys[row] = (key){.word = load64(stored), .tail = excess ? TAIL_UNREAD : TAIL_BITS};
    }
}

static void read_scalars(column_run run, bool uses_avx2, key *keys) {
    const column *chunk = run.chunk;
    const bool is_integer = !chunk->levels && column_is_integer(chunk);
    const uint32_t form = is_integer ? TAIL_INTEGER : TAIL_BITS;
    if (chunk->type == TYPE_FLOAT && chunk->width == 8) {
        read_floats(run, 8, uses_avx2, keys);
    } else if (chunk->type == TYPE_FLOAT && chunk->width == 4) {
        read_floats(run, 4, uses_avx2, keys);
    } else if (chunk->type == TYPE_BOOLEAN) {
        for (size_t row = 0; row < run.count; row++)
            keys[row] = (key){
                .word = bit_is_set((const uint8_t *)chunk->values, chunk->offset + run.first + row),
                .tail = TAIL_BITS};
    } else if (chunk->width > 8) {
        read_wide_decimals(run, keys);
    } else {
#define READ_WORDS(width, is_signed) read_words(run, width, is_signed, form, keys)
        FOR_INTEGER_TYPE(chunk, READ_WORDS);
#undef READ_WORDS
    }
    /* One index means different things under different levels. */
    for (size_t row = 0; chunk->levels && row < run.count; row++)
        keys[row].word = chunk->levels->start + MIN(keys[row].word, chunk->levels->rows);
}

/* Every row is written, and only a long one is kept, so that no branch depends on a key. Other
 * lists of rows are made in the same way. */
void ce_list_long_keys(const key *keys, size_t count, row_list *longs) {
    size_t listed = 0;
#pragma GCC unroll 4
    for (uint32_t row = 0; row < count; row++) {
        longs->rows[listed] = row;
        listed += key_is_long(keys[row]);
    }
    longs->count = listed;
}

/* The analyser cannot tell that a list is filled up to its count. */
// NOLINTBEGIN(clang-analyzer-core.uninitialized.*)
static void borrow_long_texts(column_run run, const row_list *longs, key *keys) {
    const column chunk = *run.chunk; /* a copy, which stores to `keys` cannot alias */
    const char *values = run_values(run);
#define BORROW(text_of_row)                                                                        \
    for (size_t i = 0, count = longs->count; i < count; i++) {                                     \
        const size_t row = longs->rows[i];                                                         \
        const catenc_text text = text_of_row;                                                      \
        keys[row] = long_key(text.data, text.length);                                              \
    }
    if (chunk.type == TYPE_OFFSET_TEXT && chunk.width == 4)
        BORROW(offset_text(values, 4, chunk.text, row))
    else if (chunk.type == TYPE_OFFSET_TEXT)
        BORROW(offset_text(values, 8, chunk.text, row))
    else if (chunk.type == TYPE_VIEW_TEXT)
        BORROW(view_text(&chunk, values + row * VIEW_BYTES))
    else if (chunk.type == TYPE_TEXTS)
        BORROW(((const catenc_text *)(const void *)values)[row])
    else if (chunk.type != TYPE_TUPLE)
        BORROW(ce_column_text(run.chunk, run.first + row))
#undef BORROW
}
// NOLINTEND(clang-analyzer-core.uninitialized.*)

void ce_read_spellings(column_run run, bool uses_avx2, key_block *block, row_list *longs) {
    assert(run.count <= KEY_BLOCK && !run.chunk->chunks);
    const column *chunk = run.chunk;
    key *keys = block->keys;
    bool may_be_long = false;
    if (chunk->type == TYPE_OFFSET_TEXT)
        may_be_long = chunk->width == 4 ? read_offsets(run, 4, uses_avx2, keys)
                                        : read_offsets(run, 8, uses_avx2, keys);
    else if (chunk->type == TYPE_VIEW_TEXT)
        may_be_long = read_views(run, uses_avx2, keys);
    else if (column_is_text(chunk))
        may_be_long = read_texts(run, keys);
    else if (chunk->type == TYPE_TUPLE)
        may_be_long = read_tuples(run, block);
    else if (chunk->type != TYPE_NULL)
        read_scalars(run, uses_avx2, keys);
    /* Before long text is followed: a null view may point anywhere. */
    FOR_EACH_NULL(run, row) {
        keys[row] = MISSING_KEY;
    }
    longs->count = 0;
    if (may_be_long) {
        ce_list_long_keys(keys, run.count, longs);
        borrow_long_texts(run, longs, keys);
    }
}

/* The first eight digits, and then up to three more, which are tested as in parse_short_integer. */
ALWAYS_INLINE void read_integer(key *spelt) {
    static const uint64_t scales[] = {1, 10, 100, 1000};
    const size_t length = (spelt->tail >> 24) - 1;
    uint64_t value;
    if (length - 1 >= INLINE_BYTES || !parse_short_integer(spelt->word, MIN(length, 8), &value))
        return;
    const size_t more = length - MIN(length, 8);
    const uint32_t digits = (spelt->tail ^ 0x303030) << 8 * (3 - more) & 0xFFFFFF;
    if ((digits | (digits + 0x060606)) & 0xF0F0F0)
        return;
    const uint32_t rest = (digits & 0xFF) * 100 + (digits >> 8 & 0xFF) * 10 + (digits >> 16);
    *spelt = integer_key((int64_t)(value * scales[more] + rest));
}

void ce_read_digits(key *keys, size_t count, bool uses_avx2) {
    size_t row = 0;
#ifdef __x86_64__
    if (uses_avx2)
        ce_read_digits_avx2(keys, row = count / 4 * 4);
#endif
    (void)uses_avx2;
    for (; row < count; row++)
        if (is_number_like(keys[row].word))
            read_integer(&keys[row]);
}

void ce_column_read_keys(const column *source, size_t first, size_t count, bool exact,
                         key_block *block) {
    const column_run run = column_run_at(source, first, count);
    const bool is_spelt = run.count == count && count > 0;
    if (is_spelt) {
        row_list longs;
        ce_read_spellings(run, false, block, &longs);
        ce_read_digits(block->keys, column_is_text(source) ? count : 0, false);
    }
    for (size_t i = 0; i < count; i++)
        if (!is_spelt || may_be_changed(source, &block->keys[i]))
            block->keys[i] = ce_column_key(source, first + i, exact, block->printed[i]);
}
