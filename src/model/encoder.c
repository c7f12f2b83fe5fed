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

void ce_counters_add(list_counters *counters, const list_counters *other) {
    if (other->unseen > 0 &&
        (counters->unseen == 0 || other->example_row < counters->example_row)) {
        counters->example_row = other->example_row;
        counters->example = other->example;
    }
    counters->unseen += other->unseen;
    counters->missing += other->missing;
    counters->members += other->members;
    counters->unseen_rows += other->unseen_rows;
    counters->unseen_parts += other->unseen_parts;
    counters->checksum += other->checksum;
}

void catenc_encoder_absorb(catenc_encoder *encoder, const catenc_encoder *other) {
    if (other->model != encoder->model)
        return;
    encoder->rows += other->rows;
    for (size_t list = 0; list < encoder->model->list_count; list++)
        ce_counters_add(&encoder->counters[list], &other->counters[list]);
}

catenc_status ce_fail_unseen(const spec *plan, const feature *asked, const key *parts, int64_t row,
                             catenc_error *error) {
    return FAIL_AT(error, row, CATENC_BAD_DATA,
                   "column %s has the unseen key %s%s%s%s, and %s has unknown=error; correct the "
                   "key, or fit again with it or with another unknown rule",
                   ce_quote_name(plan->vocabularies[asked->vocabulary].name).text,
                   ce_key_quote(parts[0]).text, asked->part_count > 1 ? " * " : "",
                   asked->part_count > 1 ? ce_key_quote(parts[1]).text : "",
                   asked->part_count > 2 ? " * ..." : "", feature_quote(asked).text);
}

catenc_status ce_check_dense_width(size_t outputs, catenc_error *error) {
    if (outputs <= CATENC_MAX_DENSE_OUTPUTS)
        return CATENC_OK;
    return FAIL(error, CATENC_PAST_LIMIT,
                "the output has %zu columns, more than the dense limit of 100,000; ask for sparse "
                "output, or use max_categories, or hash with fewer buckets or output=index",
                outputs);
}
