/* dropout=: a seeded share of the training rows reads a column's key as unseen, so that a model
 * meets unseen keys before it serves them.
 *
 * Only ids change, so each feature gives such a row what it gives any unseen key. The draw depends
 * on the seed, the column's name and the row, and never on a label, a batch or an id. A row is told
 * by what gave it its fold: its position or its row id. Where neither did, every front end still
 * knows its fold and its keys, so it is told by those. */
#ifndef CATENC_MODEL_DROPOUT_H
#define CATENC_MODEL_DROPOUT_H

#include "model/resolve.h"

/* Starts as {0}, and belongs to one thread. */
typedef struct {
    uint32_t **ids; /* by list, as a tile's */
    uint32_t *room;
    uint64_t *row_hashes;
} dropped_ids;

/* Sets `dropped->ids` to the ids that the tile's training rows read. The tile has every list, and
 * `folds` is read only if the plan needs folds. */
catenc_status ce_drop_keys(const catenc_model *model, const fold_reader *reader, const tile *rows,
                           const uint8_t *folds, dropped_ids *dropped, catenc_error *error);
void ce_dropped_ids_clear(dropped_ids *dropped);

#endif
