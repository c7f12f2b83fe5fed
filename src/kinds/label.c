/* label: whole-number codes, in a chosen order. */
#include "dictionary/order.h"
#include "kinds/kind.h"

static catenc_status shuffle(const evidence *known, uint32_t *ids, catenc_error *error) {
    size_t size = known->within.size;
    ranked_id *items;
    ALLOCATE(items, size, error);
    for (uint32_t id = 0; id < size; id++) {
        /* A seed of its own keeps the codes unrelated to the folds of a group column. */
        uint64_t hash = ~known->plan->options.seed;
        for (size_t part = 0; part < known->keys.part_count; part++)
            hash = ce_key_frozen_hash(vocabulary_key(&known->keys, id, part), hash);
        items[id] = (ranked_id){hash, id};
    }
    catenc_status status = ce_sort_ranked(items, size, error);
    for (size_t i = 0; i < size; i++)
        ids[i] = items[i].id;
    ce_release(items);
    return status;
}

/* Ids are in order of first appearance, which for listed keys is the list's order. */
static catenc_status order_ids(const evidence *known, uint32_t **ids, catenc_error *error) {
    order_kind order = known->asked->order.kind;
    if (order == ORDER_SORTED || order == ORDER_COUNT) {
        TRY(ce_vocabulary_sort(&known->keys, ids, error));
        return order == ORDER_COUNT
                   ? ce_sort_by_count(*ids, known->within.size, known->within.counts, error)
                   : CATENC_OK;
    }
    ALLOCATE(*ids, known->within.size, error);
    for (uint32_t id = 0; id < known->within.size; id++)
        (*ids)[id] = id;
    return order == ORDER_RANDOM ? shuffle(known, *ids, error) : CATENC_OK;
}

static catenc_status refuse_code(const feature *asked, const char *option, double number,
                                 size_t used, catenc_error *error) {
    double first = (double)asked->start;
    if (!(number == floor(number) && number >= first && number < first + (double)used))
        return CATENC_OK;
    return FAIL(error, CATENC_BAD_USAGE,
                "%s has %s=%s, but its codes run from %s to %s; choose a number outside them, or "
                "move them with start=",
                feature_quote(asked).text, option, ce_number(number).text, ce_number(first).text,
                ce_number(first + (double)used - 1).text);
}

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    (void)training;
    const feature *asked = known->asked;
    TRY(ce_value_table_allocate(table, known->within.size, 1, 1, error));
    uint32_t *ids = NULL;
    catenc_status status = order_ids(known, &ids, error);
    size_t used = status == CATENC_OK ? ce_number_categories(&known->within, ids,
                                                             (double)asked->start, table->values)
                                      : 0;
    ce_release(ids);
    TRY(status);
    if (asked->unknown.kind == RULE_NUMBER)
        TRY(refuse_code(asked, "unknown", asked->unknown.number, used, error));
    if (asked->unknown.kind == RULE_RARE && known->within.rare_member == NO_ID)
        TRY(refuse_code(asked, "no rare group, so unknown", asked->kind->unknown.number, used,
                        error));
    if (asked->missing.kind == RULE_NUMBER)
        TRY(refuse_code(asked, "missing", asked->missing.number, used, error));
    return CATENC_OK;
}

const model_kind ce_label = {
    .language = {"label",
                 OPTIONS_OF_VOCABULARY | OPTION_ORDER | OPTION_START,
                 {RULE_NUMBER, -1},
                 .refuses_members = true,
                 .is_in_format_1 = true},
    .fill = fill,
};
