#include "dictionary/dictionary.h"

#include <assert.h>

#include "base/cpu.h"
#include "base/parallel.h"
#include "base/platform.h"

enum { FIRST_BITS = 4 };
/* How many keys ahead a loop that fills slots asks for them. */
enum { WRITES_AHEAD = 24 };

static size_t home_of(const dictionary *index, slot entry) {
    return slot_hash(index->seeds, entry.word, entry.tail) >> index->shift;
}

enum { TASK_SLOTS = 64 * 1024, TASK_KEYS = 4096 };

static catenc_status clear_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const dictionary *index = context;
    const size_t first = task * TASK_SLOTS;
    memset(index->slots + first, 0, MIN(TASK_SLOTS, index->mask + 1 - first) * sizeof(slot));
    return CATENC_OK;
}

/* Threads claim a slot by its tail, and read nothing else of one. Which key wins a slot may differ
 * from run to run, but no id does. */
ALWAYS_INLINE bool claim_slot(slot *here, uint32_t tail, bool is_shared) {
    uint32_t empty = 0;
    if (__atomic_load_n(&here->tail, __ATOMIC_RELAXED) != 0)
        return false;
    if (!is_shared)
        here->tail = tail;
    return !is_shared || __atomic_compare_exchange_n(&here->tail, &empty, tail, false,
                                                     __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

typedef struct {
    const dictionary *index;
    bool is_shared;
} refilling;

/* Keys go back in order of id, so the earliest, which tend to be the commonest, get their own
 * slots. */
static catenc_status refill_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    const refilling job = *(const refilling *)context;
    const slot *entries = job.index->entries + task * TASK_KEYS;
    const size_t count = MIN(TASK_KEYS, job.index->size - task * TASK_KEYS);
    const size_t mask = job.index->mask;
    slot *slots = job.index->slots;
    uint32_t homes[TASK_KEYS];
    for (size_t i = 0; i < count; i++)
        homes[i] = (uint32_t)home_of(job.index, entries[i]);
    for (size_t i = 0; i < count; i++) {
        prefetch_to_write(&slots[homes[MIN(i + WRITES_AHEAD, count - 1)]]);
        size_t at = homes[i];
        while (!claim_slot(&slots[at], entries[i].tail, job.is_shared))
            at = (at + 1) & mask;
        slots[at].word = entries[i].word;
        slots[at].next_id = entries[i].next_id;
    }
    return CATENC_OK;
}

catenc_status ce_dictionary_grow(dictionary *index, size_t size, int threads, catenc_error *error) {
    size = MIN(size, (size_t)MAX_CATEGORIES);
    if (index->slots && size <= size_limit(index->mask + 1))
        return CATENC_OK;
    int bits = FIRST_BITS;
    while (size > size_limit((size_t)1 << bits))
        bits++;
    slot *slots;
    ALLOCATE_UNSET(slots, (size_t)1 << bits, error);
    ce_release(index->slots);
    index->slots = slots;
    index->mask = ((size_t)1 << bits) - 1;
    index->shift = 32 - bits;
    threads = ce_threads_for(threads, 2 * (size_t)index->size);
    refilling job = {index, threads > 1};
    TRY(ce_parallel_for(threads, index->mask / TASK_SLOTS + 1, clear_task, index, error));
    return ce_parallel_for(threads, ((size_t)index->size + TASK_KEYS - 1) / TASK_KEYS, refill_task,
                           &job, error);
}

catenc_status ce_dictionary_reserve(dictionary *index, size_t size, catenc_error *error) {
    RESERVE_UNSET(index->entries, MIN(size, (size_t)MAX_CATEGORIES), error);
    return ce_dictionary_grow(index, size, 1, error);
}

/* Asking the system for each dictionary would be most of the cost of a small batch. So it is asked
 * once, and seeds follow from that secret; none of them ever leaves the process. */
static uint64_t next_seed(void) {
    static _Atomic uint64_t secret;
    static _Atomic uint64_t drawn;
    if (secret == 0)
        secret = ce_random_seed();
    return mix64(secret + mix64(drawn++));
}

catenc_status ce_dictionary_create(dictionary **created, catenc_error *error) {
    dictionary *index;
    *created = NULL;
    ALLOCATE(index, 1, error);
    /* Unknown seeds keep anyone from choosing keys that collide. No result depends on them. */
    index->seeds[0] = next_seed();
    index->seeds[1] = next_seed();
    /* Each 16 bits multiply some of the text. They are odd, so that none is zero and hides it. */
    for (size_t i = 0; i < COUNT_OF(index->text_secrets); i++)
        index->text_secrets[i] =
            mix64(index->seeds[0] + mix64(index->seeds[1] + i)) | UINT64_C(0x0001000100010001);
    index->uses_avx2 = may_use_avx2();
    index->integers = (integer_range){0, INT64_MAX, INT64_MIN};
    index->missing_id = NO_ID;
    atomic_init(&index->owners, 1);
    catenc_status status = ce_dictionary_reserve(index, 0, error);
    if (status != CATENC_OK)
        ce_dictionary_free(index);
    *created = status == CATENC_OK ? index : NULL;
    return status;
}

dictionary *ce_dictionary_share(dictionary *shared) {
    if (shared)
        shared->owners++;
    return shared;
}

void ce_dictionary_free(dictionary *shared) {
    if (!shared || --shared->owners > 0)
        return;
    ce_release(shared->slots);
    ce_release(shared->entries);
    ce_release(shared->arena);
    ce_release(shared);
}

catenc_status ce_dictionary_own(dictionary **shared, catenc_error *error) {
    dictionary *old = *shared;
    if (old->owners == 1)
        return CATENC_OK;
    dictionary *copy;
    ALLOCATE(copy, 1, error);
    *copy = (dictionary){.slots = ce_duplicate(old->slots, old->mask + 1, sizeof(slot)),
                         .mask = old->mask,
                         .shift = old->shift,
                         .seeds = {old->seeds[0], old->seeds[1]},
                         .uses_avx2 = old->uses_avx2,
                         .size = old->size,
                         .integers = old->integers,
                         .missing_id = old->missing_id,
                         .entries = ce_duplicate(old->entries, old->size, sizeof(slot)),
                         .arena = ce_duplicate(old->arena, old->arena_length, 1),
                         .arena_length = old->arena_length,
                         .owners = 1};
    memcpy(copy->text_secrets, old->text_secrets, sizeof old->text_secrets);
    if (!copy->slots || !copy->entries || !copy->arena) {
        ce_dictionary_free(copy);
        return FAIL_MEMORY(error);
    }
    ce_dictionary_free(old);
    *shared = copy;
    return CATENC_OK;
}

/* Room is made first, so that the loop works on a copy of the dictionary, held in registers. */
static catenc_status insert(dictionary *shared, const miss *misses, size_t count, uint32_t *ids,
                            catenc_error *error) {
    size_t text_bytes = 0;
    for (size_t i = 0; i < MIN(count, WRITES_AHEAD); i++)
        prefetch_to_write(&shared->slots[misses[i].place]);
    for (size_t i = 0; i < count; i++)
        text_bytes += misses[i].value.length;
    if (text_bytes > 0)
        RESERVE_UNSET(shared->arena, shared->arena_length + text_bytes, error);
    const dictionary index = {.slots = shared->slots, .mask = shared->mask, .arena = shared->arena};
    slot *entries = shared->entries;
    uint32_t size = shared->size;
    integer_range integers = shared->integers;
    size_t arena_length = shared->arena_length;
    size_t i = 0;
    for (; i < count; i++) {
        const miss *later = &misses[MIN(i + WRITES_AHEAD, count - 1)];
        prefetch_to_write(&index.slots[later->place]);
        prefetch_to_write(&ids[later->row]);
        prefetch_past(later, STREAM_AHEAD * 4);
        const key value = misses[i].value;
        slot *here = probe_from(&index, value, value.tail, misses[i].place);
        if (here->tail != 0) {
            ids[misses[i].row] = here->next_id - 1;
            continue;
        }
        if (size == MAX_CATEGORIES)
            break;
        uint64_t word = value.word;
        if (key_is_long(value)) {
            prefetch_past(index.arena + arena_length, STREAM_AHEAD);
            prefetch_past(value.data, STREAM_AHEAD);
            copy_long_text(index.arena + arena_length, value.data, value.length);
            word = (uint64_t)arena_length << LENGTH_BITS | value.length;
            arena_length += value.length;
        } else if (value.tail == TAIL_INTEGER) {
            integers = (integer_range){integers.count + 1, MIN(integers.lowest, (int64_t)word),
                                       MAX(integers.highest, (int64_t)word)};
        } else if (key_is_missing(value)) {
            shared->missing_id = size;
        }
        /* In two halves: copying a slot whole would wait on the narrow stores before it. */
        prefetch_past(&entries[size], STREAM_AHEAD);
        here->word = entries[size].word = word;
        uint64_t rest = value.tail | (uint64_t)(size + 1) << 32;
        memcpy((char *)here + offsetof(slot, tail), &rest, sizeof rest);
        memcpy((char *)&entries[size] + offsetof(slot, tail), &rest, sizeof rest);
        ids[misses[i].row] = size++;
    }
    assert(size <= size_limit(index.mask + 1));
    shared->size = size;
    shared->integers = integers;
    shared->arena_length = arena_length;
    if (i < count)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "a column has more categories than the limit of %d; use hash", MAX_CATEGORIES);
    return CATENC_OK;
}

