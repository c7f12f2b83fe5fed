#include "model/resolve.h"

#include "dictionary/checksum.h"
#include "kinds/hashing.h"

catenc_status ce_resolver_bind(resolver *bound, const catenc_model *model,
                               const catenc_batch *batch, int threads, catenc_error *error) {
    const spec *plan = model->plan;
    *bound = (resolver){.model = model, .batch = batch};
    ALLOCATE(bound->searches, plan->served_vocabulary_count, error);
    const term_rules rules = spec_term_rules(plan, batch->first_row, threads);
    TRY(ce_bind_terms(plan->terms, plan->served_term_count, batch, &rules, &bound->terms, error));
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        if (plan->vocabularies[i].part_count > 0)
            continue;
        bound->searches[i] =
            (lookup){.source = &bound->terms.columns[plan->vocabularies[i].term].keys,
                     .exact = plan->options.exact_keys,
                     .chance = model->vocabularies[i].chance,
                     .first_row = batch->first_row};
    }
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
    for (size_t i = 0; bound->searches && i < bound->model->plan->served_vocabulary_count; i++)
        ce_release(bound->searches[i].codes.ids);
    ce_release(bound->searches);
    ce_bound_terms_clear(&bound->terms);
}

bool ce_tile_is_missing(const catenc_model *model, const tile *rows, size_t index, size_t row) {
    const vocabulary_plan *planned = &model->plan->vocabularies[index];
    bool is_missing = false;
    for (size_t part = 0; part < MAX(planned->part_count, 1); part++) {
        size_t own = planned->part_count > 0 ? planned->parts[part] : index;
        is_missing |= id_is_missing(model->dictionaries[own], rows->ids[own][row]);
    }
    return is_missing;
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
    return count_equal(ids, count, MIN(index->missing_id, unseen_missing_id(index)));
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
            if (ids[row] == unseen_id(tuples) && ce_tile_is_missing(model, rows, index, row))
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

static catenc_status resolve_hash(const resolver *bound, const tile *rows, size_t index,
                                  catenc_error *error) {
    const spec *plan = bound->model->plan;
    const feature *asked = &plan->features[index];
    uint32_t *codes = rows->ids[bound->model->features[index].list];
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
    const catenc_model *model = bound->model;
    const spec *plan = model->plan;
    const strand *part = rows->part;
    for (size_t i = 0; i < part->list_count; i++) {
        const size_t list = part->lists[i];
        if (list < first_list || list >= plan->served_vocabulary_count)
            continue;
        if (plan->vocabularies[list].part_count > 0)
            TRY(resolve_cross(model, rows, list, error));
        else
            TRY(ce_lookup_find(&bound->searches[list], model->dictionaries[list],
                               caches ? &caches[list] : NULL, rows->first, rows->count,
                               rows->ids[list], error));
    }
    for (size_t i = 0; i < part->feature_count; i++)
        if (plan->features[part->features[i]].vocabulary == NO_INDEX)
            TRY(resolve_hash(bound, rows, part->features[i], error));
    return CATENC_OK;
}

static void count_vocabulary(const resolver *bound, const tile *rows, size_t index,
                             list_counters *counters) {
    const catenc_model *model = bound->model;
    const dictionary *keys = model->dictionaries[index];
    const uint32_t *ids = rows->ids[index];
    const column *source = bound->searches[index].source; /* NULL for a cross */
    size_t unseen = count_equal(ids, rows->count, unseen_id(keys));
    if (source && unseen > 0 && counters->unseen == 0) {
        size_t row = rows->first;
        while (ids[row - rows->first] != unseen_id(keys))
            row++;
        char printed[CATENC_KEY_BUFFER];
        counters->example_row = batch_row(bound->batch, row);
        counters->example =
            ce_key_quote(ce_column_key(source, row, model->plan->options.exact_keys, printed));
    }
    counters->unseen += (int64_t)unseen;
    if (model->plan->needs_folds && counters->unseen == 0 &&
        (int64_t)bound->batch->rows <= model->rows)
        counters->checksum += ids_checksum(ids, rows->count);
    if (source)
        counters->missing += (int64_t)count_missing(keys, ids, rows->count);
    else if (cross_meets_missing(model, rows, index))
        for (size_t row = 0; row < rows->count; row++)
            counters->missing += ce_tile_is_missing(model, rows, index, row);
}

/* The first of the tile's rows before `end` that the feature refuses, or `end`. */
static size_t first_refused(const catenc_model *model, const tile *rows, const feature *asked,
                            size_t end) {
    size_t index = asked->vocabulary;
    for (size_t row = 0; row < end; row++)
        if (refuses_unseen(asked, model->dictionaries[index], rows->ids[index][row]) ||
            (asked->missing.kind == RULE_ERROR && ce_tile_is_missing(model, rows, index, row)))
            return row;
    return end;
}

static catenc_status apply_error_rules(const resolver *bound, const tile *rows,
                                       catenc_error *error) {
    const spec *plan = bound->model->plan;
    const feature *refusing = NULL;
    size_t end = rows->count;
    for (size_t i = 0; i < rows->part->feature_count; i++) {
        const feature *asked = &plan->features[rows->part->features[i]];
        size_t row =
            feature_may_refuse(asked) ? first_refused(bound->model, rows, asked, end) : end;
        refusing = row < end ? asked : refusing;
        end = row;
    }
    if (!refusing)
        return CATENC_OK;
    int64_t row = batch_row(bound->batch, rows->first + end);
    if (refusing->missing.kind == RULE_ERROR &&
        ce_tile_is_missing(bound->model, rows, refusing->vocabulary, end))
        return ce_fail_missing(plan, refusing, row, error);
    key parts[MAX_CROSS_PARTS];
    char printed[MAX_CROSS_PARTS][CATENC_KEY_BUFFER];
    read_parts(bound, refusing, rows->first + end, parts, printed);
    return ce_fail_unseen(plan, refusing, parts, row, error);
}

catenc_status ce_review(const resolver *bound, const tile *rows, list_counters *counters,
                        catenc_error *error) {
    const catenc_model *model = bound->model;
    for (size_t i = 0; i < rows->part->list_count; i++) {
        const size_t list = rows->part->lists[i];
        if (list < model->plan->served_vocabulary_count)
            count_vocabulary(bound, rows, list, &counters[list]);
        else
            counters[list].missing += (int64_t)count_equal(rows->ids[list], rows->count, NO_ID);
    }
    return apply_error_rules(bound, rows, error);
}
