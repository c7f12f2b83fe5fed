#include "encodings/pool.h"

#include "dictionary/order.h"

/* `latest` has, for each unit, one more than the last category that it was counted for. Returns
 * whether this is another. */
ALWAYS_INLINE bool meet_unit(uint32_t *latest, uint32_t id, uint32_t unit, uint32_t missing_unit) {
    if (unit == missing_unit)
        return false;
    bool is_new = latest[unit] != id + 1;
    latest[unit] = id + 1;
    return is_new;
}

/* Sorts the units by category. `ends`, which starts as zeros, gets the end of each one's. */
static void group_units(pair_list waiting, size_t size, size_t *ends, uint32_t *units) {
    const size_t last = waiting.count - 1;
    for (size_t i = 0; i < waiting.count; i++) {
        prefetch(&ends[waiting.pairs[MIN(i + PREFETCH_ROWS, last)].id + 1]);
        ends[waiting.pairs[i].id + 1]++;
    }
    for (size_t id = 0; id < size; id++)
        ends[id + 1] += ends[id];
    for (size_t i = 0; i < waiting.count; i++) {
        uint32_t *place = &units[ends[waiting.pairs[i].id]++];
        prefetch(&ends[waiting.pairs[MIN(i + PREFETCH_ROWS, last)].id]);
        prefetch(&units[ends[waiting.pairs[MIN(i + PREFETCH_ROWS / 4, last)].id]]);
        *place = waiting.pairs[i].unit;
    }
}

/* Once each category's units lie together, a unit's repeats are those with no other category
 * between. */
static catenc_status count_listed(const pool *built, pair_list waiting, uint32_t missing_unit,
                                  uint32_t *latest, catenc_error *error) {
    size_t *ends;
    ALLOCATE(ends, built->size + 1, error);
    uint32_t *units = ce_allocate_unset(waiting.count, sizeof *units);
    if (units)
        group_units(waiting, built->size, ends, units);
    for (uint32_t id = 0; units && id < built->size; id++) {
        if (pool_place_of(built, id) == PLACE_OUTSIDE)
            continue;
        uint32_t distinct = 0;
        for (size_t i = id > 0 ? ends[id - 1] : 0; i < ends[id]; i++)
            distinct += meet_unit(latest, id, units[i], missing_unit);
        built->unit_counts[id] = distinct;
    }
    ce_release(ends);
    ce_release(units);
    return units ? CATENC_OK : FAIL_MEMORY(error);
}

/* A dictionary holds each pair once. */
static void count_entered(const pool *built, const vocabulary *pairs, uint32_t *latest) {
    for (uint32_t pair = 0; pair < pairs->index->size; pair++) {
        uint32_t id = vocabulary_part_id(pairs, pair, 0);
        if (pool_place_of(built, id) != PLACE_OUTSIDE)
            built->unit_counts[id] += meet_unit(latest, id, vocabulary_part_id(pairs, pair, 1),
                                                pairs->parts[1]->missing_id);
    }
}

static catenc_status count_units(const vocabulary *pairs, pair_list waiting, pool *built,
                                 catenc_error *error) {
    const dictionary *units = pairs->parts[1];
    ALLOCATE(built->unit_counts, built->size, error);
    built->counts = built->unit_counts;
    uint32_t *latest;
    ALLOCATE(latest, units->size, error);
    catenc_status status =
        waiting.pairs ? count_listed(built, waiting, units->missing_id, latest, error) : CATENC_OK;
    if (!waiting.pairs)
        count_entered(built, pairs, latest);
    size_t total = 0;
    for (size_t unit = 0; unit < units->size; unit++)
        total += latest[unit] != 0;
    built->total = (double)total;
    ce_release(latest);
    return status;
}

/* In four sums, which need not wait for each other. */
static double count_rows(const pool *built) {
    double totals[4] = {0};
    size_t id = 0;
    for (; !built->places && id + 4 <= built->size; id += 4)
        for (size_t lane = 0; lane < 4; lane++)
            totals[lane] += built->counts[id + lane];
    for (; id < built->size; id++)
        totals[id % 4] += pool_place_of(built, id) == PLACE_OUTSIDE ? 0 : built->counts[id];
    return (totals[0] + totals[1]) + (totals[2] + totals[3]);
}

/* A column's missing key is never pooled. In a cross it is a part like any other. */
static bool may_be_pooled(const vocabulary *keys, const pool *built, uint32_t id) {
    return built->places[id] == PLACE_OWN && id != keys->index->missing_id;
}

/* As in scikit-learn, the rare group is one of the `limit` categories. */
static catenc_status keep_commonest(const vocabulary *keys, size_t limit, bool has_rare,
                                    pool *built, catenc_error *error) {
    uint32_t *ids;
    TRY(ce_vocabulary_sort(keys, &ids, error));
    size_t count = 0;
    for (size_t i = 0; i < built->size; i++)
        if (may_be_pooled(keys, built, ids[i]))
            ids[count++] = ids[i];
    catenc_status status = ce_sort_by_count(ids, count, built->counts, error);
    for (size_t i = limit - 1; count + has_rare > limit && i < count; i++)
        built->places[ids[i]] = PLACE_RARE;
    ce_release(ids);
    return status;
}

static catenc_status pool_rare(const feature *asked, const vocabulary *keys, pool *built,
                               catenc_error *error) {
    bool has_rare = false;
    for (uint32_t id = 0; id < built->size; id++) {
        double count = built->counts[id];
        if (may_be_pooled(keys, built, id) &&
            (count < asked->min_count || count / built->total < asked->min_frequency)) {
            built->places[id] = PLACE_RARE;
            has_rare = true;
        }
    }
    if (asked->max_categories > 0)
        TRY(keep_commonest(keys, (size_t)asked->max_categories, has_rare, built, error));
    for (uint32_t id = 0; id < built->size; id++) {
        if (built->places[id] == PLACE_RARE) {
            built->rare_member = id;
            built->rare_count += built->counts[id];
        }
    }
    return CATENC_OK;
}

catenc_status ce_pool_build(const feature *asked, const vocabulary *keys, const double *row_counts,
                            const vocabulary *pairs, pair_list waiting, pool *built,
                            catenc_error *error) {
    *built = (pool){.size = keys->index->size, .counts = row_counts, .rare_member = NO_ID};
    bool excuses_missing = asked->missing.kind != RULE_CATEGORY && vocabulary_has_missing(keys);
    if (excuses_missing || feature_pools(asked))
        ALLOCATE(built->places, built->size, error);
    for (uint32_t id = 0; excuses_missing && id < built->size; id++)
        if (vocabulary_is_missing(keys, id))
            built->places[id] = PLACE_OUTSIDE;

    if (pairs) {
        TRY(count_units(pairs, waiting, built, error));
    } else {
        built->total = count_rows(built);
    }
    if (built->total == 0)
        return FAIL(error, CATENC_BAD_DATA, "the pool of %s is empty: %s",
                    feature_quote(asked).text,
                    pairs ? "no row has both a key and a unit; check the unit column"
                          : "every key is missing; check the column, or use missing=category");
    return feature_pools(asked) ? pool_rare(asked, keys, built, error) : CATENC_OK;
}

void ce_pool_clear(pool *built) {
    ce_release(built->places);
    ce_release(built->unit_counts);
}
