/* A key's tokens: its distinct words (keys/words.h), and then the distinct runs of three characters
 * in those words, each word having a blank at either end.
 *
 * A word is its own key. A 3-gram is a negative integer, which no word is, so one dictionary holds
 * both: the complement of its characters' code points, at 21 bits each, with the first highest. */
#ifndef CATENC_KINDS_TEXT_TOKENS_H
#define CATENC_KINDS_TEXT_TOKENS_H

#include "dictionary/dictionary.h"
#include "keys/words.h"

/* Starts as {0}, and belongs to one thread. It allocates only for a key longer than any before. */
typedef struct token_list {
    size_t word_count;
    size_t count;
    key *tokens;         /* they last until the next key is read */
    uint32_t *ids;       /* room for the caller, with a place for each */
    uint32_t *grams;     /* each word's 3-grams in turn, repeats included, as places in `tokens` */
    uint32_t *gram_ends; /* by word */
    uint32_t *set;
    size_t room; /* the most tokens that fit */
    word_splitter words;
} token_list;

/* `known` only lends its seeds. `name` and `row` are for messages. */
catenc_status ce_read_tokens(token_list *list, key spelt, const dictionary *known, const char *name,
                             int64_t row, catenc_error *error);
/* Makes room ahead for keys of so many bytes. */
catenc_status ce_token_list_reserve(token_list *list, size_t bytes, catenc_error *error);
void ce_token_list_clear(token_list *list);

#endif
