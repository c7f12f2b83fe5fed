/* The features of a lone row that have several keys.
 *
 * Members cannot be crossed, so each list of them is a strand by itself. The room belongs to one
 * encoder, and grows only for a row past USUAL_MEMBERS or USUAL_ROW_BYTES. */
#ifndef CATENC_MODEL_ROW_MEMBERS_H
#define CATENC_MODEL_ROW_MEMBERS_H

#include "model/encoder.h"

typedef struct row_members row_members;

/* Free it whatever the outcome. */
catenc_status ce_row_members_create(const catenc_model *model, row_members **created,
                                    catenc_error *error);
void ce_row_members_free(row_members *members);

/* Writes their values and, only if all goes well, adds to their counters. `texts` is by term. */
catenc_status ce_row_members_encode(row_members *members, catenc_encoder *encoder,
                                    const catenc_text *texts, const catenc_matrix *matrix,
                                    catenc_error *error);

#endif
