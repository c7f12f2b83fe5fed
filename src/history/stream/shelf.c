#include "history/stream/shelf.h"

/* The buckets below the next to be split have been split already, and so use one more bit. */
static key_record **bucket_of(const shelf *own, uint64_t hash) {
    const size_t mask = SIZE_MAX >> __builtin_clzll(own->bucket_count);
    return &own->buckets[hash & ((hash & mask) < own->bucket_count ? mask : mask >> 1)];
}

key_record *ce_shelf_find(const shelf *own, key value) {
    if (own->count == 0)
        return NULL;
    const uint64_t hash = ce_key_frozen_hash(value, own->seed);
    key_record *found = *bucket_of(own, hash);
    while (found && !(found->hash == hash && keys_are_equal(found->value, value)))
        found = found->next;
    return found;
}

catenc_status ce_shelf_reserve(shelf *own, catenc_error *error) {
    RESERVE_UNSET(own->buckets, own->bucket_count + 1, error);
    return CATENC_OK;
}

static void put_in_bucket(const shelf *own, key_record *added) {
    key_record **bucket = bucket_of(own, added->hash);
    added->next = *bucket;
    *bucket = added;
}

/* The new bucket takes its records from the one whose number lacks its highest bit. */
static void add_bucket(shelf *own) {
    const size_t added = own->bucket_count++;
    own->buckets[added] = NULL;
    if (added == 0)
        return;
    key_record **parted = &own->buckets[added & SIZE_MAX >> 1 >> __builtin_clzll(added)];
    key_record *next = *parted;
    *parted = NULL;
    for (key_record *moved; (moved = next);) {
        next = moved->next;
        put_in_bucket(own, moved);
    }
}

key_record *ce_shelf_add(shelf *own, arena *memory, key value) {
    key_record *added = ce_arena_take(memory, record_bytes(own, value.length));
    added->hash = ce_key_frozen_hash(value, own->seed);
    added->value = value;
    if (key_is_long(value))
        added->value.data = memcpy((char *)added + record_bytes(own, 0), value.data, value.length);
    if (++own->count > own->bucket_count)
        add_bucket(own);
    put_in_bucket(own, added);
    added->older = own->newest;
    *(own->newest ? &own->newest->newer : &own->oldest) = added;
    own->newest = added;
    return added;
}

void ce_shelf_remove(shelf *own, arena *memory, key_record *removed) {
    key_record **link = bucket_of(own, removed->hash);
    while (*link != removed)
        link = &(*link)->next;
    *link = removed->next;
    *(removed->older ? &removed->older->newer : &own->oldest) = removed->newer;
    *(removed->newer ? &removed->newer->older : &own->newest) = removed->older;
    if (own->hand == removed)
        own->hand = removed->newer;
    own->count--;
    ce_arena_give(memory, removed, record_bytes(own, removed->value.length));
}
