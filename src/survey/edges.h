/* A survey that replaces each count of bins, in the text of some features, by edges.
 *
 * The rest of the text is copied as it stands. Rows count alike whatever their weights, unless
 * those are 0. */
#ifndef CATENC_SURVEY_EDGES_H
#define CATENC_SURVEY_EDGES_H

#include "base/buffer.h"

typedef struct edge_survey edge_survey;

/* Leaves `*inputs` as it is where no feature has a count of bins. Free the edges whatever the
 * outcome. */
catenc_status ce_edges_create(const char *features, const char *options, edge_survey **created,
                              catenc_table **inputs, catenc_error *error);
void ce_edges_free(edge_survey *edges);
catenc_status ce_edges_add(edge_survey *edges, const catenc_batch *batch, catenc_error *error);
catenc_status ce_edges_choose(const edge_survey *edges, catenc_table **result, catenc_error *error);

/* For a table in parts, as on Spark. The bytes pass between surveys of the same features, made by
 * the same build; they are no file. */
void ce_edges_export(const edge_survey *edges, byte_buffer *bytes);
catenc_status ce_edges_absorb(edge_survey *edges, const char *bytes, size_t length,
                              catenc_error *error);

/* NULL for a survey of `auto`, which those two take as one with no bins. */
edge_survey *ce_survey_edges(const catenc_survey *survey);

#endif
