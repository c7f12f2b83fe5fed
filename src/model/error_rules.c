#include "model/error_rules.h"

catenc_status ce_fail_unseen(const fit_plan *plan, const feature *asked, const key *parts,
                             int64_t row, catenc_error *error) {
    return FAIL_AT(error, row, CATENC_BAD_DATA,
                   "column %s has the unseen key %s%s%s%s, and %s has unknown=error; correct the "
                   "key, or fit again with it or with another unknown rule",
                   ce_quote_name(plan->vocabularies[asked->vocabulary].name).text,
                   ce_key_quote(parts[0]).text, asked->part_count > 1 ? " * " : "",
                   asked->part_count > 1 ? ce_key_quote(parts[1]).text : "",
                   asked->part_count > 2 ? " * ..." : "", feature_quote(asked).text);
}
