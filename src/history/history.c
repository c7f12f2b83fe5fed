#include "history/history.h"

#include "history/log/window.h"
#include "history/savepoint.h"
#include "history/stream/stream.h"
#include "history/time_limits.h"
#include "history/warnings.h"

void catenc_history_free(catenc_history *history) {
    if (!history)
        return;
    ce_history_savepoint_drop(history);
    for (size_t i = 0; history->dictionaries && i < history->plan->vocabulary_count; i++)
        ce_dictionary_free(history->dictionaries[i]);
    for (size_t i = 0; history->windows && i < history->plan->feature_count; i++)
        ce_window_clear(&history->windows[i]);
    ce_events_clear(&history->log);
    ce_events_clear(&history->questions);
    ce_stream_free(history->stream);
    ce_dictionary_free(history->classes);
    ce_release((void *)history->dictionaries);
    ce_release(history->windows);
    ce_release(history->old_sizes);
    ce_release(history->row_texts);
    ce_release(history->row_terms);
    ce_release(history->row_room);
    ce_plan_free(history->plan);
    ce_release(history);
}

static catenc_status make_row_room(catenc_history *history, catenc_error *error) {
    const fit_plan *plan = history->plan;
    ALLOCATE(history->row_texts, plan->term_count, error);
    ALLOCATE(history->row_terms, plan->term_count, error);
    ALLOCATE(history->row_room, ce_term_room(plan->terms, plan->term_count), error);
    for (size_t i = 0; i < plan->term_count; i++)
        history->row_terms[i].keys = text_column(plan->terms[i]->name, &history->row_texts[i]);
    history->row_time = text_column(plan->options.time, NULL);
    return CATENC_OK;
}

static catenc_status start_parts(catenc_history *history, catenc_error *error) {
    const fit_plan *plan = history->plan;
    ALLOCATE(history->dictionaries, plan->vocabulary_count, error);
    ALLOCATE(history->windows, plan->feature_count, error);
    ALLOCATE(history->old_sizes, plan->vocabulary_count + 1, error);
    TRY(make_row_room(history, error));
    for (size_t i = 0; i < plan->vocabulary_count; i++)
        TRY(ce_dictionary_create(&history->dictionaries[i], error));
    TRY(ce_dictionary_create(&history->classes, error));
    TRY(ce_events_start(&history->log, plan, false, error));
    TRY(ce_events_start(&history->questions, plan, true, error));
    /* Room for a lone question, with a time that need not be whole, so that none allocates. */
    ALLOCATE(history->questions.rests, 1, error);
    TRY(ce_events_reserve(&history->questions, 1, error));
    history->position = -1;
    history->fork_count = ce_fork_count();
    history->assumes_seconds = !plan->options.time_unit && (plan->options.lateness.has_suffix ||
                                                            plan->options.max_jump.has_suffix);
    for (size_t i = 0; i < plan->feature_count; i++) {
        const feature *asked = &plan->features[i];
        history->windows[i].asked = asked;
        history->assumes_seconds |=
            !plan->options.time_unit && (asked->window.has_suffix || asked->delay.has_suffix);
        TRY(ce_window_reserve(history, &history->windows[i], error));
    }
    return CATENC_OK;
}

catenc_status ce_history_start(fit_plan *plan, catenc_history **started, catenc_error *error) {
    ALLOCATE(*started, 1, error);
    (*started)->plan = ce_plan_share(plan);
    catenc_status status = start_parts(*started, error);
    if (status != CATENC_OK) {
        catenc_history_free(*started);
        *started = NULL;
    }
    return status;
}

catenc_status catenc_history_create(const char *features, const char *options,
                                    catenc_history **history, catenc_error *error) {
    *history = NULL;
    fit_plan *plan;
    TRY(ce_plan_parse(ce_history_kinds, features, options, &plan, error));
    catenc_status status = ce_history_start(plan, history, error);
    ce_plan_free(plan);
    return status;
}

void ce_history_set_lengths(catenc_history *history) {
    history->reach = (moment){0, 0};
    bool keeps_all = false;
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        window *own = &history->windows[i];
        own->delay = ce_duration_length(&history->scale, own->asked->delay);
        own->reach = moment_plus(&history->scale, own->delay,
                                 ce_duration_length(&history->scale, own->asked->window));
        history->reach = later_of(history->reach, own->reach);
        /* A label by id may come for any event that still counts, and must find it. */
        keeps_all |= history->plan->options.id && own->asked->measure == LABELS_MEASURE &&
                     !own->asked->window.is_set;
    }
    history->lateness = ce_duration_length(&history->scale, history->plan->options.lateness);
    history->kept =
        keeps_all ? LATEST : moment_plus(&history->scale, history->reach, history->lateness);
    history->longest_jump = ce_longest_jump(history);
}

size_t catenc_history_input_count(const catenc_history *history) {
    return history->plan->input_count;
}

size_t catenc_history_key_count(const catenc_history *history) {
    return history->plan->served_input_count;
}

const char *catenc_history_input_name(const catenc_history *history, size_t index) {
    return index < history->plan->input_count ? history->plan->inputs[index] : NULL;
}

size_t catenc_history_output_count(const catenc_history *history) {
    return history->plan->feature_count;
}

int catenc_history_needs_target(const catenc_history *history) {
    return history->plan->needs_target;
}

void catenc_history_set_position(catenc_history *history, int64_t position) {
    history->position = MAX(position, -1);
    history->progress.has_moved_on = false;
}

int64_t catenc_history_position(const catenc_history *history) {
    return history->position;
}

catenc_status catenc_history_compare(const catenc_history *history, const catenc_history *other,
                                     catenc_error *error) {
    return ce_plan_compare(history->plan, other->plan, "histories", error);
}
