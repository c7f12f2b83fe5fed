#include "measures/labels.h"

#include "dictionary/order.h"

catenc_status ce_read_weights(const catenc_batch *batch, number_list *weights,
                              catenc_error *error) {
    const column *source = ce_batch_role(batch, CATENC_WEIGHT);
    if (!source)
        return CATENC_OK;
    TRY(ce_read_numbers(source, 1, weights, error));
    for (size_t row = 0; row < batch->rows; row++)
        if (!(weights->values[row] >= 0 && weights->values[row] <= LARGEST_NUMBER))
            return FAIL_AT(
                error, batch_row(batch, row), CATENC_BAD_DATA,
                "the weight in column %s is %s; a weight must be a number from 0 to 1e90",
                ce_quote_name(source->name).text, ce_quote_row(source, row).text);
    return CATENC_OK;
}

static catenc_status fail_missing(const catenc_batch *batch, const column *source, size_t row,
                                  catenc_error *error) {
    return FAIL_AT(error, batch_row(batch, row), CATENC_BAD_DATA,
                   "the target in column %s is missing; fill it in, or drop the row",
                   ce_quote_name(source->name).text);
}

static catenc_status fail_mixed(const catenc_batch *batch, const column *source, size_t row,
                                bool is_number, catenc_error *error) {
    return FAIL_AT(error, batch_row(batch, row), CATENC_BAD_DATA,
                   "the target in column %s is %s, %s; correct it, or set target_type=binary or "
                   "target_type=multiclass if the values are classes",
                   ce_quote_name(source->name).text, ce_quote_row(source, row).text,
                   is_number ? "a number among texts" : "which is not a number");
}

static catenc_status fail_number(const catenc_batch *batch, const column *source, size_t row,
                                 catenc_error *error) {
    double number;
    number_reading kind = ce_column_number(source, row, &number);
    if (kind == READING_MISSING)
        return fail_missing(batch, source, row, error);
    if (kind == READING_OTHER)
        return fail_mixed(batch, source, row, false, error);
    return FAIL_AT(error, batch_row(batch, row), CATENC_BAD_DATA,
                   "the target in column %s is %s; %s", ce_quote_name(source->name).text,
                   ce_number(number).text,
                   isinf(number) ? "an infinite target has no mean, so correct or drop the row"
                                 : "that is too large to sum, so scale the column to below 1e90");
}

/* A row of weight 0 counts for nothing, so it may lack its target. */
static bool needs_no_label(const column *source, const double *weights, size_t row) {
    char printed[CATENC_KEY_BUFFER];
    return weights && weights[row] == 0 &&
           key_is_missing(ce_column_key(source, row, false, printed));
}

static const feature *binary_feature(const fit_plan *plan, bool has_classes) {
    for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++)
        if (!own->of &&
            (own->kind->needs_binary_target || (has_classes && own->kind->refuses_many_classes)))
            return own;
    return NULL;
}

static catenc_status check_numbers(const fit_plan *plan, const catenc_batch *batch,
                                   const number_list *list, const double *weights,
                                   label_state *state, catenc_error *error) {
    const double *numbers = list->values;
    const column *source = ce_batch_role(batch, CATENC_TARGET);
    if (!are_small_and_whole(list)) {
        state->has_fractions = true;
        for (size_t row = 0; (list->has_nan || list->has_huge) && row < batch->rows; row++)
            if (!(fabs(numbers[row]) <= LARGEST_NUMBER) && !needs_no_label(source, weights, row))
                return fail_number(batch, source, row, error);
    }
    const feature *binary = binary_feature(plan, false);
    for (size_t row = 0; binary && row < batch->rows; row++)
        if (numbers[row] != 0 && numbers[row] != 1 && !needs_no_label(source, weights, row))
            return FAIL_AT(error, batch_row(batch, row), CATENC_BAD_DATA,
                           "%s needs a binary target, but column %s holds %s; give 0 and 1, or "
                           "name one of two values with positive=",
                           feature_quote(binary).text, ce_quote_name(source->name).text,
                           ce_number(numbers[row]).text);
    return CATENC_OK;
}

