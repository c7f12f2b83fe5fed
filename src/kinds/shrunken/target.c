/* target: a category's mean target, shrunk toward the pool's. */
#include "kinds/shrunken/means.h"

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    return ce_fill_means(known, NULL, true, table, training, error);
}

const model_kind ce_target = {
    .language = {"target",
                 OPTIONS_OF_VOCABULARY | OPTION_M | OPTION_OF,
                 {RULE_PRIOR, 0},
                 .reads = READS_LABELS,
                 .is_in_format_1 = true},
    .keeps = &ce_sums,
    .outputs = OUTPUTS_BY_CLASS,
    .fill = fill,
};
