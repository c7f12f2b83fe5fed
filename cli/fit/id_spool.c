/* A row's record is its id in each list, then its fold. An id takes one byte until a block has one
 * that needs two, and then two until one needs four. So the rows at which each list widened are all
 * that it takes to find a record, and memory does not grow with the rows. */
#include "fit/id_spool.h"

#include <assert.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/save.h"
#include "tally/tally.h"

/* The temporary folder may itself be held in memory. */
enum { MOST_BYTES = 512 << 20 };

typedef struct {
    int64_t two_from; /* a row, or INT64_MAX */
    int64_t four_from;
} widening;

/* One worker's block. */
typedef struct {
    batch_ids found;
    uint8_t *widths; /* by list */
    size_t record_bytes;
    char *records;
} spool_scratch;

struct id_spool {
    int descriptor; /* or -1 */
    size_t lists;
    bool has_folds;
    /* Belong to id_spool_take. */
    widening *widenings; /* by list */
    int64_t taken_rows;
    uint64_t tally_identity;
    /* Belongs to id_spool_write. */
    int64_t kept_rows;
    spool_scratch scratch[MAX_THREADS];
};

catenc_status id_spool_create(const catenc_tally *tally, id_spool **spool, catenc_error *error) {
    ALLOCATE(*spool, 1, error);
    id_spool *made = *spool;
    /* A record has one id a list, so rows with members are read again. */
    made->descriptor = tally->plan->has_members ? -1 : open_scratch_file();
    made->lists = tally->plan->served_vocabulary_count;
    made->has_folds = tally->plan->needs_folds;
    made->tally_identity = tally->identity;
    ALLOCATE(made->widenings, made->lists, error);
    for (size_t list = 0; list < made->lists; list++)
        made->widenings[list] = (widening){INT64_MAX, INT64_MAX};
    for (size_t i = 0; i < MAX_THREADS; i++)
        ALLOCATE(made->scratch[i].widths, made->lists, error);
    return CATENC_OK;
}

void id_spool_free(id_spool *spool) {
    if (!spool)
        return;
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    for (size_t i = 0; i < MAX_THREADS; i++) {
        ce_batch_ids_clear(&spool->scratch[i].found);
        ce_release(spool->scratch[i].widths);
        ce_release(spool->scratch[i].records);
    }
    ce_release(spool->widenings);
    ce_release(spool);
}

static int64_t offset_of(const id_spool *spool, int64_t row) {
    int64_t offset = spool->has_folds ? row : 0;
    for (const widening *list = spool->widenings; list < spool->widenings + spool->lists; list++)
        offset += row + MAX(row - list->two_from, 0) + 2 * MAX(row - list->four_from, 0);
    return offset;
}

/* Sets the widths of the record of `row`, and returns the first row that has others. */
static int64_t lay_out(const id_spool *spool, int64_t row, spool_scratch *own) {
    int64_t end = INT64_MAX;
    own->record_bytes = spool->has_folds;
    for (size_t list = 0; list < spool->lists; list++) {
        widening at = spool->widenings[list];
        own->widths[list] = row < at.two_from ? 1 : row < at.four_from ? 2 : 4;
        own->record_bytes += own->widths[list];
        if (row < at.four_from)
            end = MIN(end, row < at.two_from ? at.two_from : at.four_from);
    }
    return end;
}

static void widen(widening *list, const uint32_t *ids, const row_block *block) {
    if (list->four_from != INT64_MAX)
        return;
    uint32_t all_bits = 0;
    for (size_t row = 0; row < block->count; row++)
        all_bits |= ids[row];
    if (all_bits > UINT8_MAX)
        list->two_from = MIN(list->two_from, block->first_row);
    if (all_bits > UINT16_MAX)
        list->four_from = block->first_row;
}

void id_spool_take(id_spool *spool, const row_block *block, catenc_batch *batch) {
    spool_scratch *own = &spool->scratch[block->worker];
    if (spool->descriptor < 0 || spool->taken_rows != block->first_row ||
        !batch->remembered.tally_identity || offset_of(spool, block->first_row) > MOST_BYTES)
        return;
    own->found = batch->remembered;
    batch->remembered = (batch_ids){0};
    spool->taken_rows += (int64_t)block->count;
    for (size_t list = 0; list < spool->lists; list++)
        widen(&spool->widenings[list], own->found.ids[list], block);
    lay_out(spool, block->first_row, own);
}

