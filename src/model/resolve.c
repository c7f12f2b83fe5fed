#include "model/resolve.h"

#include <assert.h>

#include "dictionary/checksum.h"
#include "kinds/hashing.h"
#include "model/error_rules.h"
#include "model/member_means.h"

/* Whether a feature reads its keys, and not only their ids. */
static bool reads_keys(const feature *asked) {
    return asked->vocabulary == NO_INDEX ||
           (model_kind_of(asked)->compute && asked->part_count == 1);
}

static catenc_status bind_terms(resolver *bound, bool ids_are_known, int threads,
                                catenc_error *error) {
    const fit_plan *plan = bound->model->plan;
    const term_rules rules = plan_term_rules(plan, bound->batch->first_row, threads);
    key_term **terms = plan->terms;
    if (ids_are_known && plan->has_functions) {
        ALLOCATE(terms, plan->served_term_count, error);
        for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++)
            for (size_t part = 0; reads_keys(own) && part < own->part_count; part++)
                terms[own->parts[part]->place] = own->parts[part];
    }
    const catenc_status status =
        ce_bind_terms(terms, plan->served_term_count, bound->batch, &rules, &bound->terms, error);
    if (terms != plan->terms)
        ce_release((void *)terms);
    return status;
}

/* Members come as indices into levels, each of which is hashed once. */
static catenc_status hash_levels(resolver *bound, size_t index, catenc_error *error) {
    const feature *asked = &bound->model->plan->features[index];
    const model_feature *placed = &bound->model->features[index];
    const derived_column *members = &bound->terms.columns[asked->parts[0]->place];
    const column *source = &members->keys;
    code_table *codes = &bound->searches[placed->list].codes;
    bound->starts[placed->list] = members->starts;
    if (source->rows == 0)
        return CATENC_OK;
    TRY(ce_codes_start(codes, levels_span(source), NO_ID, error));
    for (size_t chunk = 0; chunk < column_chunk_count(source); chunk++) {
        const column *levels = column_chunks(source)[chunk].levels;
        for (size_t i = 0; i < levels->rows; i++) {
            char printed[CATENC_KEY_BUFFER];
            const key member = ce_column_key(levels, i, true, printed);
            codes->ids[levels->start + i] = ce_hash_code(asked, placed->prefix, &member);
        }
    }
    return CATENC_OK;
}

catenc_status ce_resolver_bind(resolver *bound, const catenc_model *model,
                               const catenc_batch *batch, const batch_ids *remembered, int threads,
                               catenc_error *error) {
    const fit_plan *plan = model->plan;
    *bound = (resolver){.model = model, .batch = batch};
    ALLOCATE(bound->searches, model->list_count, error);
    ALLOCATE(bound->starts, model->list_count, error);
    TRY(bind_terms(bound, remembered != NULL, threads, error));
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        if (plan->vocabularies[i].part_count > 0)
            continue;
        const derived_column *own = &bound->terms.columns[plan->vocabularies[i].term];
        bound->searches[i] = (lookup){.source = &own->keys,
                                      .exact = plan->options.exact_keys,
                                      .chance = model->vocabularies[i].chance,
                                      .first_row = batch->first_row};
        if (plan->vocabularies[i].has_members)
            bound->starts[i] = remembered ? remembered->starts[i] : own->starts;
    }
    for (size_t i = 0; plan->has_members && i < plan->feature_count; i++)
        if (plan->features[i].vocabulary == NO_INDEX && feature_has_members(&plan->features[i]))
            TRY(hash_levels(bound, i, error));
    return CATENC_OK;
}

catenc_status ce_resolver_prepare(resolver *bound, int threads, catenc_error *error) {
    for (size_t i = 0; i < bound->model->plan->served_vocabulary_count; i++)
        if (bound->searches[i].source)
            TRY(ce_lookup_prepare(&bound->searches[i], bound->model->dictionaries[i], threads,
                                  error));
    return CATENC_OK;
}

