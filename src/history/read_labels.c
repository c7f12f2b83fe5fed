/* Reading a history's labels, and working out when each one counts.
 *
 * A label that counts from its event's own time lies in the log with the event. Any other is
 * *late*: it becomes changes, which take the event's `unlabelled` value out and put the label in.
 */
#include "base/text.h"
#include "history/read_rows.h"
#include "history/spans.h"

/* 1 for the keys 1, true and yes, -1 for 0, false and no, and else 0. */
static int truth_of(key name) {
    char digits[NUMBER_TEXT];
    const catenc_text text = ce_key_text(name, digits);
    if (name.tail == TAIL_INTEGER)
        return (name.word == 1) - (name.word == 0);
    return text_equals(text, "true") ? 1 : text_equals(text, "false") ? -1 : ce_answer_of(name);
}

/* A stream's labels change type on the way, so 1, true and yes are one class, as are their
 * opposites. */
static key usual_spelling(const catenc_history *history, key name) {
    const key positive = ce_positive_key(history->plan);
    const int truth = truth_of(name);
    if (truth != 0 && truth == truth_of(positive))
        return positive;
    for (uint32_t id = 0; truth != 0 && id < history->classes->size; id++)
        if (truth == truth_of(dictionary_key(history->classes, id)))
            return dictionary_key(history->classes, id);
    return name;
}

/* Which of two texts sorts later cannot be known until both have come, so the user must say. */
static catenc_status read_class(catenc_history *history, key name, int64_t row, double *label,
                                catenc_error *error) {
    dictionary *classes = history->classes;
    uint32_t id;
    name = usual_spelling(history, name);
    if (classes->size == 2 && ce_find_class(classes, name) == NO_ID)
        return FAIL_AT(error, row, CATENC_BAD_DATA,
                       "a history's target has at most two classes, but %s is a third after %s and "
                       "%s; correct it",
                       ce_key_quote(name).text, ce_key_quote(dictionary_key(classes, 0)).text,
                       ce_key_quote(dictionary_key(classes, 1)).text);
    TRY(ce_enter_class(history->plan, classes, name, row, &id, error));
    *label = id == ce_find_class(classes, ce_positive_key(history->plan));
    return CATENC_OK;
}

/* A lone row's label is a double, which cannot spell every class. Under positive=fraud, 1 stands
 * for that class and 0 for the other; under positive=+1, it is the number that counts. */
static bool read_lone_class(const fit_plan *plan, double *label) {
    double positive;
    const key name = ce_positive_key(plan);
    if (truth_of(name) != 0)
        return false;
    if (!ce_positive_is_number(plan, &positive))
        return *label == 0 || *label == 1;
    if (*label != positive || name.tail == TAIL_INTEGER)
        return false;
    *label = 1;
    return true;
}

/* Leaves NaN for a missing label. */
static catenc_status read_label(catenc_history *history, const source_rows *rows, size_t row,
                                double *label, catenc_error *error) {
    const column *source = rows->target;
    const int64_t place = row_in_table(rows->first_row, row);
    const bool has_classes = history->plan->options.positive;
    number_reading kind = ce_column_number(source, row, label);
    double positive;
    if (has_classes && rows->first_row < 0 && read_lone_class(history->plan, label))
        return CATENC_OK;
    if (has_classes && kind == READING_MISSING && ce_spells_non_finite(source, row) &&
        !ce_positive_is_number(history->plan, &positive))
        kind = READING_OTHER;
    if (kind == READING_MISSING)
        *label = NAN;
    if (kind == READING_MISSING ||
        (kind == READING_NUMBER && !has_classes && fabs(*label) <= LARGEST_HISTORY_NUMBER))
        return CATENC_OK;
    char printed[CATENC_KEY_BUFFER];
    key name = ce_column_key(source, row, false, printed);
    TRY(ce_check_key_length(name, source->name, place, error));
    if (has_classes)
        return read_class(history, name, place, label, error);
    *label = ce_answer_of(name) > 0;
    if (ce_answer_of(name) != 0)
        return CATENC_OK;
    return FAIL_AT(error, place, CATENC_BAD_DATA, "the target in column %s is %s; %s",
                   ce_quote_name(source->name).text, ce_key_quote(name).text,
                   kind == READING_NUMBER
                       ? "a history's limit is 1e30, so correct the row or scale the column"
                       : "give numbers, or name the class that counts as 1 with positive=");
}

