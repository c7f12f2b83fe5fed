/* The words of a text: the runs of letters and digits in its folded form (unicode.h).
 *
 *     TRY(ce_split_words(&splitter, text, name, row, error));
 *     for (size_t i = 0; i < splitter.count; i++)
 *         use(word_text(&splitter, i));
 *
 * The words come in order, repeats included, and last until the next split. */
#ifndef CATENC_KEYS_WORDS_H
#define CATENC_KEYS_WORDS_H

#include "keys/key.h"

/* Starts as {0}, and belongs to one thread. It allocates only for a text longer than any before. */
typedef struct {
    size_t count;
    char *text;      /* folded; 16 bytes can be read from any word's start */
    uint32_t *edges; /* each word's start, then its end */
    size_t room;     /* the longest text that fits */
} word_splitter;

/* `name` and `row` are for messages. */
catenc_status ce_split_words(word_splitter *splitter, catenc_text text, const char *name,
                             int64_t row, catenc_error *error);
/* Makes room ahead for texts of so many bytes. */
catenc_status ce_word_splitter_reserve(word_splitter *splitter, size_t bytes, catenc_error *error);
void ce_word_splitter_clear(word_splitter *splitter);

static inline catenc_text word_text(const word_splitter *splitter, size_t index) {
    const uint32_t *edges = splitter->edges + 2 * index;
    return (catenc_text){splitter->text + edges[0], edges[1] - edges[0]};
}

/* The word's canonical key. Of the key rule, only that for integers can apply to a word. */
ALWAYS_INLINE key word_key(const word_splitter *splitter, size_t index) {
    static const unsigned char ones[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                           255, 255, 255, 255, 255, 255, 255, 255};
    const catenc_text word = word_text(splitter, index);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a splitter with words has text
    if (__builtin_expect(word.length > INLINE_BYTES || (unsigned char)word.data[0] <= '9', 0))
        return text_key(word.data, word.length, true);
    /* A window on 16 ones and 16 zeros masks out whatever follows the word. */
    const unsigned char *keep = ones + 16 - word.length;
    return inline_key(load64(word.data) & load64(keep), load32(word.data + 8) & load32(keep + 8),
                      word.length);
}

#endif
