#include "history/stream/key_records.h"

void ce_stream_take_keys(const catenc_history *history, const event_list *rows, size_t row,
                         size_t count) {
    for (size_t i = 0; i < count; i++)
        history->stream->keys[i] =
            history->plan->vocabularies[i].part_count > 0
                ? (key){0}
                : dictionary_key(history->dictionaries[i], rows->ids[i][row]);
}

/* `parts` is room for a cross's key. An absent part is NULL in it, which no record's key has. */
static key key_of(const catenc_history *history, size_t index, key_record **parts) {
    const vocabulary_plan *planned = &history->plan->vocabularies[index];
    if (planned->part_count == 0)
        return history->stream->keys[index];
    for (size_t part = 0; part < planned->part_count; part++)
        parts[part] = history->stream->records[planned->parts[part]];
    return ce_key_of_bytes((const char *)parts, planned->part_count * sizeof(key_record *));
}

void ce_stream_find(const catenc_history *history, size_t count) {
    stream *own = history->stream;
    key_record *parts[MAX_CROSS_PARTS];
    for (size_t i = 0; i < count; i++)
        own->records[i] = ce_shelf_find(&own->shelves[i], key_of(history, i, parts));
}

key_record *ce_stream_add_record(const catenc_history *history, size_t index) {
    stream *own = history->stream;
    key_record *parts[MAX_CROSS_PARTS];
    const key value = key_of(history, index, parts);
    key_record *added = ce_shelf_add(&own->shelves[index], &own->trees.memory, value);
    added->is_missing = key_is_missing(value);
    added->is_forgotten = key_is_forgotten(value);
    for (size_t part = 0; part < history->plan->vocabularies[index].part_count; part++) {
        parts[part]->users++;
        added->is_missing |= parts[part]->is_missing;
        added->is_forgotten |= parts[part]->is_forgotten;
    }
    return added;
}

void ce_stream_enter(const catenc_history *history, size_t count) {
    key_record **records = history->stream->records;
    for (size_t i = 0; i < count; i++)
        if (!records[i])
            records[i] = ce_stream_add_record(history, i);
}

catenc_status ce_stream_make_room(const catenc_history *history, size_t count,
                                  catenc_error *error) {
    stream *own = history->stream;
    size_t key_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        key_bytes += own->keys[i].length;
        if (own->shelves[i].count == own->shelves[i].bucket_count)
            TRY(ce_shelf_reserve(&own->shelves[i], error));
    }
    /* A step for the event or label, and for up to four changes in each series. */
    if (!own->was_empty)
        RESERVE_UNSET(own->steps, own->step_count + 1 + 4 * own->series_count, error);
    return reserve_row(own, key_bytes, error);
}

void ce_stream_let_go(const catenc_history *history, size_t index, key_record *held) {
    stream *own = history->stream;
    shelf *keys = &own->shelves[index];
    bool is_needed = held->users > 0;
    for (size_t i = 0; !is_needed && i < keys->timeline_count; i++)
        is_needed = held->timelines[i] != NULL;
    for (size_t i = 0; !is_needed && i < keys->base_count; i++)
        is_needed = record_bases(keys, held)[i].count != 0;
    if (is_needed)
        return;
    const vocabulary_plan *planned = &history->plan->vocabularies[index];
    for (size_t part = 0; part < planned->part_count; part++)
        if (--record_part(held, part)->users == 0)
            ce_stream_let_go(history, planned->parts[part], record_part(held, part));
    ce_shelf_remove(keys, &own->trees.memory, held);
}
