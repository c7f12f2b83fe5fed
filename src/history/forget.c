/* Forgetting a key, in the log. Its events stay for the features that do not read its column, but
 * every part of them that only the others read is wiped: a key becomes FORGOTTEN_KEY, and a number
 * NaN. All room is made first, and what comes after the wiping can wait for a later call. */
#include <assert.h>

#include "history/forms.h"
#include "history/held.h"
#include "history/log/expiry.h"
#include "history/log/window.h"

extern const key_function ce_function_folded;

/* What an id has to do with the key: it is the key's alone, or other keys may share it, as they do
 * a prefix. A tuple has the marks of all its parts. */
enum { OWN = 1, SHARED = 2 };

typedef struct {
    uint8_t *marks; /* by id; NULL unless the vocabulary reads the column */
    bool is_spared; /* a feature that does not read the column needs it */
    uint32_t old_size;
    uint32_t *new_ids; /* for each of the key's rows */
} vocabulary_work;

typedef struct {
    catenc_history *history;
    size_t input;
    size_t naming;                 /* the vocabulary that tells the key's rows */
    vocabulary_work *vocabularies; /* by vocabulary */
    char *room;                    /* for a term's functions */
    size_t *rows;
    size_t row_count;
} forgetting;

static const key_term *term_at(const feature *asked, size_t place) {
    return place < asked->part_count    ? asked->parts[place]
           : place == asked->part_count ? asked->unit
                                        : NULL;
}

static bool only_folds(const key_term *term) {
    for (size_t step = 0; step < term->step_count; step++)
        if (term->steps[step].function != &ce_function_folded)
            return false;
    return true;
}

static bool is_key_input(const fit_plan *plan, size_t input) {
    for (const feature *asked = plan->features; asked < plan->features + plan->feature_count;
         asked++)
        for (size_t place = 0; term_at(asked, place); place++)
            if (term_at(asked, place)->input == input)
                return true;
    return false;
}

static catenc_status find_input(const fit_plan *plan, const char *name, size_t *input,
                                catenc_error *error) {
    for (*input = 0; *input < plan->input_count; ++*input)
        if (strcmp(plan->inputs[*input], name) == 0 && is_key_input(plan, *input))
            return CATENC_OK;
    char names[300] = "";
    for (size_t i = 0; i < plan->input_count; i++)
        if (is_key_input(plan, i))
            ce_list_word(names, sizeof names, ce_quote_name(plan->inputs[i]).text);
    return FAIL(error, CATENC_BAD_USAGE,
                "no feature reads column %s as a key, so there is nothing to forget in it; the "
                "keys are in %s",
                ce_quote_name(name).text, names);
}

/* NULL for a tuple, or for a term of another column. */
static const key_term *term_of(const forgetting *job, size_t index) {
    const fit_plan *plan = job->history->plan;
    const size_t term = plan->vocabularies[index].term;
    return plan->vocabularies[index].part_count == 0 && plan->terms[term]->input == job->input
               ? plan->terms[term]
               : NULL;
}

static catenc_status find_naming(forgetting *job, catenc_error *error) {
    const key_term *coarse = NULL;
    for (size_t i = 0; i < job->history->plan->vocabulary_count; i++) {
        const key_term *term = term_of(job, i);
        job->naming = term ? i : job->naming;
        if (term && term->step_count == 0)
            return CATENC_OK;
        coarse = term && !only_folds(term) ? term : coarse;
    }
    if (coarse)
        return FAIL(error, CATENC_BAD_USAGE,
                    "the history keeps only %s, so it cannot tell which events had one key of "
                    "column %s; to forget keys, give it a feature of the column itself",
                    coarse->name, ce_quote_name(coarse->column).text);
    return CATENC_OK;
}

static catenc_status mark_key(const forgetting *job, size_t index, catenc_text text,
                              catenc_error *error) {
    const fit_plan *plan = job->history->plan;
    const key_term *term = term_of(job, index);
    const term_rules rules = plan_term_rules(plan, -1, 1);
    const bool is_own = index == job->naming || term_of(job, job->naming)->step_count > 0;
    TRY(ce_apply_steps(term, &rules, job->room, &text, error));
    key value = ce_key_of_text(text.data, text.length, plan->options.exact_keys);
    TRY(ce_check_key_length(value, term->column, -1, error));
    value = stands_for_missing(plan_missing_keys(plan, index), value) ? MISSING_KEY : value;
    if (is_own && key_is_missing(value))
        return FAIL(error, CATENC_BAD_DATA,
                    "the key to forget in column %s is missing, which stands for no one; give one",
                    ce_quote_name(term->column).text);
    const dictionary *keys = job->history->dictionaries[index];
    const uint32_t id = dictionary_find(keys, value);
    ALLOCATE(job->vocabularies[index].marks, keys->size, error);
    if (id != NO_ID)
        job->vocabularies[index].marks[id] = is_own ? OWN : SHARED;
    return CATENC_OK;
}

