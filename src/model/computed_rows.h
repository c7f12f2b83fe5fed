/* The rows whose values a kind computes, because its table cannot hold them (see kinds/kind.h).
 *
 * What a thread remembers of unseen keys is bounded, and changes only the time. */
#ifndef CATENC_MODEL_COMPUTED_ROWS_H
#define CATENC_MODEL_COMPUTED_ROWS_H

#include "kinds/text/tokens.h"
#include "model/emit.h"
#include "model/resolve.h"

/* The unseen keys that a thread has met under one feature, since they tend to recur. */
typedef struct {
    dictionary *keys;
    double *values; /* by their ids */
} computed_keys;

/* Starts as {0}, and belongs to one thread. */
typedef struct {
    token_list tokens;
    double *values;
    computed_keys *met; /* by feature */
    size_t met_count;
} computing_room;

/* For a table that has state. If any of the tile's rows must be computed, sets `part->ready`, which
 * lasts until the room is next used. */
catenc_status ce_compute_tile(const resolver *bound, const tile *rows, computing_room *room,
                              feature_tile *part, catenc_error *error);
void ce_computing_room_clear(computing_room *room);

static inline bool is_computed(const value_table *table, const dictionary *index, uint32_t id) {
    return table->state.numbers && (!table->values || id == unseen_id(index));
}

#endif
