#include "dictionary/kernels.h"

ALWAYS_INLINE slot masked_text(const char *data, size_t length) {
    static const unsigned char mask[24] = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF,
                                           0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};
    length = MIN(length, INLINE_BYTES + 1);
    const unsigned char *keep = mask + 12 - length;
    key packed = inline_key(load64(data) & load64(keep),
                            load32(data + 8) & load32(keep + 8) & 0xFFFFFF, length);
    return (slot){packed.word, packed.tail, 0};
}

ALWAYS_INLINE slot read_row(raw_rows rows, column_layout layout, size_t row) {
    const char *values = rows.values;
    switch (layout) {
    case LAYOUT_OFFSETS_32:
        return masked_text(rows.more + load32(values + 4 * row),
                           load32(values + 4 * row + 4) - load32(values + 4 * row));
    case LAYOUT_OFFSETS_64:
        return masked_text(rows.more + load64(values + 8 * row),
                           load64(values + 8 * row + 8) - load64(values + 8 * row));
    case LAYOUT_VIEWS:
        return masked_text(values + 16 * row + 4, load32(values + 16 * row));
    case LAYOUT_TEXTS:
        return careful_text(((const catenc_text *)(const void *)values)[row]);
    case LAYOUT_INT32:
        return (slot){(uint64_t)(int32_t)load32(values + 4 * row), TAIL_INTEGER, 0};
    case LAYOUT_INT64:
        return (slot){load64(values + 8 * row), TAIL_INTEGER, 0};
    default:
        return (slot){load32(values + 4 * row) | (uint64_t)load32(rows.more + 4 * row) << 32,
                      inline_key(0, 0, 8).tail, 0};
    }
}

void ce_place_keys(const dictionary *index, raw_rows rows, size_t first, size_t end,
                   raw_block *block) {
#define READ_ALL(layout)                                                                           \
    for (size_t row = first; row < end; row++)                                                     \
    block->keys[row] = read_row(rows, layout, row)
    FOR_LAYOUT(rows.layout, READ_ALL);
#undef READ_ALL
    const uint64_t seeds[2] = {index->seeds[0], index->seeds[1]};
    const slot *slots = index->slots;
    const int shift = index->shift;
    for (size_t row = first; row < end; row++) {
        if (rows.reads_integers)
            settle_integer(&block->keys[row]);
        block->places[row] =
            short_hash(seeds, block->keys[row].word, block->keys[row].tail) >> shift;
        prefetch(&slots[block->places[row]]);
    }
}

void ce_probe_homes(const dictionary *index, size_t first, size_t end, raw_block *block,
                    uint32_t *ids) {
    const slot *slots = index->slots;
    for (size_t group = first; group < end; group += 8) {
        unsigned empty = 0;
        unsigned differs = 0;
        for (size_t row = MIN(group + 8, end); row-- > group;) {
            const slot *here = &slots[block->places[row]];
            ids[row] = here->next_id - 1;
            empty = empty << 1 | (here->tail == 0);
            differs = differs << 1 | slot_differs(here, &block->keys[row]);
        }
        block->empty[group / 8] = (uint8_t)empty;
        block->taken[group / 8] = (uint8_t)(differs & ~empty);
    }
}
