/* A tally's accumulators in its file. Format 1 has a fixed place for a few of them. Each of the
 * others has a section to itself, in one layout whatever its type, so a new type needs no new
 * format.
 *
 * Reading needs the tally's keys, classes and folds to be known, since the shapes follow from them.
 */
#ifndef CATENC_FORMAT_ACCUMULATOR_SECTIONS_H
#define CATENC_FORMAT_ACCUMULATOR_SECTIONS_H

#include "format/container.h"
#include "tally/tally.h"

/* The sections of those that format 1 lacks. */
catenc_status ce_put_accumulators(byte_buffer *file, const catenc_tally *tally,
                                  catenc_error *error);
catenc_status ce_get_accumulators(reader *file, catenc_tally *tally, catenc_error *error);

/* The bare numbers of one. */
void ce_put_cells(byte_buffer *file, const accumulator *own);
catenc_status ce_get_cells(reader *section, const catenc_tally *tally, accumulator *own,
                           catenc_error *error);
/* Gives one its shape and zeros, for the caller to fill. */
catenc_status ce_start_reading(const catenc_tally *tally, accumulator *own, catenc_error *error);

#endif