catenc_status ce_dictionary_add_misses(dictionary *index, miss *misses, size_t count, size_t mask,
                                       uint32_t *ids, catenc_error *error) {
    assert(count <= KEY_BLOCK);
    assert(index->owners == 1);
    TRY(ce_dictionary_reserve(index, index->size + count, error));
    for (size_t i = 0; mask != index->mask && i < count; i++)
        misses[i].place =
            slot_hash(index->seeds, misses[i].value.word, misses[i].value.tail) >> index->shift;
    return insert(index, misses, count, ids, error);
}

catenc_status ce_dictionary_add_block(dictionary *index, const key *keys, size_t count,
                                      uint32_t *ids, catenc_error *error) {
    assert(count <= KEY_BLOCK);
    miss misses[KEY_BLOCK];
    for (uint32_t i = 0; i < count; i++) {
        misses[i] = (miss){keys[i], i, 0};
        misses[i].value.tail = slot_tail(index, keys[i]);
    }
    return ce_dictionary_add_misses(index, misses, count, 0, ids, error); /* no table's mask is 0 */
}

catenc_status ce_dictionary_add(dictionary *index, key value, uint32_t *id, catenc_error *error) {
    return ce_dictionary_add_block(index, &value, 1, id, error);
}

/* Empties a slot, and moves back each later one that could no longer be reached. */
static void remove_slot(dictionary *index, size_t hole) {
    for (size_t at = (hole + 1) & index->mask; index->slots[at].tail; at = (at + 1) & index->mask) {
        size_t probes = (at - home_of(index, index->slots[at])) & index->mask;
        if (probes >= ((at - hole) & index->mask)) {
            index->slots[hole] = index->slots[at];
            hole = at;
        }
    }
    index->slots[hole] = (slot){0};
}

void ce_dictionary_truncate(dictionary *index, uint32_t size) {
    assert(size >= index->size || index->owners == 1);
    for (; index->size > size; index->size--) {
        slot entry = index->entries[index->size - 1];
        size_t at = home_of(index, entry);
        while (index->slots[at].next_id != entry.next_id)
            at = (at + 1) & index->mask;
        remove_slot(index, at);
        index->integers.count -= entry.tail == TAIL_INTEGER;
        if (entry.tail & TAIL_LONG)
            index->arena_length = entry.word >> LENGTH_BITS;
        if (entry.tail == TAIL_MISSING)
            index->missing_id = NO_ID;
    }
}
