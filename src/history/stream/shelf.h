/* A shelf holds a record for each key of one vocabulary.
 *
 * Unlike a dictionary, it lets any key go, and grows by one bucket at a time (linear hashing), so
 * that no call takes time in proportion to its size. Records never move, so a cross's key is the
 * addresses of its parts' records.
 *
 * There are at least as many buckets as records. A shelf owns its buckets; its records lie in the
 * stream's arena. */
#ifndef CATENC_HISTORY_STREAM_SHELF_H
#define CATENC_HISTORY_STREAM_SHELF_H

#include "history/stream/timeline.h"

/* Its bases, and then the bytes of a long key, follow the timelines. */
typedef struct key_record {
    struct key_record *next; /* in its bucket */
    uint64_t hash;
    key value;
    struct key_record *older; /* in the order of their making, which no seed changes */
    struct key_record *newer;
    size_t users;    /* events, and records of crosses */
    uint32_t id;     /* while the stream is being written out as a log */
    bool is_missing; /* the key, or any part of it */
    bool is_forgotten;
    timeline *timelines[];
} key_record;

typedef struct {
    size_t timeline_count; /* of each record, like the next */
    size_t base_count;
    uint64_t seed;
    key_record **buckets;
    size_t bucket_count;
    size_t count;
    key_record *oldest;
    key_record *newest;
    key_record *hand; /* the next to be looked over */
} shelf;

static inline size_t bases_offset(const shelf *own) {
    const size_t end = offsetof(key_record, timelines) + own->timeline_count * sizeof(timeline *);
    return (end + _Alignof(summary) - 1) / _Alignof(summary) * _Alignof(summary);
}

static inline summary *record_bases(const shelf *own, const key_record *held) {
    return (summary *)(void *)((char *)held + bases_offset(own));
}

static inline size_t record_bytes(const shelf *own, size_t key_length) {
    return bases_offset(own) + own->base_count * sizeof(summary) + key_length;
}

key_record *ce_shelf_find(const shelf *own, key value);
/* Makes room in the buckets for one more. */
catenc_status ce_shelf_reserve(shelf *own, catenc_error *error);
/* For a key that is not there. The shelf and the arena must have room. */
key_record *ce_shelf_add(shelf *own, arena *memory, key value);
void ce_shelf_remove(shelf *own, arena *memory, key_record *removed);

#endif
