#include "kinds/pool.h"

#include "dictionary/order.h"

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
                            const double *rows, const vocabulary *pairs, pair_list waiting,
                            int threads, pool *built, catenc_error *error) {
    *built = (pool){.size = keys->index->size, .counts = row_counts, .rare_member = NO_ID};
    bool excuses_missing = asked->missing.kind != RULE_CATEGORY && vocabulary_has_missing(keys);
    if (excuses_missing || feature_pools(asked))
        ALLOCATE(built->places, built->size, error);
    for (uint32_t id = 0; excuses_missing && id < built->size; id++)
        if (vocabulary_is_missing(keys, id))
            built->places[id] = PLACE_OUTSIDE;

    if (pairs) {
        TRY(ce_count_units(pairs, waiting, threads, built, error));
    } else {
        built->total = rows ? *rows : count_rows(built);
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

catenc_status ce_fail_no_numbers(const feature *asked, catenc_error *error) {
    return FAIL(error, CATENC_BAD_DATA,
                "the pool of %s is empty: no row has both a key and a number; check the column "
                "that of= names",
                feature_quote(asked).text);
}

catenc_status ce_fail_one_fold(const feature *asked, catenc_error *error) {
    return FAIL(error, CATENC_BAD_DATA,
                "all the rows of %s are in one fold, so there is no other fold to encode them "
                "from; give more rows, or groups or folds that differ",
                feature_quote(asked).text);
}

catenc_status ce_fail_missing(const fit_plan *plan, const feature *asked, int64_t row,
                              catenc_error *error) {
    return FAIL_AT(error, row, CATENC_BAD_DATA,
                   "column %s is missing a key, and %s has missing=error; fill it in, or fit with "
                   "another rule, such as missing=category",
                   ce_quote_name(plan->vocabularies[asked->vocabulary].name).text,
                   feature_quote(asked).text);
}
