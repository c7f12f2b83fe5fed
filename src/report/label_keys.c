#include "report/label_keys.h"

#include "model/model.h"

static const dictionary *label_keys(const catenc_model *model, size_t index) {
    const feature *asked =
        index < model->plan->feature_count ? &model->plan->features[index] : NULL;
    return asked && model_kind_of(asked) == &ce_label && asked->part_count == 1
               ? model->dictionaries[asked->vocabulary]
               : NULL;
}

catenc_status ce_label_ids(const catenc_model *model, size_t index, int64_t *start, uint32_t **ids,
                           size_t *count, catenc_error *error) {
    const dictionary *keys = label_keys(model, index);
    if (!keys)
        return FAIL(error, CATENC_BAD_USAGE, "only a label on one column has a key for each code");
    ALLOCATE(*ids, keys->size, error);
    *start = model->plan->features[index].start;
    *count = 0;
    /* Until the end, an id is stored plus 1, so that 0 is a code not yet met. */
    const double *codes = model->features[index].table.values;
    const bool has_missing_code = model->plan->features[index].missing.kind != RULE_NUMBER;
    for (uint32_t id = 0; id < keys->size; id++) {
        const double place = codes[id] - (double)*start;
        if (!(place >= 0 && place < keys->size) || (id == keys->missing_id && !has_missing_code))
            continue;
        uint32_t *owner = &(*ids)[(size_t)place];
        *owner = *owner ? UINT32_MAX : id + 1;
        *count = MAX(*count, (size_t)place + 1);
    }
    for (size_t place = 0; place < *count; place++)
        (*ids)[place] -= (*ids)[place] != UINT32_MAX;
    return CATENC_OK;
}

catenc_text ce_label_key(const catenc_model *model, size_t index, uint32_t id,
                         char buffer[CATENC_KEY_BUFFER]) {
    _Static_assert(CATENC_KEY_BUFFER >= NUMBER_TEXT, "the buffer holds any number");
    const dictionary *keys = label_keys(model, index);
    return keys && id < keys->size ? ce_key_text(dictionary_key(keys, id), buffer)
                                   : (catenc_text){0};
}

size_t ce_usual_sparse_width(const catenc_model *model) {
    enum { USUAL_MEMBER_ENTRIES = 16 };
    return MIN(model->sparse_width,
               model->fixed_width + USUAL_MEMBER_ENTRIES * model->plan->feature_count);
}
