/* For a front end that knows the groups of the training rows, which a model does not keep. */
#ifndef CATENC_REPORT_GROUPS_H
#define CATENC_REPORT_GROUPS_H

#include "catenc/catenc.h"

/* Rows from new groups will have about this share of unseen keys in the column, so the encoder does
 * not warn of a share like it. No value changes, and a name that the model lacks is passed over. */
void ce_expect_new_groups(catenc_encoder *encoder, const char *name, double unseen_share);

#endif
