/* onehot: a column for each category, in sorted order, or for each key of a list. */
#include "kinds/kind.h"

/* Listed keys are the first ids. The only other that a pool may hold is the missing key, and a
 * column for it would come and go with the rows. So it counts as unseen. */
static size_t number_listed(const evidence *known, double *columns) {
    const feature *asked = known->asked;
    const bool has_number = asked->unknown.kind == RULE_NUMBER && asked->unknown.number != 0;
    size_t used = 0;
    for (size_t id = 0; id < known->within.size; id++) {
        const bool has_column =
            id < asked->order.list.count && pool_place_of(&known->within, id) == PLACE_OWN;
        columns[id] = has_column ? (double)used++ : has_number ? MARK_UNKNOWN_NUMBER : MARK_ZEROS;
    }
    return used;
}

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    (void)training;
    const feature *asked = known->asked;
    TRY(ce_value_table_allocate(table, known->within.size, 1, 1, error));
    if (asked->order.kind == ORDER_LISTED) {
        table->outputs = number_listed(known, table->values);
    } else {
        uint32_t *ids;
        TRY(ce_vocabulary_sort(&known->keys, &ids, error));
        table->outputs = ce_number_categories(&known->within, ids, 0, table->values);
        ce_release(ids);
    }
    if (!(asked->drop == DROP_FIRST && table->outputs > 0) &&
        !(asked->drop == DROP_IF_BINARY && table->outputs == 2))
        return CATENC_OK;
    /* The dropped category is then numbered -1, which is MARK_ZEROS. */
    for (size_t id = 0; id < known->within.size; id++)
        table->values[id] -= table->values[id] >= 0;
    table->outputs--;
    return CATENC_OK;
}

const model_kind ce_onehot = {
    .language = {"onehot", OPTIONS_OF_VOCABULARY | OPTION_DROP | OPTION_COLUMNS,
                 .unknown = {RULE_NUMBER, 0}, .is_in_format_1 = true},
    .outputs = OUTPUTS_BY_CATEGORY,
    .fill = fill,
};
