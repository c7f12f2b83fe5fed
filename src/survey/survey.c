/* Taking the sample. */
#include "survey/survey.h"

#include "base/scanner.h"

/* The sample has at most so many rows, and fewer where they are very wide. */
enum { MOST_ROWS = 200000, MOST_IDS = 20000000 };

void catenc_survey_free(catenc_survey *survey) {
    if (!survey)
        return;
    for (size_t i = 0; i < survey->column_count; i++) {
        ce_release(survey->columns[i].name);
        ce_dictionary_free(survey->columns[i].keys);
        ce_release(survey->columns[i].ids);
    }
    ce_release(survey->columns);
    ce_release(survey->hashes);
    ce_release(survey->labels);
    ce_release(survey->fold_keys);
    ce_dictionary_free(survey->fold_names);
    ce_dictionary_free(survey->target.classes);
    ce_edges_free(survey->edges);
    ce_plan_free(survey->plan);
    ce_release(survey);
}

static catenc_status add_column(catenc_survey *survey, const char *name, column_typing typing,
                                catenc_error *error) {
    if (survey->column_count == MAX_COLUMNS)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "there are more columns than the limit of 100,000; name fewer");
    RESERVE(survey->columns, survey->column_count + 1, error);
    surveyed_column *added = &survey->columns[survey->column_count++];
    added->typing = typing;
    added->name = ce_duplicate_text(name, strlen(name));
    if (!added->name)
        return FAIL_MEMORY(error);
    return typing < TYPED_TIMES ? ce_dictionary_create(&added->keys, error) : CATENC_OK;
}

static catenc_status add_named_columns(catenc_survey *survey, scanner *input) {
    for (; ce_scan_peek(input); ce_scan_mark(input, ',')) {
        TRY(ce_scan_word(input, "a column's name"));
        TRY(add_column(survey, input->word.data, TYPED_KEYS, input->error));
    }
    if (survey->column_count == 0)
        return FAIL(input->error, CATENC_BAD_USAGE,
                    "the list of columns is empty; name at least one, or give no list");
    return CATENC_OK;
}

catenc_status catenc_survey_create(const char *columns, const char *options, catenc_survey **survey,
                                   catenc_error *error) {
    ALLOCATE(*survey, 1, error);
    catenc_survey *created = *survey;
    scanner input = {.text = columns, .at = columns, .error = error};
    created->has_named_columns = columns != NULL;
    catenc_status status = ce_plan_parse(ce_kinds, "target(x)", options, &created->plan, error);
    if (status == CATENC_OK)
        status = ce_dictionary_create(&created->target.classes, error);
    if (status == CATENC_OK)
        status = ce_dictionary_create(&created->fold_names, error);
    if (status == CATENC_OK && columns)
        status = add_named_columns(created, &input);
    ce_release(input.word.data);
    if (status != CATENC_OK) {
        catenc_survey_free(created);
        *survey = NULL;
    }
    return status;
}

catenc_status catenc_survey_create_bins(const char *features, const char *options,
                                        catenc_survey **survey, catenc_table **inputs,
                                        catenc_error *error) {
    *survey = NULL;
    *inputs = NULL;
    if (!features || !strstr(features, "bin(")) /* so that other features are not parsed twice */
        return CATENC_OK;
    ALLOCATE(*survey, 1, error);
    const catenc_status status =
        ce_edges_create(features, options, &(*survey)->edges, inputs, error);
    if (!*inputs) {
        catenc_survey_free(*survey);
        *survey = NULL;
    }
    return status;
}

edge_survey *ce_survey_edges(const catenc_survey *survey) {
    return survey->edges;
}

static column_typing typing_of(const batch_column *given) {
    const column *source = &given->view;
    if (given->repeated || source->type == TYPE_REFUSED)
        return TYPED_UNREADABLE;
    if (source->is_untyped || source->type == TYPE_NULL)
        return TYPED_NOT;
    if (source->levels || source->type == TYPE_BOOLEAN || column_is_text(source))
        return TYPED_KEYS;
    return source->type == TYPE_INSTANT ? TYPED_TIMES : TYPED_NUMBERS;
}

static catenc_status begin(catenc_survey *survey, const catenc_batch *batch, catenc_error *error) {
    const column *target = ce_batch_role(batch, CATENC_TARGET);
    survey->has_begun = true;
    survey->has_target = target != NULL;
    for (size_t i = 0; target && i < survey->column_count; i++)
        if (strcmp(survey->columns[i].name, target->name) == 0)
            return FAIL(error, CATENC_BAD_USAGE,
                        "column %s is the target, so it cannot be encoded too; leave it out",
                        ce_quote_name(target->name).text);
    for (uint32_t place = 0; !survey->has_named_columns && place < batch->names->size; place++) {
        bool has_role = false;
        for (size_t role = 0; role < ROLE_COUNT; role++)
            has_role |= batch->roles[role] == place;
        if (!has_role)
            TRY(add_column(survey, batch->columns[place].view.name,
                           typing_of(&batch->columns[place]), error));
    }
    return CATENC_OK;
}

static bool is_sampled(const catenc_survey *survey, uint64_t hash) {
    return hash <= UINT64_MAX >> survey->halvings;
}

