#include "dictionary/codes.h"

#include <assert.h>

/* A table may be so many times as long as its keys, which keeps it no larger than their slots. */
enum { SPARSEST = 8, ALWAYS_DENSE = 4096 };

catenc_status ce_codes_start(code_table *table, size_t span, uint32_t id, catenc_error *error) {
    ce_release(table->ids);
    *table = (code_table){.span = span, .null_id = id};
    ALLOCATE_UNSET(table->ids, span + 1, error);
    uint32_t *ids = table->ids;
    for (size_t place = 0; place <= span; place++)
        ids[place] = id;
    return CATENC_OK;
}

catenc_status ce_codes_of_integers(code_table *table, const column *source, const dictionary *index,
                                   size_t rows, uint32_t absent_id, catenc_error *error) {
    const integer_range known = index->integers;
    const uint64_t width = (uint64_t)known.highest - (uint64_t)known.lowest;
    const size_t margin = absent_id == NO_ID ? width / 4 + 64 : 0;
    /* Offsets wrap, so near either end of int64 two numbers could share a place. So could a uint64
     * past int64 and a negative key; and such a number's key is text, which has no place at all. */
    const bool is_wide = source->type == TYPE_UNSIGNED && source->width == 8;
    if (!column_is_integer(source) || known.count == 0 || known.lowest < INT64_MIN / 2 ||
        known.highest > INT64_MAX / 2 ||
        (is_wide && (known.lowest < 0 || !holds_only_integers(index))) ||
        width > SPARSEST * (uint64_t)known.count + ALWAYS_DENSE || width + index->size > rows / 4)
        return CATENC_OK;
    TRY(ce_codes_start(table, width + 1 + 2 * margin, absent_id, error));
    table->lowest = MAX(known.lowest - (int64_t)margin, is_wide ? 0 : INT64_MIN);
    table->null_id = MIN(index->missing_id, absent_id == NO_ID ? NO_ID : absent_id + 1);
    for (uint32_t id = 0; id < index->size; id++)
        if (index->entries[id].tail == TAIL_INTEGER)
            table->ids[index->entries[id].word - (uint64_t)table->lowest] = id;
    return CATENC_OK;
}

/* The part of the table that serves a chunk. */
static code_table part_for(const code_table *table, const column *chunk) {
    return !chunk->levels ? *table
                          : (code_table){table->ids + chunk->levels->start, 0, chunk->levels->rows,
                                         table->null_id};
}

/* A number below `lowest` wraps, and so lands on the last entry as one above the span does. */
ALWAYS_INLINE size_t place_of(code_table part, int64_t number) {
    return MIN((uint64_t)number - (uint64_t)part.lowest, part.span);
}

ALWAYS_INLINE void gather(code_table part, column_run run, size_t width, bool is_signed,
                          uint32_t *ids) {
    const char *values = run_values(run);
#pragma GCC unroll 8
    for (size_t row = 0; row < run.count; row++) {
        ids[row] = part.ids[place_of(part, load_integer(values + row * width, width, is_signed))];
        __asm__(""); /* the compiler's vector form of this loop is slower */
    }
}

void ce_codes_gather(const code_table *table, column_run run, uint32_t *ids) {
    const code_table part = part_for(table, run.chunk);
#define GATHER(width, is_signed) gather(part, run, width, is_signed, ids)
    FOR_INTEGER_TYPE(run.chunk, GATHER);
#undef GATHER
    FOR_EACH_NULL(run, row) {
        ids[row] = part.null_id;
    }
}

ALWAYS_INLINE void find_places(column_run run, size_t width, bool is_signed, uint32_t *places) {
    const char *values = run_values(run);
    const uint32_t start = (uint32_t)run.chunk->levels->start;
    const uint32_t span = (uint32_t)run.chunk->levels->rows;
    for (size_t row = 0; row < run.count; row++) {
        const uint64_t index = (uint64_t)load_integer(values + row * width, width, is_signed);
        /* In 32 bits where they are enough, which makes vector code. */
        places[row] = start + (width < 8 ? MIN((uint32_t)index, span) : (uint32_t)MIN(index, span));
    }
}

void ce_codes_places(const code_table *table, column_run run, uint32_t *places) {
#define FIND(width, is_signed) find_places(run, width, is_signed, places)
    FOR_INTEGER_TYPE(run.chunk, FIND);
#undef FIND
    FOR_EACH_NULL(run, row) {
        places[row] = (uint32_t)table->span + 1;
    }
}

void ce_codes_learn(code_table *table, const column *source, size_t first, const miss *misses,
                    size_t count, const uint32_t *ids) {
    assert(count <= KEY_BLOCK);
    uint32_t *entries[KEY_BLOCK];
    for (size_t i = 0; i < count; i++) {
        size_t row = first + misses[i].row;
        const column *chunk = column_chunk(source, &row);
        const code_table part = part_for(table, chunk);
        const size_t place = place_of(part, column_integer(chunk, row));
        const bool is_null = column_is_null(chunk, row);
        if (!is_null && place == part.span && !chunk->levels) {
            ce_release(table->ids);
            table->ids = NULL;
            return;
        }
        entries[i] = is_null ? &table->null_id : &part.ids[place];
        prefetch_to_write(entries[i]);
    }
    for (size_t i = 0; i < count; i++)
        *entries[i] = ids[misses[i].row];
}