void ce_resolver_clear(resolver *bound) {
    for (size_t i = 0; bound->searches && i < bound->model->list_count; i++)
        ce_release(bound->searches[i].codes.ids);
    ce_release(bound->searches);
    ce_release((void *)bound->starts);
    ce_bound_terms_clear(&bound->terms);
}

catenc_status ce_tile_make_room(const resolver *bound, const tile *rows, size_t first_list,
                                uint32_t **room, catenc_error *error) {
    const size_t *lists = rows->strand->lists;
    size_t used = 0;
    for (size_t i = 0; i < rows->strand->list_count; i++)
        used += lists[i] < first_list ? 0 : tile_keys(bound, rows, lists[i]).count;
    RESERVE_UNSET(*room, used, error);
    for (size_t i = 0; i < rows->strand->list_count; i++) {
        if (lists[i] < first_list)
            continue;
        used -= tile_keys(bound, rows, lists[i]).count;
        rows->ids[lists[i]] = *room + used;
    }
    return CATENC_OK;
}

static size_t count_equal(const uint32_t *ids, size_t count, uint32_t id) {
    uint32_t found = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        found += ids[row] == id;
    return found;
}

/* A dictionary has the missing key or it does not, so only one of its two ids can occur. */
static size_t count_missing(const dictionary *index, const uint32_t *ids, size_t count) {
    return count_equal(ids, count, id_of_missing(index));
}

static bool cross_meets_missing(const catenc_model *model, const tile *rows, size_t index) {
    const vocabulary_plan *planned = &model->plan->vocabularies[index];
    for (size_t part = 0; part < planned->part_count; part++) {
        size_t own = planned->parts[part];
        if (count_missing(model->dictionaries[own], rows->ids[own], rows->count) > 0)
            return true;
    }
    return false;
}

static catenc_status resolve_cross(const catenc_model *model, const tile *rows, size_t index,
                                   catenc_error *error) {
    const vocabulary_plan *planned = &model->plan->vocabularies[index];
    const dictionary *tuples = model->dictionaries[index];
    const uint32_t *part_ids[MAX_CROSS_PARTS];
    for (size_t part = 0; part < planned->part_count; part++)
        part_ids[part] = rows->ids[planned->parts[part]];
    column source = tuple_column(planned->name, part_ids, planned->part_count, rows->count);
    uint32_t *ids = rows->ids[index];
    TRY(ce_lookup_find(&(lookup){.source = &source}, tuples, NULL, 0, rows->count, ids, error));
    if (cross_meets_missing(model, rows, index))
        for (size_t row = 0; row < rows->count; row++)
            if (ids[row] == unseen_id(tuples) && tile_is_missing(model, rows, index, row))
                ids[row] = unseen_missing_id(tuples);
    return CATENC_OK;
}

static void read_parts(const resolver *bound, const feature *asked, size_t row, key *parts,
                       char printed[][CATENC_KEY_BUFFER]) {
    for (size_t part = 0; part < asked->part_count; part++)
        parts[part] = ce_column_key(&bound->terms.columns[asked->parts[part]->place].keys, row,
                                    bound->model->plan->options.exact_keys, printed[part]);
}

static catenc_status hash_row(const resolver *bound, size_t index, key *parts, size_t row,
                              uint32_t *code, catenc_error *error) {
    const feature *asked = &bound->model->plan->features[index];
    for (size_t part = 0; part < asked->part_count; part++)
        if (key_is_long(parts[part]))
            TRY(ce_check_key_length(parts[part], asked->parts[part]->name,
                                    batch_row(bound->batch, row), error));
    forget_missing_texts(bound->model->plan, asked, parts);
    *code = ce_hash_code(asked, bound->model->features[index].prefix, parts);
    return CATENC_OK;
}

