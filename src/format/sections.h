/* The sections that models, tallies and histories have in common.
 *
 * Keys are written in order of id, and read into a dictionary that gives them the same ids. A key
 * that comes twice, or a cross's key with a part that does not exist, is damage. */
#ifndef CATENC_FORMAT_SECTIONS_H
#define CATENC_FORMAT_SECTIONS_H

#include "format/container.h"
#include "plan/plan.h"

/* OPTS and FEAT: the options and the features as text, with every default written out. */
void ce_put_plan(byte_buffer *file, const fit_plan *plan);
catenc_status ce_get_plan(reader *file, const feature_kind *const *kinds, fit_plan **plan,
                          catenc_error *error);

/* A section that holds a dictionary's keys in order of id. `index` may be NULL, for no keys. */
void ce_put_keys(byte_buffer *file, const char *tag, const dictionary *index);
catenc_status ce_get_keys(reader *file, const char *tag, dictionary **index, catenc_error *error);

/* A KEYS section for each of the plan's first `count` vocabularies. */
void ce_put_vocabularies(byte_buffer *file, dictionary *const *dictionaries, size_t count);
catenc_status ce_get_vocabularies(reader *file, const fit_plan *plan, size_t count,
                                  dictionary **dictionaries, catenc_error *error);

#endif
