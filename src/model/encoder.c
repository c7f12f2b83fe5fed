#include "model/encoder.h"

catenc_status catenc_encoder_create(const catenc_model *model, catenc_encoder **encoder,
                                    catenc_error *error) {
    catenc_encoder *created;
    *encoder = NULL;
    ALLOCATE(created, 1, error);
    created->model = model;
    created->counters = ce_allocate(model->list_count, sizeof *created->counters);
    catenc_status status =
        created->counters ? ce_row_plan_create(model, &created->row, error) : FAIL_MEMORY(error);
    if (status == CATENC_OK)
        *encoder = created;
    else
        catenc_encoder_free(created);
    return status;
}

void catenc_encoder_free(catenc_encoder *encoder) {
    if (!encoder)
        return;
    ce_row_plan_free(encoder->row);
    ce_release(encoder->counters);
    ce_release(encoder);
}

void catenc_encoder_absorb(catenc_encoder *encoder, const catenc_encoder *other) {
    if (other->model != encoder->model)
        return;
    encoder->rows += other->rows;
    for (size_t list = 0; list < encoder->model->list_count; list++)
        counters_add(&encoder->counters[list], &other->counters[list]);
}
