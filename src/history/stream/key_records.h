/* From a row's keys to its records, and letting records go.
 *
 * These work on the stream's room for one row: `keys`, and then `records`. A record lives for as
 * long as an event or a cross uses it, or it has a timeline, or a base with a count. */
#ifndef CATENC_HISTORY_STREAM_KEY_RECORDS_H
#define CATENC_HISTORY_STREAM_KEY_RECORDS_H

#include "history/stream/stream.h"

/* Sets `keys` from a row of the history's own dictionaries, for its first `count` vocabularies. */
void ce_stream_take_keys(const catenc_history *history, const event_list *rows, size_t row,
                         size_t count);
/* Sets the first `count` of `records` from `keys`, with NULL for an absent one. */
void ce_stream_find(const catenc_history *history, size_t count);
/* Then adds those that are absent, or one of them. */
key_record *ce_stream_add_record(const catenc_history *history, size_t index);
void ce_stream_enter(const catenc_history *history, size_t count);
/* Room for whatever a row with the first `count` of `keys` may add. */
catenc_status ce_stream_make_room(const catenc_history *history, size_t count, catenc_error *error);
/* Frees a record if nothing needs it, and then likewise its parts. */
void ce_stream_let_go(const catenc_history *history, size_t index, key_record *held);

/* Room in the arena, where a block takes less than twice its size. An insertion needs `tallest` + 2
 * nodes, and the row's own earlier insertions may have made the tallest one level taller. */
static inline catenc_status reserve_row(stream *own, size_t key_bytes, catenc_error *error) {
    const size_t bytes =
        own->row_bytes + 2 * key_bytes + (own->trees.tallest + 3) * own->height_bytes;
    return ce_arena_reserve(&own->trees.memory, bytes, error);
}

#endif