static void gather_member_codes(const resolver *bound, const tile *rows, const feature *asked,
                                size_t list) {
    const column *source = &bound->terms.columns[asked->parts[0]->place].keys;
    const key_span span = tile_keys(bound, rows, list);
    column_run run;
    for (size_t done = 0; done < span.count; done += run.count) {
        run = column_run_at(source, span.first + done, MIN(KEY_BLOCK, span.count - done));
        ce_codes_gather(&bound->searches[list].codes, run, rows->ids[list] + done);
    }
}

static catenc_status resolve_hash(const resolver *bound, const tile *rows, size_t index,
                                  catenc_error *error) {
    const fit_plan *plan = bound->model->plan;
    const feature *asked = &plan->features[index];
    uint32_t *codes = rows->ids[bound->model->features[index].list];
    if (feature_has_members(asked)) {
        gather_member_codes(bound, rows, asked, bound->model->features[index].list);
        return CATENC_OK;
    }
    key_block block;
    for (size_t i = 0; i < rows->count; i++) {
        size_t row = rows->first + i;
        if (asked->part_count > 1)
            read_parts(bound, asked, row, block.keys, block.printed);
        else if (i % KEY_BLOCK == 0)
            ce_column_read_keys(&bound->terms.columns[asked->parts[0]->place].keys, row,
                                MIN(KEY_BLOCK, rows->count - i), plan->options.exact_keys, &block);
        key *parts = block.keys + (asked->part_count > 1 ? 0 : i % KEY_BLOCK);
        TRY(hash_row(bound, index, parts, row, &codes[i], error));
    }
    return CATENC_OK;
}

catenc_status ce_resolve(const resolver *bound, const tile *rows, size_t first_list,
                         spelling_cache *caches, catenc_error *error) {
    assert(rows->first + rows->count <= bound->batch->rows);
    const catenc_model *model = bound->model;
    const fit_plan *plan = model->plan;
    const strand *part = rows->strand;
    for (size_t i = 0; i < part->list_count; i++) {
        const size_t list = part->lists[i];
        if (list < first_list || list >= plan->served_vocabulary_count)
            continue;
        const key_span span = tile_keys(bound, rows, list);
        if (plan->vocabularies[list].part_count > 0)
            TRY(resolve_cross(model, rows, list, error));
        else
            TRY(ce_lookup_find(&bound->searches[list], model->dictionaries[list],
                               caches ? &caches[list] : NULL, span.first, span.count,
                               rows->ids[list], error));
    }
    for (size_t i = 0; i < part->feature_count; i++)
        if (plan->features[part->features[i]].vocabulary == NO_INDEX)
            TRY(resolve_hash(bound, rows, part->features[i], error));
    return CATENC_OK;
}

/* The batch's row that has the tile's key at `place` in a list. */
static size_t row_of_key(const resolver *bound, const tile *rows, size_t list, size_t place) {
    const size_t *starts = bound->starts[list];
    size_t row = rows->first;
    while (starts && starts[row + 1] - starts[rows->first] <= place)
        row++;
    return starts ? row : row + place;
}

static int64_t count_unseen_parts(const catenc_model *model, const tile *rows, size_t index) {
    const size_t *parts = model->plan->vocabularies[index].parts;
    const uint32_t *ids[] = {rows->ids[index], rows->ids[parts[0]], rows->ids[parts[1]]};
    const uint32_t unseen[] = {unseen_id(model->dictionaries[index]),
                               unseen_id(model->dictionaries[parts[0]]),
                               unseen_id(model->dictionaries[parts[1]])};
    uint32_t count = 0;
    for (size_t row = 0; row < rows->count; row++)
        count +=
            (ids[0][row] == unseen[0]) & ((ids[1][row] == unseen[1]) | (ids[2][row] == unseen[2]));
    return count;
}

