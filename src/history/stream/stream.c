#include "history/stream/stream.h"

#include <assert.h>

#include "base/platform.h"

/* Series: events and changes, of the key and of the pool. */
enum { MOST_OF_FEATURE = 4 };

static series *add_series(stream *own, series wanted) {
    wanted.slot = own->shelves[wanted.shelf].timeline_count++;
    wanted.base = NO_INDEX;
    own->all_series[own->series_count] = wanted;
    return &own->all_series[own->series_count++];
}

static const series *with_base(stream *own, series *kept, bool has_base) {
    if (has_base && kept->base == NO_INDEX)
        kept->base = own->shelves[kept->shelf].base_count++;
    return kept;
}

static const series *need_events(stream *own, series wanted, bool has_base) {
    series *found = own->all_series;
    while (found < own->all_series + own->series_count &&
           (found->has_changes || found->shelf != wanted.shelf ||
            found->measure != wanted.measure || found->excusing != wanted.excusing ||
            found->pool_of != wanted.pool_of))
        found++;
    if (found == own->all_series + own->series_count)
        found = add_series(own, wanted);
    found->needs |= wanted.needs;
    return with_base(own, found, has_base);
}

static series of_shelf(size_t index) {
    return (series){.shelf = index, .measure = NO_INDEX, .excusing = NO_INDEX, .pool_of = NO_INDEX};
}

/* A missing key's own sums are never shown where it has a rule, so only a pool leaves it out. */
static sources find_sources(stream *own, const fit_plan *plan, const feature *asked, bool of_pool) {
    const bool keeps_all = !asked->window.is_set;
    series wanted = of_shelf(of_pool ? own->shelf_count - 1 : asked->vocabulary);
    wanted.needs = history_kind_of(asked)->needs & ~(unsigned)NEEDS_POOL;
    sources found = {0};
    if (asked->unit || asked->measure == LABELS_MEASURE) {
        series changes = wanted;
        changes.has_changes = true;
        found.changes = with_base(own, add_series(own, changes), true);
    }
    wanted.measure = asked->measure;
    if (of_pool) {
        wanted.pool_of = asked->vocabulary;
        wanted.excusing = asked->missing.kind == RULE_CATEGORY ? NO_INDEX : asked->vocabulary;
    }
    if (asked->unit)
        wanted.shelf = of_pool ? unit_vocabulary(plan, asked) : asked->unit_pairs;
    *(asked->unit ? &found.units : &found.events) = need_events(own, wanted, keeps_all);
    return found;
}

static bool is_same_length(duration one, duration other) {
    return one.ticks == other.ticks && one.has_suffix == other.has_suffix &&
           one.is_set == other.is_set;
}

/* Twins are written near each other, and looking further would take quadratic time. */
static size_t find_twin(const stream *own, const fit_plan *plan, size_t index) {
    enum { NEAR = 64 };
    const feature *asked = &plan->features[index];
    const sources wanted = own->features[index].of_key;
    for (size_t i = index - MIN(index, NEAR); !wanted.changes && i < index; i++)
        if (own->features[i].of_key.events == wanted.events &&
            is_same_length(plan->features[i].window, asked->window) &&
            is_same_length(plan->features[i].delay, asked->delay))
            return i;
    return index;
}

static void size_row(stream *own, const fit_plan *plan) {
    own->event_bytes = offsetof(event, records) + own->shelf_count * sizeof(key_record *) +
                       plan->measure_count * sizeof(double);
    own->row_bytes = ce_arena_size(own->event_bytes) + ce_arena_size(sizeof(label_version));
    /* A label starts and ends two spans: its own, and that of the one it replaces. */
    for (const series *kept = own->all_series; kept < own->all_series + own->series_count; kept++)
        own->height_bytes += (kept->has_changes ? 4 : 1) * ce_timeline_node_size(kept->needs);
    /* A block takes less than twice its size. */
    for (size_t i = 0; i < own->shelf_count; i++)
        own->row_bytes +=
            2 * record_bytes(&own->shelves[i], MAX_CROSS_PARTS * sizeof(key_record *));
}

catenc_status ce_stream_create(const fit_plan *plan, stream **created, catenc_error *error) {
    ALLOCATE(*created, 1, error);
    stream *own = *created;
    const size_t last = plan->vocabulary_count;
    ALLOCATE(own->shelves, last + 1, error);
    own->shelf_count = last + 1;
    ALLOCATE(own->keys, own->shelf_count, error);
    ALLOCATE(own->printed, own->shelf_count, error);
    ALLOCATE(own->records, own->shelf_count, error);
    ALLOCATE(own->all_series, 2 + MOST_OF_FEATURE * plan->feature_count, error);
    ALLOCATE(own->features, plan->feature_count, error);
    const uint64_t seed = ce_random_seed();
    for (size_t i = 0; i < own->shelf_count; i++)
        own->shelves[i].seed = seed;
    need_events(own, of_shelf(last), false);
    if (plan->id_vocabulary != NO_INDEX)
        own->ids = need_events(own, of_shelf(plan->id_vocabulary), false);
    for (size_t i = 0; i < plan->feature_count; i++) {
        own->features[i].of_key = find_sources(own, plan, &plan->features[i], false);
        if (feature_needs(&plan->features[i], NEEDS_POOL))
            own->features[i].of_pool = find_sources(own, plan, &plan->features[i], true);
        own->features[i].twin = find_twin(own, plan, i);
    }
    assert(own->series_count <= 2 + MOST_OF_FEATURE * plan->feature_count);
    size_row(own, plan);
    own->next_order = 2;
    own->was_empty = true;
    TRY(ce_arena_reserve(&own->trees.memory, own->row_bytes, error));
    TRY(ce_shelf_reserve(&own->shelves[last], error));
    own->records[last] = ce_shelf_add(&own->shelves[last], &own->trees.memory, MISSING_KEY);
    own->records[last]->users = 1; /* so that the pool is never let go */
    return CATENC_OK;
}

void ce_stream_free(stream *own) {
    if (!own)
        return;
    for (size_t i = 0; i < own->shelf_count; i++)
        ce_release((void *)own->shelves[i].buckets);
    ce_arena_clear(&own->trees.memory);
    ce_release(own->shelves);
    ce_release(own->keys);
    ce_release(own->printed);
    ce_release((void *)own->records);
    ce_release(own->all_series);
    ce_release(own->features);
    ce_release(own->steps);
    ce_release(own);
}