/* Every list is copied for so many rows while their records are in the cache. */
enum { TILE_ROWS = 512 };

ALWAYS_INLINE void scatter(const void *values, size_t size, size_t count, size_t width, char *place,
                           size_t stride) {
#pragma GCC unroll 8
    for (size_t row = 0; row < count; row++)
        memcpy(place + row * stride, (const char *)values + row * size, width);
}

catenc_status id_spool_pack(void *context, const row_block *block, catenc_error *error) {
    id_spool *spool = context;
    spool_scratch *own = &spool->scratch[block->worker];
    if (!own->found.tally_identity)
        return CATENC_OK;
    assert(own->found.list_count >= spool->lists); /* it has those of units too */
    const size_t stride = own->record_bytes;
    RESERVE_UNSET(own->records, block->count * stride, error);
    for (size_t first = 0; first < block->count; first += TILE_ROWS) {
        const size_t count = MIN((size_t)TILE_ROWS, block->count - first);
        char *place = own->records + first * stride;
        for (size_t list = 0; list < spool->lists; place += own->widths[list++]) {
            const uint32_t *ids = own->found.ids[list] + first;
            if (own->widths[list] == 1)
                scatter(ids, sizeof *ids, count, 1, place, stride);
            else if (own->widths[list] == 2)
                scatter(ids, sizeof *ids, count, 2, place, stride);
            else
                scatter(ids, sizeof *ids, count, 4, place, stride);
        }
        if (spool->has_folds)
            scatter(own->found.folds + first, 1, count, 1, place, stride);
    }
    return CATENC_OK;
}

catenc_status id_spool_write(void *context, const row_block *block, catenc_error *error) {
    (void)error;
    id_spool *spool = context;
    spool_scratch *own = &spool->scratch[block->worker];
    if (own->found.tally_identity && spool->kept_rows == block->first_row &&
        ce_write_fully(spool->descriptor, own->records, block->count * own->record_bytes))
        spool->kept_rows += (int64_t)block->count;
    ce_batch_ids_clear(&own->found);
    return CATENC_OK;
}

/* Reads four bytes for each id, and so up to three past the last record. */
static void unpack(const id_spool *spool, const spool_scratch *own, size_t first, size_t count,
                   const batch_ids *found) {
    const size_t stride = own->record_bytes;
    const char *place = own->records;
    for (size_t list = 0; list < spool->lists; place += own->widths[list++]) {
        const uint32_t mask = UINT32_MAX >> (32 - 8 * own->widths[list]);
        uint32_t *ids = found->ids[list] + first;
#pragma GCC unroll 8
        for (size_t row = 0; row < count; row++)
            ids[row] = load32(place + row * stride) & mask;
    }
    uint8_t *folds = found->folds + first;
    for (size_t row = 0; spool->has_folds && row < count; row++)
        folds[row] = (uint8_t)place[row * stride];
}

catenc_status id_spool_recall(id_spool *spool, const row_block *block, catenc_batch *batch,
                              catenc_error *error) {
    const int64_t end = block->first_row + (int64_t)block->count;
    if (end > spool->kept_rows)
        return CATENC_OK;
    batch_ids *found = &batch->remembered;
    ALLOCATE_UNSET(found->folds, block->count, error);
    ALLOCATE(found->ids, spool->lists, error);
    found->list_count = spool->lists;
    for (size_t list = 0; list < spool->lists; list++)
        ALLOCATE_UNSET(found->ids[list], block->count, error);
    spool_scratch *own = &spool->scratch[block->worker];
    for (int64_t row = block->first_row; row < end;) {
        const int64_t change = lay_out(spool, row, own);
        const size_t count = (size_t)(MIN(change, end) - row);
        const size_t bytes = count * own->record_bytes;
        RESERVE(own->records, bytes + sizeof(uint32_t), error);
        if (pread(spool->descriptor, own->records, bytes, offset_of(spool, row)) != (ssize_t)bytes)
            return CATENC_OK;
        unpack(spool, own, (size_t)(row - block->first_row), count, found);
        row += (int64_t)count;
    }
    found->tally_identity = spool->tally_identity;
    found->tally_rows = end;
    return CATENC_OK;
}
