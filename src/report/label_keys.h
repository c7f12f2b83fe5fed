/* From a label's codes back to its keys, and the usual width of a sparse row, for the extension.
 *
 * They only read the model, and check every index and id, since those come from Python. */
#ifndef CATENC_REPORT_LABEL_KEYS_H
#define CATENC_REPORT_LABEL_KEYS_H

#include "catenc/catenc.h"

/* For each code of a label on one column, from `*start` on: the id of its key, or UINT32_MAX if
 * keys share it. Free `*ids` with catenc_bytes_free. */
catenc_status ce_label_ids(const catenc_model *model, size_t index, int64_t *start, uint32_t **ids,
                           size_t *count, catenc_error *error);
/* The key of one of those ids. No data stands for a missing key, or for no key. */
catenc_text ce_label_key(const catenc_model *model, size_t index, uint32_t id,
                         char buffer[CATENC_KEY_BUFFER]);

/* catenc_model_sparse_width, with a guess for the members of a row. */
size_t ce_usual_sparse_width(const catenc_model *model);

#endif
