/* The last step of adding a batch: its rows go into the accumulators, on as many threads as will
 * help.
 *
 * The rows have been checked, so it can fail only while it makes room, before any sum changes. */
#ifndef CATENC_TALLY_FEED_H
#define CATENC_TALLY_FEED_H

#include "measures/measure.h"
#include "tally/transaction.h"

/* A batch, as accumulators take it. */
typedef struct {
    size_t count;
    const batch_ids *found;
    const double *weights;          /* or NULL */
    const measure_values *measures; /* indexed as the plan's */
} ready_rows;

/* Makes the transaction's room, and then adds. */
catenc_status ce_feed(transaction *change, const ready_rows *rows, int threads,
                      catenc_error *error);

#endif
