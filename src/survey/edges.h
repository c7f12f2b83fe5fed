/* A survey that replaces each count of bins, in the text of some features, by edges. */
#ifndef CATENC_SURVEY_EDGES_H
#define CATENC_SURVEY_EDGES_H

#include "base/buffer.h"

typedef struct edge_survey edge_survey;

void ce_edges_free(edge_survey *edges);
catenc_status ce_edges_add(catenc_survey *survey, const catenc_batch *batch, catenc_error *error);
catenc_status ce_edges_choose(const catenc_survey *survey, catenc_table **result,
                              catenc_error *error);

/* For a table in parts, as on Spark. The bytes pass between surveys of the same features, made by
 * the same build; they are no file. */
void ce_edges_export(const catenc_survey *survey, byte_buffer *bytes);
catenc_status ce_edges_absorb(catenc_survey *survey, const char *bytes, size_t length,
                              catenc_error *error);

#endif
