/* onehot: a column for each category, in sorted order. */
#include "kinds/kind.h"

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    (void)training;
    size_t dropped = known->asked->drop_first != 0;
    TRY(ce_table_allocate(table, known->within.size, 1, 1, error));
    uint32_t *ids;
    TRY(ce_vocabulary_sort(&known->keys, &ids, error));
    /* A dropped first category is numbered -1, which is MARK_ZEROS. */
    table->outputs =
        ce_number_categories(&known->within, ids, dropped ? MARK_ZEROS : 0, table->values) -
        dropped;
    ce_release(ids);
    return CATENC_OK;
}

const encoding ce_onehot = {
    .language = {"onehot", OPTIONS_OF_VOCABULARY | OPTION_DROP, .unknown = {RULE_NUMBER, 0},
                 .is_in_format_1 = true},
    .outputs = OUTPUTS_BY_CATEGORY,
    .fill = fill,
};
