#include "dictionary/order.h"

enum { SMALL_SORT = 48 };

static void insertion_sort(ranked_id *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        ranked_id item = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].rank > item.rank; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* A radix sort from the highest byte that differs. No input can make it slow. */
void ce_sort_ranked_in(ranked_id *items, ranked_id *spare, size_t count) {
    if (count <= SMALL_SORT) {
        insertion_sort(items, count);
        return;
    }
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= items[i].rank ^ items[0].rank;
    if (differing == 0)
        return;
    int shift = MAX(56 - __builtin_clzll(differing), 0);
    size_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(items[i].rank >> shift & 0xFF) + 1]++;
    for (size_t digit = 1; digit <= 256; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        spare[starts[items[i].rank >> shift & 0xFF]++] = items[i];
    memcpy(items, spare, count * sizeof *items);
    for (size_t digit = 0, begin = 0; shift > 0 && digit < 256; begin = starts[digit++])
        ce_sort_ranked_in(items + begin, spare, starts[digit] - begin);
}

catenc_status ce_sort_ranked(ranked_id *items, size_t count, catenc_error *error) {
    ranked_id *spare;
    ALLOCATE(spare, count, error);
    ce_sort_ranked_in(items, spare, count);
    ce_release(spare);
    return CATENC_OK;
}

/* Sorts the items, copies their ids out, and frees them. */
static catenc_status finish_sort(ranked_id *items, size_t count, uint32_t *ids,
                                 catenc_error *error) {
    catenc_status status = ce_sort_ranked(items, count, error);
    for (size_t i = 0; status == CATENC_OK && i < count; i++)
        ids[i] = items[i].id;
    ce_release(items);
    return status;
}

catenc_status ce_sort_by_count(uint32_t *ids, size_t count, const double *counts,
                               catenc_error *error) {
    ranked_id *items;
    ALLOCATE(items, count, error);
    for (size_t i = 0; i < count; i++)
        items[i] = (ranked_id){~rank_of_number(counts[ids[i]]), ids[i]};
    return finish_sort(items, count, ids, error);
}

/* Keys sort by a sequence of 64-bit ranks, one for each depth. */
typedef struct {
    const dictionary *index;
    bool numeric;
    ranked_id *spare;
} key_sorter;

/* An integer's text may be too long for an int64. Anything else is not an integer. */
static bool is_integer(key value) {
    if (!key_is_long(value))
        return value.tail == TAIL_INTEGER;
    size_t first = value.data[0] == '-';
    for (size_t i = first; i < value.length; i++)
        if (value.data[i] < '0' || value.data[i] > '9')
            return false;
    return value.data[first] != '0';
}

/* Seven bytes from `start`, above how many of them exist: 8 where more follow. */
static uint64_t text_rank(catenc_text text, size_t start) {
    size_t left = text.length - MIN(start, text.length);
    uint64_t bytes = 0;
    if (left > 0)
        memcpy(&bytes, text.data + start, MIN(left, 7));
    return __builtin_bswap64(bytes) | MIN(left, 8);
}

/* Integers go by value as far as an int64 reaches; past that by length, and then by digits. */
static uint64_t rank_at(const key_sorter *sorter, uint32_t id, size_t depth, bool *has_more) {
    key value = dictionary_key(sorter->index, id);
    if (sorter->numeric && !key_is_long(value))
        return depth == 0 ? value.word ^ UINT64_C(1) << 63 : UINT64_C(1) << 63;
    char buffer[NUMBER_TEXT];
    catenc_text text = ce_key_text(value, buffer);
    uint64_t flip = sorter->numeric && text.data[0] == '-' ? UINT64_MAX : 0;
    if (sorter->numeric && depth < 2) {
        *has_more = true;
        return (depth == 0 ? UINT64_MAX : UINT64_C(1) << 63 | text.length) ^ flip;
    }
    uint64_t rank = text_rank(text, 7 * (sorter->numeric ? depth - 2 : depth));
    *has_more |= (rank & 0xFF) == 8;
    return rank ^ flip;
}

/* Recurses into each run of ties but the largest, so the stack grows with log(count) however long
 * the keys' common prefixes are. */
static void sort_keys(const key_sorter *sorter, ranked_id *items, size_t count, size_t depth) {
    for (bool has_more = true; has_more && count > 1; depth++) {
        has_more = false;
        for (size_t i = 0; i < count; i++)
            items[i].rank = rank_at(sorter, items[i].id, depth, &has_more);
        ce_sort_ranked_in(items, sorter->spare, count);
        ranked_id *largest = items;
        size_t largest_count = 0;
        for (size_t begin = 0, end = 0; has_more && begin < count; begin = end) {
            while (end < count && items[end].rank == items[begin].rank)
                end++;
            if (end - begin <= largest_count) {
                sort_keys(sorter, items + begin, end - begin, depth + 1);
                continue;
            }
            sort_keys(sorter, largest, largest_count, depth + 1);
            largest = items + begin;
            largest_count = end - begin;
        }
        items = largest;
        count = largest_count;
    }
}

catenc_status ce_sorted_ids(const dictionary *index, uint32_t **sorted, catenc_error *error) {
    ranked_id *items = ce_allocate(2 * (size_t)index->size, sizeof *items);
    *sorted = items ? ce_allocate(index->size, sizeof **sorted) : NULL;
    if (!*sorted) {
        ce_release(items);
        return FAIL_MEMORY(error);
    }
    key_sorter sorter = {index, true, items + index->size};
    size_t count = 0;
    for (uint32_t id = 0; id < index->size; id++) {
        if (id == index->missing_id)
            continue;
        sorter.numeric = sorter.numeric && is_integer(dictionary_key(index, id));
        items[count++].id = id;
    }
    sort_keys(&sorter, items, count, 0);
    for (size_t i = 0; i < index->size; i++)
        (*sorted)[i] = i < count ? items[i].id : index->missing_id;
    ce_release(items);
    return CATENC_OK;
}

static catenc_status sort_by_part(const dictionary *index, const dictionary *part, size_t position,
                                  uint32_t *ids, catenc_error *error) {
    uint32_t *part_order;
    TRY(ce_sorted_ids(part, &part_order, error));
    uint32_t *ranks = ce_allocate(part->size, sizeof *ranks);
    ranked_id *items = ranks ? ce_allocate(index->size, sizeof *items) : NULL;
    for (uint32_t rank = 0; items && rank < part->size; rank++)
        ranks[part_order[rank]] = rank;
    for (size_t i = 0; items && i < index->size; i++)
        items[i] = (ranked_id){ranks[dictionary_part(index, ids[i], position)], ids[i]};
    ce_release(part_order);
    ce_release(ranks);
    return items ? finish_sort(items, index->size, ids, error) : FAIL_MEMORY(error);
}

catenc_status ce_sorted_tuples(const dictionary *index, const dictionary *const *parts,
                               size_t part_count, uint32_t **sorted, catenc_error *error) {
    ALLOCATE(*sorted, index->size, error);
    for (uint32_t id = 0; id < index->size; id++)
        (*sorted)[id] = id;
    catenc_status status = CATENC_OK;
    for (size_t part = part_count; status == CATENC_OK && part-- > 0;)
        status = sort_by_part(index, parts[part], part, *sorted, error);
    if (status != CATENC_OK) {
        ce_release(*sorted);
        *sorted = NULL;
    }
    return status;
}
