/* A feature's table of values: room for it, and the rows that the rules for unseen and missing
 * keys decide. Once it is frozen every id has its row, so encoding needs no rule. */
#include <assert.h>

#include "kinds/kind.h"

catenc_status ce_value_table_allocate(value_table *table, size_t size, size_t folds, size_t width,
                                      catenc_error *error) {
    assert(!table->values && folds >= 1 && folds <= MAX_FOLDS);
    table->folds = folds;
    table->width = table->outputs = width;
    ALLOCATE_UNSET(table->values, (size + EXTRA_IDS) * folds * width, error);
    return CATENC_OK;
}

void ce_value_table_clear(value_table *table) {
    ce_release(table->values);
    ce_release(table->state.numbers);
    ce_dictionary_free(table->state.keys);
}

size_t ce_number_categories(const pool *within, const uint32_t *ids, double first, double *codes) {
    size_t used = 0;
    memset(codes, 0, within->size * sizeof *codes);
    for (size_t i = 0; i < within->size; i++)
        if (pool_place_of(within, ids[i]) == PLACE_OWN)
            codes[ids[i]] = first + (double)used++;
    for (size_t id = 0; within->rare_member != NO_ID && id < within->size; id++)
        if (pool_place_of(within, id) == PLACE_RARE)
            codes[id] = first + (double)used;
    return used + (within->rare_member != NO_ID);
}

static void set_row(const feature *asked, const value_table *table, size_t id, double number,
                    double mark) {
    if (form_of(asked) == FORM_INDICATOR)
        number = number == 0 ? MARK_ZEROS : mark;
    for (size_t i = 0; i < table->folds * table->width; i++)
        table_row(table, id)[i] = number;
}

static void copy_row(const value_table *table, size_t into, size_t from) {
    memcpy(table_row(table, into), table_row(table, from),
           table->folds * table->width * sizeof(double));
}

/* A kind with a measure has written what an unseen key is worth, which only a number in
 * the rule replaces, and only for new rows and the training rows that stand in for them. */
static void apply_unknown_rule(const evidence *known, const value_table *table, bool is_training) {
    const feature *asked = known->asked;
    const pool *within = &known->within;
    bool has_own_value = asked->measure != NO_INDEX;
    bool is_for_new_rows = !is_training || known->plan->vocabularies[asked->vocabulary].dropout > 0;
    if (asked->unknown.kind == RULE_NUMBER && (is_for_new_rows || !has_own_value))
        set_row(asked, table, within->size, asked->unknown.number, MARK_UNKNOWN_NUMBER);
    else if (asked->unknown.kind == RULE_RARE && within->rare_member != NO_ID)
        copy_row(table, within->size, within->rare_member);
    else if (!has_own_value)
        set_row(asked, table, within->size, asked->kind->unknown.number, MARK_ZEROS);
}

static void apply_missing_rule(const evidence *known, const value_table *table) {
    const feature *asked = known->asked;
    const pool *within = &known->within;
    if (asked->missing.kind != RULE_NUMBER) {
        copy_row(table, within->size + 1, within->size);
        return;
    }
    set_row(asked, table, within->size + 1, asked->missing.number, MARK_MISSING_NUMBER);
    for (size_t id = 0; within->places && id < within->size; id++)
        if (pool_place_of(within, id) == PLACE_OUTSIDE)
            copy_row(table, id, within->size + 1);
}

catenc_status ce_freeze_feature(const evidence *known, value_table *table, value_table *training,
                                catenc_error *error) {
    const pool *within = &known->within;
    *table = (value_table){.total = within->total, .m = NAN, .prior = NAN};
    TRY(model_kind_of(known->asked)->fill(known, table, training, error));
    assert(table->folds <= 1);
    if (!table->values)
        return CATENC_OK;
    for (size_t id = 0; within->rare_member != NO_ID && id < within->size; id++)
        table->rare_categories += pool_place_of(within, id) == PLACE_RARE;
    table->rare_member = table->rare_categories > 0 ? within->rare_member : 0;
    apply_unknown_rule(known, table, false);
    apply_missing_rule(known, table);
    if (training && training->values) {
        apply_unknown_rule(known, training, true);
        apply_missing_rule(known, training);
    }
    return CATENC_OK;
}

size_t ce_least_outputs(const feature *asked) {
    if (form_of(asked) == FORM_HASHED && !asked->gives_index)
        return (size_t)asked->buckets;
    return asked->drop == DROP_FIRST ? 0 : least_width(asked);
}

catenc_status ce_check_output_count(size_t outputs, catenc_error *error) {
    if (outputs > INT32_MAX)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "the features have more outputs than the limit of 2^31 - 1; use fewer buckets");
    return CATENC_OK;
}
