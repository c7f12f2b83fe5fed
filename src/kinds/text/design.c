#include "kinds/text/design.h"

#include "base/bounds.h"
#include "kinds/text/tokens.h"

typedef struct {
    token_design *design;
    token_list list;
    uint32_t *bundle_of; /* by column: a word's bundle plus one, or 0 */
} builder;

/* Opens a list of at most so many items, which `append` then adds. */
static catenc_status open_list(id_lists *lists, size_t most, catenc_error *error) {
    RESERVE(lists->starts, lists->count + 2, error);
    const size_t used = lists->starts[lists->count];
    RESERVE_UNSET(lists->items, used + most + 1, error);
    lists->starts[++lists->count] = used;
    return CATENC_OK;
}

static void append(id_lists *lists, uint32_t item) {
    lists->items[lists->starts[lists->count]++] = item;
}

static catenc_status add_list(id_lists *lists, const uint32_t *items, size_t count,
                              catenc_error *error) {
    TRY(open_list(lists, count, error));
    memcpy(lists->items + lists->starts[lists->count], items, count * sizeof *items);
    lists->starts[lists->count] += count;
    return CATENC_OK;
}

static catenc_status add_pieces(builder *job, catenc_error *error) {
    token_design *design = job->design;
    const token_list *list = &job->list;
    TRY(add_list(&design->pieces, list->ids, list->word_count, error));
    TRY(open_list(&design->pieces, list->word_count, error));
    size_t grams = 0;
    for (size_t word = 0; word < list->word_count; grams = list->gram_ends[word++]) {
        uint32_t *bundle = &job->bundle_of[list->ids[word]];
        if (*bundle == 0) {
            TRY(open_list(&design->bundles, list->gram_ends[word] - grams, error));
            for (size_t i = grams; i < list->gram_ends[word]; i++)
                append(&design->bundles, list->ids[list->grams[i]]);
            *bundle = (uint32_t)design->bundles.count;
        }
        append(&design->pieces, *bundle - 1);
    }
    TRY(open_list(&design->pieces, grams, error));
    for (size_t i = 0, next_new = list->word_count; i < grams; i++) {
        if (list->grams[i] == next_new)
            next_new++;
        else
            append(&design->pieces, list->ids[list->grams[i]]);
    }
    return CATENC_OK;
}

static catenc_status add_row(builder *job, size_t row, catenc_error *error) {
    token_design *design = job->design;
    const token_list *list = &job->list;
    const size_t grams = list->count - list->word_count;
    double *scales = design->scales + ROW_PIECES * row;
    scales[PIECE_WORDS] = block_scale(list->word_count);
    scales[PIECE_BUNDLES] = block_scale(grams);
    scales[PIECE_REPEATS] = -scales[PIECE_BUNDLES];
    TRY(add_list(&design->blocks, list->ids, list->word_count, error));
    TRY(add_list(&design->blocks, list->ids + list->word_count, grams, error));
    RESERVE(job->bundle_of, design->column_count + 1, error);
    return add_pieces(job, error);
}

static catenc_status build(builder *job, const evidence *known, dictionary *tokens,
                           catenc_error *error) {
    token_design *design = job->design;
    token_list *list = &job->list;
    design->rows = known->within.size;
    TRY(ce_vocabulary_sort(&known->keys, &design->ids, error));
    TRY(ce_token_list_reserve(list, 1, error));
    ALLOCATE_UNSET(design->scales, ROW_PIECES * design->rows, error);
    for (size_t row = 0; row < design->rows; row++) {
        TRY(ce_read_tokens(list, dictionary_key(known->keys.index, design->ids[row]), tokens,
                           known->asked->parts[0]->name, -1, error));
        for (size_t i = 0; i < list->count; i += KEY_BLOCK)
            TRY(ce_dictionary_add_block(tokens, list->tokens + i, MIN(KEY_BLOCK, list->count - i),
                                        list->ids + i, error));
        if (tokens->size > MAX_TOKENS)
            return FAIL(error, CATENC_PAST_LIMIT,
                        "%s has more distinct words and 3-grams than the limit of 10,000,000; "
                        "shorten its keys with prefix, or use hash(words(...))",
                        feature_quote(known->asked).text);
        design->column_count = tokens->size;
        TRY(add_row(job, row, error));
    }
    return CATENC_OK;
}

catenc_status ce_design_build(const evidence *known, dictionary *tokens, token_design *design,
                              catenc_error *error) {
    builder job = {.design = design};
    const catenc_status status = build(&job, known, tokens, error);
    ce_token_list_clear(&job.list);
    ce_release(job.bundle_of);
    return status;
}

static void clear_lists(id_lists *lists) {
    ce_release(lists->starts);
    ce_release(lists->items);
}

void ce_design_clear(token_design *design) {
    ce_release(design->ids);
    ce_release(design->scales);
    clear_lists(&design->blocks);
    clear_lists(&design->pieces);
    clear_lists(&design->bundles);
}