static void count_vocabulary(const resolver *bound, const tile *rows, size_t index,
                             list_counters *counters) {
    const catenc_model *model = bound->model;
    const dictionary *keys = model->dictionaries[index];
    const uint32_t *ids = rows->ids[index];
    const column *source = bound->searches[index].source; /* NULL for a cross */
    const key_span span = tile_keys(bound, rows, index);
    size_t unseen = count_equal(ids, span.count, unseen_id(keys));
    if (source && unseen > 0 && counters->unseen == 0) {
        size_t place = 0;
        while (ids[place] != unseen_id(keys))
            place++;
        char printed[CATENC_KEY_BUFFER];
        counters->example_row = batch_row(bound->batch, row_of_key(bound, rows, index, place));
        counters->example = ce_key_quote(
            ce_column_key(source, span.first + place, model->plan->options.exact_keys, printed));
    }
    counters->unseen += (int64_t)unseen;
    if (unseen > 0 && model->plan->vocabularies[index].part_count == 2)
        counters->unseen_parts += count_unseen_parts(model, rows, index);
    if (bound->starts[index])
        ce_count_members(keys, ids, bound->starts[index] + rows->first, rows->count, counters);
    if (model->plan->needs_folds && counters->unseen == 0 &&
        (int64_t)bound->batch->rows <= model->rows)
        counters->checksum += ids_checksum(ids, span.count);
    if (source)
        counters->missing += (int64_t)count_missing(keys, ids, span.count);
    else if (cross_meets_missing(model, rows, index))
        for (size_t row = 0; row < rows->count; row++)
            counters->missing += tile_is_missing(model, rows, index, row);
}

/* The place of the first of the tile's keys that the feature refuses, or their count. */
static size_t first_refused(const catenc_model *model, const tile *rows, const feature *asked,
                            size_t count) {
    const size_t *lists;
    const size_t list_count = judged_lists(model->plan, asked, &lists);
    for (size_t place = 0; place < count; place++) {
        for (const size_t *list = lists; list < lists + list_count; list++)
            if (refuses_unseen(asked, model->dictionaries[*list], rows->ids[*list][place]))
                return place;
        if (asked->missing.kind == RULE_ERROR &&
            tile_is_missing(model, rows, asked->vocabulary, place))
            return place;
    }
    return count;
}

static catenc_status apply_error_rules(const resolver *bound, const tile *rows,
                                       catenc_error *error) {
    const fit_plan *plan = bound->model->plan;
    const feature *refusing = NULL;
    size_t first_row = SIZE_MAX;
    size_t first_place = 0;
    for (size_t i = 0; i < rows->strand->feature_count; i++) {
        const feature *asked = &plan->features[rows->strand->features[i]];
        if (!feature_may_refuse(asked))
            continue;
        const size_t count = tile_keys(bound, rows, asked->vocabulary).count;
        const size_t place = first_refused(bound->model, rows, asked, count);
        const size_t row =
            place < count ? row_of_key(bound, rows, asked->vocabulary, place) : SIZE_MAX;
        if (row < first_row) {
            refusing = asked;
            first_row = row;
            first_place = place;
        }
    }
    if (!refusing)
        return CATENC_OK;
    int64_t row = batch_row(bound->batch, first_row);
    if (refusing->missing.kind == RULE_ERROR &&
        tile_is_missing(bound->model, rows, refusing->vocabulary, first_place))
        return ce_fail_missing(plan, refusing, row, error);
    key parts[MAX_CROSS_PARTS];
    char printed[MAX_CROSS_PARTS][CATENC_KEY_BUFFER];
    read_parts(bound, refusing, tile_keys(bound, rows, refusing->vocabulary).first + first_place,
               parts, printed);
    return ce_fail_unseen(plan, refusing, parts, row, error);
}

catenc_status ce_review(const resolver *bound, const tile *rows, list_counters *counters,
                        catenc_error *error) {
    const catenc_model *model = bound->model;
    for (size_t i = 0; i < rows->strand->list_count; i++) {
        const size_t list = rows->strand->lists[i];
        if (list < model->plan->served_vocabulary_count)
            count_vocabulary(bound, rows, list, &counters[list]);
        else
            counters[list].missing +=
                (int64_t)count_equal(rows->ids[list], tile_keys(bound, rows, list).count, NO_ID);
    }
    return apply_error_rules(bound, rows, error);
}