static catenc_status mark_tuples(const forgetting *job, size_t index, catenc_error *error) {
    const vocabulary_plan *planned = &job->history->plan->vocabularies[index];
    const dictionary *keys = job->history->dictionaries[index];
    for (size_t part = 0; part < planned->part_count; part++) {
        const uint8_t *marks = job->vocabularies[planned->parts[part]].marks;
        if (!marks)
            continue;
        RESERVE(job->vocabularies[index].marks, keys->size + 1, error);
        for (uint32_t id = 0; id < keys->size; id++)
            job->vocabularies[index].marks[id] |= marks[dictionary_part(keys, id, part)];
    }
    return CATENC_OK;
}

static void spare(const forgetting *job, size_t index) {
    const vocabulary_plan *planned = &job->history->plan->vocabularies[index];
    job->vocabularies[index].is_spared = true;
    for (size_t part = 0; part < planned->part_count; part++)
        spare(job, planned->parts[part]);
}

static bool has_own_term(const forgetting *job, const feature *asked) {
    const bool is_folded = term_of(job, job->naming)->step_count > 0;
    for (size_t place = 0; term_at(asked, place); place++)
        if (term_at(asked, place)->input == job->input &&
            (is_folded || term_at(asked, place)->step_count == 0))
            return true;
    return false;
}

/* Sums of dropped events, and late labels, do not say whose they were. */
static catenc_status refuse_shared(const forgetting *job, const window *own, catenc_error *error) {
    const size_t index = widest_vocabulary(own->asked);
    const uint8_t *marks = job->vocabularies[index].marks;
    const uint64_t *counts = own->asked->unit ? own->pair_rows : own->counts;
    if (has_own_term(job, own->asked))
        return CATENC_OK;
    bool is_mixed = false;
    for (size_t id = 0; id < job->history->dictionaries[index]->size; id++)
        is_mixed |= marks[id] && (counts ? counts[id] != 0 : own->bases && own->bases[id].count);
    for (size_t i = 0; i < own->coming.count; i++)
        is_mixed |= marks[own->coming.items[i].id] != 0;
    if (is_mixed)
        return FAIL(
            error, CATENC_BAD_USAGE,
            "feature %s may have added this key's old events or late labels to those of other "
            "keys, and cannot take them out; replay the events without the key",
            feature_quote(own->asked).text);
    return CATENC_OK;
}

static catenc_status find_rows(forgetting *job, catenc_error *error) {
    const uint8_t *marks = job->vocabularies[job->naming].marks;
    for (size_t row = 0; row < job->history->recorded; row++) {
        if (!marks[job->history->log.ids[job->naming][row]])
            continue;
        RESERVE_UNSET(job->rows, job->row_count + 1, error);
        job->rows[job->row_count++] = row;
    }
    return CATENC_OK;
}

static catenc_status add_new_ids(const forgetting *job, size_t index, catenc_error *error) {
    const vocabulary_plan *planned = &job->history->plan->vocabularies[index];
    vocabulary_work *work = &job->vocabularies[index];
    ALLOCATE_UNSET(work->new_ids, job->row_count, error);
    for (size_t i = 0; i < job->row_count; i++) {
        uint32_t parts[MAX_CROSS_PARTS];
        for (size_t part = 0; part < planned->part_count; part++)
            parts[part] = job->vocabularies[planned->parts[part]].new_ids[i];
        const key value = planned->part_count > 0
                              ? ce_key_of_bytes((const char *)parts, 4 * planned->part_count)
                              : FORGOTTEN_KEY;
        work->new_ids[i] = job->history->log.ids[index][job->rows[i]];
        if (!work->is_spared)
            TRY(ce_dictionary_add(job->history->dictionaries[index], value, &work->new_ids[i],
                                  error));
    }
    return CATENC_OK;
}

/* Changes no value. The windows stand before the log's first event. */
static catenc_status prepare(forgetting *job, catenc_text text, catenc_error *error) {
    catenc_history *history = job->history;
    const fit_plan *plan = history->plan;
    ALLOCATE_UNSET(job->room, ce_term_room(plan->terms, plan->term_count), error);
    for (size_t i = 0; i < plan->vocabulary_count; i++)
        TRY(term_of(job, i) ? mark_key(job, i, text, error) : mark_tuples(job, i, error));
    for (size_t i = 0; i < plan->feature_count; i++) {
        const size_t index = widest_vocabulary(&plan->features[i]);
        if (job->vocabularies[index].marks)
            TRY(refuse_shared(job, &history->windows[i], error));
        else
            spare(job, index);
    }
    TRY(find_rows(job, error));
    for (size_t i = 0; i < plan->vocabulary_count; i++)
        TRY(add_new_ids(job, i, error));
    for (size_t i = 0; i < plan->feature_count; i++)
        TRY(ce_window_reserve(history, &history->windows[i], error));
    return CATENC_OK;
}