static void halve(catenc_survey *survey) {
    survey->halvings++;
    for (surveyed_column *own = survey->columns; own < survey->columns + survey->column_count;
         own++)
        for (size_t row = 0, kept = 0; own->keys && row < survey->rows; row++)
            if (is_sampled(survey, survey->hashes[row]))
                own->ids[kept++] = own->ids[row];
    size_t kept = 0;
    for (size_t row = 0; row < survey->rows; row++) {
        survey->labels[kept] = survey->labels[row];
        survey->fold_keys[kept] = survey->fold_keys[row];
        survey->hashes[kept] = survey->hashes[row];
        kept += is_sampled(survey, survey->hashes[row]);
    }
    survey->rows = kept;
}

static catenc_status read_picks(catenc_survey *survey, const catenc_batch *batch, size_t first,
                                const uint32_t *picks, size_t count, catenc_error *error) {
    for (surveyed_column *own = survey->columns; own < survey->columns + survey->column_count;
         own++) {
        lookup search = {.exact = survey->plan->options.exact_keys, .first_row = batch->first_row};
        key_block block;
        if (!own->keys)
            continue;
        TRY(ce_batch_find(batch, own->name, &search.source, error));
        if (own->typing == TYPED_NOT && !search.source->is_untyped && column_is_text(search.source))
            own->typing = TYPED_KEYS;
        RESERVE_UNSET(own->ids, survey->rows + count, error);
        ce_column_pick_keys(search.source, first, picks, count, search.exact, block.keys,
                            block.printed);
        TRY(ce_check_key_lengths(&search, block.keys, first, picks, count, error));
        TRY(ce_dictionary_add_block(own->keys, block.keys, count, own->ids + survey->rows, error));
    }
    survey->rows += count;
    return CATENC_OK;
}

static uint64_t group_hash(const catenc_survey *survey, const catenc_batch *batch, size_t row) {
    if (survey->folds != FOLDS_BY_GROUP && survey->folds != FOLDS_BY_ROW_ID)
        return 0;
    const fit_options *options = &survey->plan->options;
    char printed[CATENC_KEY_BUFFER];
    return ce_key_frozen_hash(
        ce_column_key(ce_fold_column(batch, survey->folds), row, options->exact_keys, printed),
        options->seed);
}

static catenc_status sample_rows(catenc_survey *survey, const catenc_batch *batch,
                                 const measure_values *labels, const double *weights,
                                 const uint8_t *folds, catenc_error *error) {
    const size_t most = MIN(MOST_ROWS, MOST_IDS / MAX(survey->column_count, 1));
    const uint64_t seed = mix64(~survey->plan->options.seed);
    for (size_t row = 0; row < batch->rows;) {
        const size_t first = row;
        uint32_t picks[KEY_BLOCK];
        size_t count = 0;
        RESERVE_UNSET(survey->hashes, survey->rows + KEY_BLOCK, error);
        RESERVE_UNSET(survey->labels, survey->rows + KEY_BLOCK, error);
        RESERVE_UNSET(survey->fold_keys, survey->rows + KEY_BLOCK, error);
        for (; row < batch->rows && count < KEY_BLOCK && row - first < UINT32_MAX; row++) {
            uint64_t hash = mix64(seed + (uint64_t)survey->table_rows + row);
            if (!is_sampled(survey, hash) || (weights && weights[row] == 0))
                continue;
            survey->hashes[survey->rows + count] = hash;
            survey->labels[survey->rows + count] = labels->classes ? labels->classes[row]
                                                   : labels->numbers.values
                                                       ? labels->numbers.values[row]
                                                       : 0;
            survey->fold_keys[survey->rows + count] =
                folds ? folds[row] : group_hash(survey, batch, row);
            picks[count++] = (uint32_t)(row - first);
        }
        TRY(read_picks(survey, batch, first, picks, count, error));
        while (survey->rows > most)
            halve(survey);
    }
    survey->table_rows += (int64_t)batch->rows;
    return CATENC_OK;
}

/* Leaves `given` NULL unless a column gives the folds outright. */
static catenc_status read_folds(catenc_survey *survey, const catenc_batch *batch, uint8_t **given,
                                catenc_error *error) {
    TRY(ce_fold_source(batch, &survey->folds, error));
    if (survey->folds != FOLDS_GIVEN)
        return CATENC_OK;
    const fold_reader reader = {.batch = batch,
                                .options = &survey->plan->options,
                                .source = FOLDS_GIVEN,
                                .names = survey->fold_names,
                                .may_add = true};
    ALLOCATE_UNSET(*given, batch->rows, error);
    return ce_read_all_folds(&reader, 1, *given, error);
}

catenc_status catenc_survey_add(catenc_survey *survey, const catenc_batch *batch,
                                catenc_error *error) {
    if (survey->edges)
        return ce_edges_add(survey->edges, batch, error);
    if (!survey->has_begun)
        TRY(begin(survey, batch, error));
    if (survey->has_target != (ce_batch_role(batch, CATENC_TARGET) != NULL))
        return FAIL(error, CATENC_BAD_USAGE, "either every batch has a target or none does");
    if (batch->rows == 0)
        return CATENC_OK;
    number_list weights = {0};
    measure_values labels = {0};
    uint8_t *folds = NULL;
    catenc_status status = ce_read_weights(batch, &weights, error);
    if (status == CATENC_OK && survey->has_target)
        status =
            ce_read_labels(survey->plan, batch, weights.values, 1, &survey->target, &labels, error);
    if (status == CATENC_OK && survey->has_target)
        status = read_folds(survey, batch, &folds, error);
    if (status == CATENC_OK)
        status = sample_rows(survey, batch, &labels, weights.values, folds, error);
    ce_release(folds);
    ce_release(weights.owned);
    ce_measure_clear(&labels);
    return status;
}
