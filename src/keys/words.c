#include "keys/words.h"

#include "keys/unicode.h"

enum { GROUP = 64, LONGEST_TEXT = 1 << 30 };

typedef signed char sixteen_bytes __attribute__((vector_size(16)));

/* find_edges reads and writes whole groups, so the text has room past its end. */
catenc_status ce_word_splitter_reserve(word_splitter *splitter, size_t bytes, catenc_error *error) {
    RESERVE_UNSET(splitter->text, bytes + 2 * (size_t)GROUP, error);
    RESERVE_UNSET(splitter->edges, bytes + GROUP, error);
    splitter->room = bytes;
    return CATENC_OK;
}

void ce_word_splitter_clear(word_splitter *splitter) {
    ce_release(splitter->text);
    ce_release(splitter->edges);
    *splitter = (word_splitter){0};
}

/* A bit for each byte, from its top one. Without SSE2, a product shifts each of eight top bits
 * to its own place in the highest byte; no two shifted bits meet, so nothing carries. */
ALWAYS_INLINE uint64_t top_bits(sixteen_bytes bytes) {
#ifdef __SSE2__
    typedef char plain_bytes __attribute__((vector_size(16)));
    return (uint16_t)__builtin_ia32_pmovmskb128((plain_bytes)bytes);
#else
    const uint64_t tops = UINT64_C(0x8080808080808080), gather = UINT64_C(0x0002040810204081);
    return (load64(&bytes) & tops) * gather >> 56 |
           (load64((const char *)&bytes + 8) & tops) * gather >> 56 << 8;
#endif
}

/* Puts ASCII letters in lower case, and finds the edges of the runs of letters, digits and bytes
 * past ASCII. Returns whether there was any of those last. */
static bool find_edges(word_splitter *splitter, size_t length) {
    char *text = splitter->text;
    uint32_t *edges = splitter->edges;
    memset(text + length, 0, GROUP + sizeof(sixteen_bytes));
    sixteen_bytes all = {0};
    uint64_t was_in_word = 0;
    for (size_t first = 0; first <= length; first += GROUP) {
        uint64_t in_word = 0;
#pragma GCC unroll 4
        for (size_t at = 0; at < GROUP; at += sizeof all) {
            sixteen_bytes bytes;
            memcpy(&bytes, text + first + at, sizeof bytes);
            all |= bytes;
            bytes |= (bytes >= 'A') & (bytes <= 'Z') & 0x20;
            memcpy(text + first + at, &bytes, sizeof bytes);
            in_word |= top_bits(bytes | ((bytes >= 'a') & (bytes <= 'z')) |
                                ((bytes >= '0') & (bytes <= '9')))
                       << at;
        }
        for (uint64_t changes = in_word ^ (in_word << 1 | was_in_word); changes;
             changes &= changes - 1)
            *edges++ = (uint32_t)first + (uint32_t)__builtin_ctzll(changes);
        was_in_word = in_word >> 63;
    }
    splitter->count = (size_t)(edges - splitter->edges) / 2;
    return top_bits(all) != 0;
}

static catenc_status make_room(word_splitter *splitter, size_t bytes, const char *name, int64_t row,
                               catenc_error *error) {
    if (bytes > LONGEST_TEXT)
        return FAIL_AT(error, row, CATENC_PAST_LIMIT,
                       "column %s has a text longer than the limit of 1 GiB; shorten it",
                       ce_quote_name(name).text);
    return ce_word_splitter_reserve(splitter, bytes, error);
}

catenc_status ce_split_words(word_splitter *splitter, catenc_text text, const char *name,
                             int64_t row, catenc_error *error) {
    splitter->count = 0;
    if (text.length == 0)
        return CATENC_OK;
    if (text.length > splitter->room)
        TRY(make_room(splitter, text.length, name, row, error));
    memcpy(splitter->text, text.data, text.length);
    if (!find_edges(splitter, text.length))
        return CATENC_OK;
    TRY(ce_check_foldable(text, name, row, error));
    const size_t length = ce_fold_text(text, FOLD_COMPOSED, splitter->text, splitter->room);
    if (length > splitter->room) {
        TRY(make_room(splitter, length, name, row, error));
        ce_fold_text(text, FOLD_COMPOSED, splitter->text, length);
    }
    ce_blank_out_signs(splitter->text, length);
    find_edges(splitter, length);
    return CATENC_OK;
}