static void wipe_pair(const forgetting *job, window *own, uint32_t pair) {
    const dictionary *pairs = job->history->dictionaries[own->asked->unit_pairs];
    uint64_t *unit_rows = &own->unit_rows[dictionary_part(pairs, pair, 1)];
    if (own->pair_rows[pair] == 0)
        return;
    own->counts[dictionary_part(pairs, pair, 0)]--;
    *unit_rows -= own->pair_rows[pair];
    own->total -= *unit_rows == 0;
    own->pair_rows[pair] = 0;
}

static void wipe_key(window *own, uint32_t id) {
    if (own->bases)
        own->bases[id] = (summary){0};
    if (own->counts) {
        own->total -= own->counts[id];
        own->counts[id] = 0;
    }
    if (own->sums) {
        fixed_add(&own->total_sum, fixed_negate(own->sums[id]));
        own->sums[id] = (fixed){0, 0};
    }
}

/* The changes are sorted, so what is left of them is still a heap. */
static void wipe_window(const forgetting *job, window *own) {
    const vocabulary_work *work = &job->vocabularies[widest_vocabulary(own->asked)];
    if (!work->marks)
        return;
    for (uint32_t id = 0; id < work->old_size; id++)
        if (work->marks[id] & OWN)
            own->asked->unit ? wipe_pair(job, own, id) : wipe_key(own, id);
    const size_t count = own->coming.count;
    own->coming.count = 0;
    for (size_t i = 0; i < count; i++)
        if (!(work->marks[own->coming.items[i].id] & OWN))
            own->coming.items[own->coming.count++] = own->coming.items[i];
}

static void wipe_numbers(const forgetting *job, size_t measure) {
    const fit_plan *plan = job->history->plan;
    event_list *log = &job->history->log;
    for (const feature *asked = plan->features; asked < plan->features + plan->feature_count;
         asked++)
        if (asked->measure == measure && !job->vocabularies[widest_vocabulary(asked)].marks)
            return;
    for (size_t i = 0; i < job->row_count; i++) {
        log->numbers[measure][job->rows[i]] = NAN;
        if (measure == LABELS_MEASURE && log->has_late)
            log->late[job->rows[i]] = (late_label){.label = NAN};
    }
    size_t kept = 0;
    for (size_t i = 0; i < log->replaced_count; i++)
        if (!isnan(log->late[log->replaced[i].row].label))
            log->replaced[kept++] = log->replaced[i];
    log->replaced_count = kept;
}

static void wipe(const forgetting *job) {
    catenc_history *history = job->history;
    for (size_t i = 0; i < history->plan->feature_count; i++)
        wipe_window(job, &history->windows[i]);
    for (size_t index = 0; index < history->plan->vocabulary_count; index++)
        for (size_t i = 0; i < job->row_count; i++)
            history->log.ids[index][job->rows[i]] = job->vocabularies[index].new_ids[i];
    for (size_t i = history->log.first_measure; i < history->log.measure_count; i++)
        wipe_numbers(job, i);
}

static catenc_status forget_in_log(forgetting *job, catenc_text text, catenc_error *error) {
    catenc_history *history = job->history;
    const size_t count = history->plan->vocabulary_count;
    TRY(ce_log_sweep(history, true, error));
    ALLOCATE(job->vocabularies, count, error);
    assert(ce_history_is_at_rest(history));
    for (size_t i = 0; i < count; i++)
        job->vocabularies[i].old_size = history->dictionaries[i]->size;
    const catenc_status status = prepare(job, text, error);
    if (status == CATENC_OK)
        wipe(job);
    for (size_t i = 0; i < count; i++) {
        if (status != CATENC_OK)
            ce_dictionary_truncate(history->dictionaries[i], job->vocabularies[i].old_size);
        ce_release(job->vocabularies[i].marks);
        ce_release(job->vocabularies[i].new_ids);
    }
    ce_release(job->vocabularies);
    ce_release(job->room);
    ce_release(job->rows);
    return status;
}

catenc_status catenc_history_forget(catenc_history *history, const char *name, catenc_text value,
                                    catenc_error *error) {
    forgetting job = {.history = history};
    TRY(ce_refuse_while_holding(history, error));
    TRY(find_input(history->plan, name, &job.input, error));
    TRY(find_naming(&job, error));
    const bool had_stream = history->stream != NULL;
    if (had_stream)
        TRY(ce_move_to_log(history, error));
    const catenc_status status = forget_in_log(&job, value, error);
    /* Either sweeps the key's text out. Without the memory for that, the next save does. */
    if (had_stream)
        ce_move_to_stream(history, NULL);
    else if (status == CATENC_OK)
        ce_log_sweep(history, true, NULL);
    return status;
}
