/* The ids and folds that a fit's first pass finds, kept in a temporary file so that the second need
 * not look each key up again. It holds the table's first rows, as many as it can: those past its
 * budget, a failed write or a weight of 0 are simply looked up, so no result depends on it.
 *
 * This is catenc_batch_remember for batches that cannot all stay in memory. */
#ifndef CATENC_CLI_FIT_ID_SPOOL_H
#define CATENC_CLI_FIT_ID_SPOOL_H

#include "table/pipeline.h"

typedef struct id_spool id_spool;

catenc_status id_spool_create(const catenc_tally *tally, id_spool **spool, catenc_error *error);
void id_spool_free(id_spool *spool);

/* The first pass takes each block through these three: in order, on any thread, and in order.
 * `batch` was told to remember, and then added to the tally. The other two are stages. */
void id_spool_take(id_spool *spool, const row_block *block, catenc_batch *batch);
catenc_status id_spool_pack(void *context, const row_block *block, catenc_error *error);
catenc_status id_spool_write(void *context, const row_block *block, catenc_error *error);

/* Gives a batch of the second pass its ids, if all its rows are kept. Threads may share the spool.
 */
catenc_status id_spool_recall(id_spool *spool, const row_block *block, catenc_batch *batch,
                              catenc_error *error);

#endif
