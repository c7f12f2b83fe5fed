#include "kinds/text/tokens.h"

#include "base/bounds.h"
#include "base/text.h"

/* Unicode ends below 0x110000, so stray bytes take the numbers from there, and still fit 21 bits.
 */
enum { CHARACTER_BITS = 21, STRAY_BYTES = 0x110000 };

/* A power of two that is over twice the tokens, and at least 32. */
static size_t set_size(size_t tokens) {
    return (size_t)4 << (63 - __builtin_clzll(tokens | 15));
}

static catenc_status make_room(token_list *list, size_t tokens, catenc_error *error) {
    RESERVE_UNSET(list->tokens, tokens, error);
    RESERVE_UNSET(list->ids, tokens, error);
    RESERVE_UNSET(list->grams, tokens, error);
    RESERVE_UNSET(list->gram_ends, tokens, error);
    RESERVE_UNSET(list->set, set_size(tokens), error);
    list->room = tokens;
    return CATENC_OK;
}

catenc_status ce_token_list_reserve(token_list *list, size_t bytes, catenc_error *error) {
    TRY(ce_word_splitter_reserve(&list->words, bytes, error));
    return make_room(list, 2 * bytes, error);
}

void ce_token_list_clear(token_list *list) {
    ce_word_splitter_clear(&list->words);
    ce_release(list->tokens);
    ce_release(list->ids);
    ce_release(list->grams);
    ce_release(list->gram_ends);
    ce_release(list->set);
}

/* Open-addressed, and under half full. A slot holds a token's place in the list, plus one. */
typedef struct {
    const dictionary *known;
    key *tokens;
    uint32_t *slots;
    uint32_t mask;
    int shift;
    uint32_t count;
} token_set;

/* Returns the token's place. */
ALWAYS_INLINE uint32_t add_if_new(token_set *set, key token) {
    const uint32_t hash = slot_hash(set->known->seeds, key_is_long(token) ? 0 : token.word,
                                    slot_tail(set->known, token));
    uint32_t at = hash >> set->shift;
    for (; set->slots[at]; at = (at + 1) & set->mask)
        if (keys_are_equal(token, set->tokens[set->slots[at] - 1]))
            return set->slots[at] - 1;
    set->tokens[set->count] = token;
    set->slots[at] = ++set->count;
    return set->count - 1;
}

/* Reads the character at `*at`. A byte that is part of none gets a number past all code points. */
ALWAYS_INLINE uint64_t next_character(catenc_text word, size_t *at) {
    const unsigned char *bytes = (const unsigned char *)word.data + *at;
    const size_t length = *bytes < 0x80 ? 1 : character_length(word.data + *at, word.length - *at);
    *at += length;
    if (length == 1)
        return *bytes < 0x80 ? *bytes : STRAY_BYTES + (uint64_t)*bytes;
    uint64_t point = *bytes & 0x7FU >> length;
    for (size_t i = 1; i < length; i++)
        point = point << 6 | (bytes[i] & 0x3FU);
    return point;
}

/* Writes their places, and returns the end of those. */
ALWAYS_INLINE uint32_t *add_grams(token_set *set, catenc_text word, uint32_t *places) {
    size_t at = 0;
    uint64_t gram = (uint64_t)' ' << CHARACTER_BITS | next_character(word, &at);
    for (bool is_last = false; !is_last;) {
        is_last = at == word.length;
        gram = (gram << CHARACTER_BITS | (is_last ? ' ' : next_character(word, &at))) & INT64_MAX;
        *places++ = add_if_new(set, integer_key(~(int64_t)gram));
    }
    return places;
}

catenc_status ce_read_tokens(token_list *list, key spelt, const dictionary *known, const char *name,
                             int64_t row, catenc_error *error) {
    char buffer[NUMBER_TEXT];
    word_splitter *words = &list->words;
    list->word_count = list->count = 0;
    TRY(ce_split_words(words, ce_key_text(spelt, buffer), name, row, error));
    if (words->count == 0)
        return CATENC_OK;
    /* A word has a 3-gram for each character, and takes a byte more with the gap after it. */
    const size_t most = (size_t)words->edges[2 * words->count - 1] + 1;
    if (most > list->room)
        TRY(make_room(list, most, error));
    const size_t size = set_size(most);
    memset(list->set, 0, size * sizeof *list->set);
    token_set set = {known, list->tokens, list->set, (uint32_t)size - 1, 32 - __builtin_ctzll(size),
                     0};
    for (size_t i = 0; i < words->count; i++) {
        key word = word_key(words, i);
        word.length = MIN(word.length, (uint32_t)MAX_KEY_BYTES); /* folding may lengthen a key */
        const uint32_t known_words = set.count;
        if (add_if_new(&set, word) == known_words)
            list->ids[known_words] = (uint32_t)i;
    }
    list->word_count = set.count;
    uint32_t *places = list->grams;
    for (size_t word = 0; word < list->word_count; word++) {
        places = add_grams(&set, word_text(words, list->ids[word]), places);
        list->gram_ends[word] = (uint32_t)(places - list->grams);
    }
    list->count = set.count;
    return CATENC_OK;
}
