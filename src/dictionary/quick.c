#include "dictionary/quick.h"

#include "dictionary/kernels.h"

enum { MASK_WORDS = KEY_BLOCK / 64 };

static void probe_homes(const dictionary *index, raw_rows rows, size_t count, raw_block *block,
                        uint32_t *ids) {
    size_t done = 0;
    memset(block->empty, 0, sizeof block->empty);
    memset(block->taken, 0, sizeof block->taken);
#ifdef __x86_64__
    if (index->uses_avx2) {
        done = count / 8 * 8;
        ce_place_keys_avx2(index, rows, done, block);
        ce_probe_homes_avx2(index, done, block, ids);
    }
#endif
    if (done < count) {
        ce_place_keys(index, rows, done, count, block);
        ce_probe_homes(index, done, count, block, ids);
    }
}

/* For the keys whose own slot is taken. It goes in rounds, a slot further each, so that no branch
 * depends on a key. Marks those that reach an empty slot in `absent`. */
static void probe_further(const dictionary *index, raw_block *block, uint32_t *ids,
                          uint64_t *absent) {
    const slot *slots = index->slots;
    const size_t mask = index->mask;
    uint32_t going[KEY_BLOCK];
    size_t left = 0;
    for (size_t word = 0; word < MASK_WORDS; word++) {
        for (uint64_t bits = load64(block->taken + 8 * word); bits; bits &= bits - 1) {
            going[left] = (uint32_t)(64 * word) + (uint32_t)__builtin_ctzll(bits);
            prefetch(&slots[(block->places[going[left++]] + 2) & mask]);
        }
    }
    for (size_t round = left; round > 0; round = left) {
        left = 0;
        for (size_t i = 0; i < round; i++) {
            uint32_t row = going[i];
            block->places[row] = (uint32_t)((block->places[row] + 1) & mask);
            const slot *here = &slots[block->places[row]];
            bool is_empty = here->tail == 0;
            ids[row] = here->next_id - 1;
            absent[row / 64] |= (uint64_t)is_empty << row % 64;
            going[left] = row;
            left += slot_differs(here, &block->keys[row]) & !is_empty;
        }
    }
}

static bool may_have_other_key(const slot *text) {
    size_t length = (text->tail >> 24) - 1;
    return (text->tail != TAIL_INTEGER) &
           ((length - 1 >= INLINE_BYTES) |
            may_need_rule(text->word, ((const unsigned char *)text)[(length - 1) % sizeof *text]));
}

static bool is_quick(const dictionary *index, const column *source, column_layout layout,
                     size_t first, size_t count) {
    if (layout == LAYOUT_OTHER || ce_column_may_have_nulls(source, first, count) ||
        (layout <= LAYOUT_TEXTS && index->uninlined > index->size / 8))
        return false;
    if (layout > LAYOUT_OFFSETS_64)
        return true;
    /* Arrow's buffers have no padding to load from. */
    int64_t end = column_integer(source, first + count);
    return end + TEXT_LOAD <= column_integer(source, source->rows) &&
           end - column_integer(source, first) <= INT32_MAX;
}

bool ce_find_quickly(const dictionary *index, const column *source, size_t first, size_t count,
                     uint32_t *ids, miss_list *missed, row_list *unsure) {
    raw_rows rows = {.layout = column_layout_of(source), .more = source->text};
    rows.reads_integers = rows.layout <= LAYOUT_TEXTS && index->has_integers;
    if (!is_quick(index, source, rows.layout, first, count))
        return false;
    if (rows.layout == LAYOUT_PAIRS) {
        rows.values = (const char *)source->buffers[0] + 4 * first;
        rows.more = (const char *)source->buffers[1] + 4 * first;
    } else {
        rows.values = source->values + (source->offset + first) * source->width;
    }
    raw_block block;
    uint64_t absent[MASK_WORDS];
    probe_homes(index, rows, count, &block, ids);
    memcpy(absent, block.empty, sizeof absent);
    probe_further(index, &block, ids, absent);

    const uint32_t unseen = index->size;
    size_t misses = 0;
    size_t doubts = 0;
    for (size_t word = 0; word < MASK_WORDS; word++) {
        for (uint64_t bits = absent[word]; bits; bits &= bits - 1) {
            uint32_t row = (uint32_t)(64 * word) + (uint32_t)__builtin_ctzll(bits);
            ids[row] = unseen;
            unsure->rows[doubts] = (uint32_t)misses;
            missed->items[misses++] = (miss){row, block.places[row], block.keys[row].tail};
            doubts += rows.layout <= LAYOUT_TEXTS && may_have_other_key(&block.keys[row]);
        }
    }
    missed->count = misses;
    unsure->count = doubts;
    return true;
}