target_name ce_target_name(const column *source) {
    target_name name = {""};
    if (strlen(source->name) < sizeof name.text)
        memcpy(name.text, source->name, strlen(source->name));
    return name;
}

catenc_status ce_enter_class(const fit_plan *plan, dictionary *classes, key name, int64_t row,
                             uint32_t *id, catenc_error *error) {
    *id = ce_find_class(classes, name);
    if (*id != NO_ID)
        return CATENC_OK;
    const fit_options *options = &plan->options;
    const feature *binary = binary_feature(plan, true);
    if (classes->size == 2 &&
        (binary || options->positive || options->target_type == TARGET_BINARY))
        return FAIL_AT(error, row, CATENC_BAD_DATA,
                       "the target must be binary%s%s, but %s is a third class after %s and %s; "
                       "correct it, or use target features with target_type=multiclass",
                       binary ? " for " : "", binary ? feature_quote(binary).text : "",
                       ce_key_quote(name).text, ce_key_quote(dictionary_key(classes, 0)).text,
                       ce_key_quote(dictionary_key(classes, 1)).text);
    if (classes->size == MAX_CLASSES)
        return FAIL_AT(error, row, CATENC_PAST_LIMIT,
                       "the target has more classes than the limit of 1,000, the next being %s; "
                       "if it is an amount, give it as plain numbers",
                       ce_key_quote(name).text);
    TRY(ce_dictionary_add(classes, name, id, error));
    if (classes->size == 2 && options->positive &&
        ce_find_class(classes, ce_positive_key(plan)) == NO_ID)
        return FAIL(error, CATENC_BAD_DATA,
                    "positive=%s is not a class of the target; choose %s or %s",
                    ce_quote_name(options->positive).text,
                    ce_key_quote(dictionary_key(classes, 0)).text, ce_key_quote(name).text);
    return CATENC_OK;
}

static bool declares_classes(const fit_options *options) {
    return options->positive || options->target_type >= TARGET_BINARY;
}

/* A class is checked the first time that it is met. */
static catenc_status check_class(const fit_plan *plan, const catenc_batch *batch, key name,
                                 size_t row, catenc_error *error) {
    const column *source = ce_batch_role(batch, CATENC_TARGET);
    double number = 0;
    TRY(ce_check_key_length(name, source->name, batch_row(batch, row), error));
    if (ce_spells_non_finite(source, row) && !ce_positive_is_number(plan, &number))
        return CATENC_OK;
    number_reading kind = ce_column_number(source, row, &number);
    if (kind == READING_MISSING)
        return fail_missing(batch, source, row, error);
    if (kind == READING_NUMBER && isinf(number))
        return fail_number(batch, source, row, error);
    if (kind == READING_NUMBER && !declares_classes(&plan->options))
        return fail_mixed(batch, source, row, true, error);
    return CATENC_OK;
}

static catenc_status read_classes(const fit_plan *plan, const catenc_batch *batch,
                                  const double *weights, dictionary *classes, uint32_t *ids,
                                  catenc_error *error) {
    key_block block;
    for (size_t first = 0; first < batch->rows; first += KEY_BLOCK) {
        size_t count = MIN(KEY_BLOCK, batch->rows - first);
        ce_column_read_keys(ce_batch_role(batch, CATENC_TARGET), first, count, false, &block);
        ce_dictionary_find_block(classes, block.keys, count, ids + first);
        for (size_t row = first; row < first + count; row++) {
            if (ids[row] != NO_ID ||
                needs_no_label(ce_batch_role(batch, CATENC_TARGET), weights, row))
                continue;
            key name = block.keys[row - first];
            TRY(check_class(plan, batch, name, row, error));
            if (!weights || weights[row] != 0)
                TRY(ce_enter_class(plan, classes, name, batch_row(batch, row), &ids[row], error));
        }
    }
    return CATENC_OK;
}

static bool is_printed_float(const column *source, size_t row) {
    static const char *const spellings[] = {"nan", "NaN", "inf", "-inf", NULL};
    char printed[CATENC_KEY_BUFFER];
    return key_is_among(ce_column_key(source, row, false, printed), spellings);
}