static catenc_status hold_change(window *own, label_change change, catenc_error *error) {
    size_t place = own->coming.count + own->held_changes;
    RESERVE_UNSET(own->coming.items, place + 1, error);
    own->coming.items[place] = change;
    own->held_changes++;
    return CATENC_OK;
}

static catenc_status hold_span(window *own, span asking, double label, uint32_t id, int sign,
                               catenc_error *error) {
    if (isnan(label) || !is_before(asking.start, asking.end))
        return CATENC_OK;
    TRY(hold_change(own, (label_change){asking.start, label, id, sign}, error));
    return is_before(asking.end, LATEST)
               ? hold_change(own, (label_change){asking.end, label, id, -sign}, error)
               : CATENC_OK;
}

static catenc_status hold_late_label(catenc_history *history, size_t row, late_label late,
                                     catenc_error *error) {
    if (history->stream) {
        history->log.late[row] = late;
        return CATENC_OK;
    }
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        window *own = &history->windows[i];
        const feature *asked = own->asked;
        if (asked->measure != LABELS_MEASURE ||
            (asked->missing.kind != RULE_CATEGORY &&
             event_is_missing(history, &history->log, asked->vocabulary, row)))
            continue;
        const span asking = label_span(history, own, event_time(&history->log, row), late.known);
        const uint32_t id = history->log.ids[asked->vocabulary][row];
        TRY(hold_span(own, asking, history->plan->options.unlabelled, id, -1, error));
        TRY(hold_span(own, asking, late.label, id, 1, error));
    }
    return CATENC_OK;
}

static void note_uncounted(label_traits *seen, const column *source, size_t row) {
    double label;
    const number_reading kind =
        seen->differ ? READING_MISSING : ce_column_number(source, row, &label);
    if (kind == READING_MISSING ||
        (seen->count > 0 && kind == READING_NUMBER && label == seen->first))
        return;
    seen->has_uncounted = true;
    seen->uncounted = kind == READING_NUMBER ? label : NAN;
}

static void note_label(label_traits *seen, double label) {
    seen->first = seen->count++ == 0 ? label : seen->first;
    seen->differ |= label != seen->first;
}

static catenc_status hold_label(catenc_history *history, const source_rows *rows, size_t row,
                                size_t place, catenc_error *error) {
    const bool is_apart = history->purpose == CATENC_TO_RECORD_LABELS;
    const moment time = event_time(&history->log, place);
    moment known = is_apart ? newest_time(history) : time;
    bool is_never_known = false;
    double label;
    if (rows->label_time) {
        const time_reader times = ce_time_reader(history, rows, rows->label_time);
        TRY(ce_read_moment(&times, row, &known, &is_never_known, error));
    }
    if (is_never_known) {
        note_uncounted(&history->progress.labels, rows->target, row);
        return CATENC_OK;
    }
    TRY(read_label(history, rows, row, &label, error));
    if (isnan(label) && !is_apart && !rows->label_time && !isnan(history->plan->options.unlabelled))
        return CATENC_OK;
    if (isnan(label))
        return FAIL_AT(
            error, row_in_table(rows->first_row, row), CATENC_BAD_DATA,
            "the target in column %s is missing; %s", ce_quote_name(rows->target->name).text,
            rows->label_time ? "fill it in, or leave its label time missing too"
            : is_apart       ? "fill it in, or drop the row"
                             : "fill it in or, if labels come later, say when with label_time=");
    note_label(&history->progress.labels, label);
    /* Where ties are seen, an event counts at its very time, but a label only after its own. */
    const bool is_tied =
        rows->label_time && history->plan->options.ties_by_arrival && !is_before(known, time);
    if (is_apart || is_tied || is_before(time, known))
        return hold_late_label(history, place, (late_label){known, label}, error);
    history->log.numbers[LABELS_MEASURE][place] = label;
    return CATENC_OK;
}

catenc_status ce_hold_labels(catenc_history *history, const source_rows *rows, size_t first,
                             catenc_error *error) {
    if (rows->target && history->classes->size < 2 && history->plan->options.positive)
        history->target = ce_target_name(rows->target);
    for (size_t row = 0; row < rows->count; row++) {
        history->log.numbers[LABELS_MEASURE][first + row] = history->plan->options.unlabelled;
        if (history->log.has_late)
            history->log.late[first + row] = (late_label){.label = NAN};
        if (rows->target)
            TRY(hold_label(history, rows, row, first + row, error));
    }
    return CATENC_OK;
}
