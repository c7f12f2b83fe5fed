#include "measures/measure.h"

#include "measures/class_names.h"

/* As ce_column_number, but yes and no are 1 and 0, and a key of missing=[...] is a gap. */
static number_reading read_number(const fit_plan *plan, const column *source, size_t row,
                                  double *number) {
    const number_reading kind = ce_column_number(source, row, number);
    if (kind != READING_OTHER)
        return kind;
    char printed[CATENC_KEY_BUFFER];
    const key text = ce_column_key(source, row, false, printed);
    if (stands_for_missing(plan->options.missing.keys, text))
        return READING_MISSING;
    *number = ce_answer_of(text) > 0;
    return ce_answer_of(text) != 0 ? READING_NUMBER : READING_OTHER;
}

static const feature *find_reader(const fit_plan *plan, size_t index, bool needs_binary) {
    for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++)
        if (own->measure == index && (own->kind->needs_binary_target || !needs_binary))
            return own;
    return NULL;
}

static catenc_status fail_value(const fit_plan *plan, size_t index, int64_t first_row,
                                const column *source, size_t row, const char *fault,
                                catenc_error *error) {
    return FAIL_AT(error, row_in_table(first_row, row), CATENC_BAD_DATA,
                   "column %s, the measure of %s, holds %s, %s", ce_quote_name(source->name).text,
                   feature_quote(find_reader(plan, index, false)).text,
                   ce_quote_row(source, row).text, fault);
}

/* Only a column of text, or of a type that is no number, can read as NaN for more than a gap. */
static catenc_status check_values(const fit_plan *plan, size_t index, int64_t first_row,
                                  const column *source, measure_values *values,
                                  catenc_error *error) {
    number_list *list = &values->numbers;
    const bool is_numeric =
        column_values(source)->type == TYPE_FLOAT || column_is_integer(column_values(source));
    for (size_t row = 0; (list->has_huge || (list->has_nan && !is_numeric)) && row < source->rows;
         row++) {
        double number = list->values[row];
        const number_reading kind =
            isnan(number) ? read_number(plan, source, row, &number) : READING_NUMBER;
        if (kind == READING_OTHER)
            return fail_value(plan, index, first_row, source, row,
                              "which is not a number; correct it, or leave it empty for a gap",
                              error);
        if (kind == READING_NUMBER && !(fabs(number) <= LARGEST_NUMBER))
            return fail_value(plan, index, first_row, source, row,
                              isinf(number) ? "which is infinite; correct it, or make it a gap"
                                            : "which is too large to sum; scale it to below 1e90",
                              error);
        if (kind == READING_NUMBER && list->owned)
            list->owned[row] = number;
    }
    const bool is_binary = find_reader(plan, index, true) != NULL;
    for (size_t row = 0; is_binary && row < source->rows; row++)
        if (list->values[row] != 0 && list->values[row] != 1 && !isnan(list->values[row]))
            return fail_value(plan, index, first_row, source, row,
                              "but woe needs a binary target; give 0 and 1", error);
    return CATENC_OK;
}

/* 1 for the positive class and 0 for the other; or the class itself, where it is a number. */
static bool number_of_class(const fit_plan *plan, const dictionary *classes, uint32_t id,
                            double *number) {
    const key name = dictionary_key(classes, id);
    char digits[NUMBER_TEXT];
    const catenc_text text = ce_key_text(name, digits);
    if (plan->options.positive) {
        *number = ce_find_class(classes, ce_positive_key(plan)) == id;
        return true;
    }
    const column lone = text_column(NULL, &text);
    return read_number(plan, &lone, 0, number) == READING_NUMBER && fabs(*number) <= LARGEST_NUMBER;
}

static catenc_status number_classes(const fit_plan *plan, size_t index, size_t rows,
                                    const dictionary *classes, measure_values *measures,
                                    catenc_error *error) {
    double numbers[MAX_CLASSES];
    for (uint32_t id = 0; id < classes->size; id++)
        if (!number_of_class(plan, classes, id, &numbers[id]))
            return FAIL(error, CATENC_BAD_DATA,
                        "%s needs numbers, but the target has the class %s; name a column of "
                        "numbers with of=, or one of two classes with positive=",
                        feature_quote(find_reader(plan, index, false)).text,
                        ce_key_quote(dictionary_key(classes, id)).text);
    number_list *list = &measures[index].numbers;
    ALLOCATE_UNSET(list->owned, rows, error);
    list->values = list->owned;
    const uint32_t *ids = measures[LABELS_MEASURE].classes;
    for (size_t row = 0; row < rows; row++) /* only a row of weight 0 has no class */
        list->owned[row] = ids[row] == NO_ID ? 0 : numbers[ids[row]];
    list->may_round = true;
    return CATENC_OK;
}

catenc_status ce_read_measure_column(const fit_plan *plan, size_t index, const column *source,
                                     int64_t first_row, int threads, measure_values *values,
                                     catenc_error *error) {
    TRY(ce_read_numbers(source, threads, &values->numbers, error));
    return check_values(plan, index, first_row, source, values, error);
}

catenc_status ce_read_measure(const fit_plan *plan, size_t index, const catenc_batch *batch,
                              const dictionary *classes, int threads, measure_values *measures,
                              catenc_error *error) {
    measure_values *values = &measures[index];
    const size_t input = plan->measures[index].input;
    if (input == NO_INDEX && measures[LABELS_MEASURE].classes)
        return number_classes(plan, index, batch->rows, classes, measures, error);
    if (input == NO_INDEX) {
        values->numbers = measures[LABELS_MEASURE].numbers;
        values->numbers.owned = NULL;
    } else {
        const column *source;
        TRY(ce_batch_find(batch, plan->inputs[input], &source, error));
        TRY(ce_read_measure_column(plan, index, source, batch->first_row, threads, values, error));
    }
    values->has_gaps = values->numbers.has_nan;

    return CATENC_OK;
}

void ce_measure_clear(measure_values *values) {
    ce_release(values->numbers.owned);
    ce_release(values->classes);
}

bool ce_measure_is_target(const fit_plan *plan, const catenc_batch *batch,
                          const measure_values *values) {
    const column *target = ce_batch_role(batch, CATENC_TARGET);
    for (size_t row = 0; target && row < batch->rows; row++) {
        double label;
        const double number = values->numbers.values[row];
        if (read_number(plan, target, row, &label) == READING_NUMBER ? label != number
                                                                     : !isnan(number))
            return false;
    }
    return target != NULL;
}
