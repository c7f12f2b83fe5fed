/* The inside of a catenc_encoder: all that encoding writes, so that the model can stay
 * read-only.
 *
 * It borrows its model, and serves one call at a time. Only new rows are counted, and only by a
 * call that succeeds. */
#ifndef CATENC_MODEL_ENCODER_H
#define CATENC_MODEL_ENCODER_H

#include "model/model.h"

/* What new rows have met in one list of ids. A missing key is not also counted as unseen. */
typedef struct {
    int64_t unseen; /* keys, of which a row with members may have several */
    int64_t missing;
    int64_t example_row; /* the first with an unseen key, where there is one */
    quoted example;
    uint32_t checksum; /* of the ids, while these may yet prove to be the training rows */
    /* For members alone: all of them, and the rows with only unseen ones. */
    int64_t members;
    int64_t unseen_rows;
    int64_t unseen_parts; /* for a cross of two: the unseen rows in which either key is too */
    double unseen_in_new_groups; /* the share to expect, or 0; see report/groups.h */
} list_counters;

struct catenc_encoder {
    const catenc_model *model;
    int64_t rows;
    list_counters *counters; /* by list */
    struct row_plan *row;    /* for catenc_encoder_transform_row */
};

catenc_status ce_row_plan_create(const catenc_model *model, struct row_plan **created,
                                 catenc_error *error);
void ce_row_plan_free(struct row_plan *plan);

/* The earliest example is kept, so threads may be added in any order. */
static inline void counters_add(list_counters *counters, const list_counters *other) {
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

#endif