/* Where the first rows mix numbers and text, the majority decides, so that the error falls on the
 * odd one out. Nan and INF could be either, and have no vote. With nothing else they are names,
 * unless spelt as programs print floats. */
static label_form first_form(const fit_plan *plan, const column *source) {
    enum { SAMPLE = 100 };
    if (declares_classes(&plan->options))
        return LABELS_CLASSES;
    if (plan->options.target_type == TARGET_CONTINUOUS)
        return LABELS_NUMBERS;
    int lead = 0;
    bool has_names = false;
    size_t votes = 0;
    for (size_t row = 0; row < source->rows && votes < SAMPLE; row++) {
        double number;
        number_reading kind = ce_column_number(source, row, &number);
        if (ce_spells_non_finite(source, row)) {
            has_names |= !is_printed_float(source, row);
        } else if (kind != READING_MISSING) {
            lead += kind == READING_NUMBER ? 1 : -1;
            votes++;
        }
    }
    return lead < 0 || (votes == 0 && has_names) ? LABELS_CLASSES : LABELS_NUMBERS;
}

catenc_status ce_read_labels(const fit_plan *plan, const catenc_batch *batch, const double *weights,
                             int threads, label_state *state, measure_values *labels,
                             catenc_error *error) {
    const column *source = ce_batch_role(batch, CATENC_TARGET);
    size_t unlabelled = 0;
    while (state->form == LABELS_UNDECIDED && unlabelled < batch->rows &&
           needs_no_label(source, weights, unlabelled))
        unlabelled++;
    /* Rows that all lack their target say nothing of its form. */
    if (state->form == LABELS_UNDECIDED && unlabelled < batch->rows)
        state->form = first_form(plan, source);
    if (state->form == LABELS_NUMBERS) {
        TRY(ce_read_numbers(source, threads, &labels->numbers, error));
        return check_numbers(plan, batch, &labels->numbers, weights, state, error);
    }
    state->name = ce_target_name(source);
    ALLOCATE(labels->classes, batch->rows, error);
    return read_classes(plan, batch, weights, state->classes, labels->classes, error);
}

/* The later class in sorted order, unless the user names one or the classes are answers. */
static key positive_class(const fit_plan *plan, const dictionary *classes, const uint32_t *sorted) {
    if (plan->options.positive)
        return ce_positive_key(plan);
    key first = dictionary_key(classes, sorted[0]);
    key last = dictionary_key(classes, sorted[classes->size - 1]);
    if (ce_answer_of(last) < 0 && (classes->size == 1 || ce_answer_of(first) > 0))
        return classes->size == 1 ? ce_key_of_bytes("yes", 3) : first;
    return last;
}

static catenc_status lay_out_classes(const fit_plan *plan, const dictionary *classes,
                                     const uint32_t *sorted, target_layout *layout,
                                     dictionary *names, catenc_error *error) {
    bool is_multiclass = plan_is_multiclass(plan, classes->size);
    layout->outputs = is_multiclass ? classes->size : 1;
    for (size_t output = 0; output < layout->outputs; output++) {
        key name = is_multiclass ? dictionary_key(classes, sorted[output])
                                 : positive_class(plan, classes, sorted);
        uint32_t id = ce_find_class(classes, name);
        layout->positions[output] = id == NO_ID ? 0 : CELL_SUM + id;
        TRY(ce_dictionary_add(names, name, &id, error));
    }
    return CATENC_OK;
}

catenc_status ce_lay_out_target(const fit_plan *plan, const label_state *state,
                                target_layout *layout, dictionary **names, catenc_error *error) {
    layout->is_numeric = state->form != LABELS_CLASSES;
    layout->outputs = 1;
    ALLOCATE(layout->positions, MAX(state->classes->size, 1), error);
    layout->positions[0] = CELL_SUM;
    if (layout->is_numeric)
        return CATENC_OK;
    TRY(ce_dictionary_create(names, error));
    uint32_t *sorted;
    TRY(ce_sorted_ids(state->classes, &sorted, error));
    catenc_status status = lay_out_classes(plan, state->classes, sorted, layout, *names, error);
    ce_release(sorted);
    return status;
}
