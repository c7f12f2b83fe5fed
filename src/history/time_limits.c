#include "history/time_limits.h"

#include <stdio.h>
#include <time.h>

/* Programs that know no other status for it must go on getting CATENC_BAD_DATA. */
static catenc_status late_status(const catenc_history *history) {
    return history->is_serving || has_stream_options(&history->plan->options) ? CATENC_TOO_LATE
                                                                              : CATENC_BAD_DATA;
}

/* How long before the newest event a time is, as a lateness that would take it. A long one is
 * rounded up to two digits or so, which a person can read and type. */
static moment_text lateness_for(const catenc_history *history, moment time, bool *is_rounded) {
    static const struct {
        const char *suffix;
        int64_t seconds;
    } units[] = {{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}};
    const moment newest = newest_time(history);
    moment_text result;
    *is_rounded = false;
    if (history->scale.kind != CLOCK_INSTANTS)
        return ce_moment_text(history->plan, &history->scale,
                              moment_minus(&history->scale, newest, time));
    const int128 ticks =
        ((int128)newest.whole - time.whole) * history->scale.step + (newest.rest - time.rest);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        const int128 unit = (int128)units[i].seconds * TICKS_PER_UNIT;
        if (ticks % unit != 0 && ticks < 10 * unit)
            continue;
        *is_rounded = ticks % unit != 0;
        snprintf(result.text, sizeof result.text, "%lld%s", (long long)(ticks / unit) + *is_rounded,
                 units[i].suffix);
        return result;
    }
    memcpy(result.text + ce_format_ticks(ticks, result.text), "s", 2);
    return result;
}

catenc_status ce_fail_late_event(const catenc_history *history, moment time, int64_t row,
                                 catenc_error *error) {
    bool is_rounded;
    const moment_text needed = lateness_for(history, time, &is_rounded);
    return FAIL_AT(
        error, row, late_status(history),
        "the event at %s is older than the newest recorded, at %s, by %s%s; %slateness=%s would "
        "have taken it%s",
        TIME_TEXT(history, time), TIME_TEXT(history, newest_time(history)),
        is_rounded ? "about " : "", needed.text,
        history->plan->options.lateness.is_set
            ? "that is more than the lateness: "
            : "record events in time order and only once, or replay them all in a new history; ",
        needed.text,
        history->plan->options.lateness.is_set ? ", and late=drop leaves such events out" : "");
}

catenc_status ce_fail_late_question(const catenc_history *history, moment time, int64_t row,
                                    catenc_error *error) {
    bool is_rounded;
    const moment_text needed = lateness_for(history, time, &is_rounded);
    if (history->plan->options.lateness.is_set)
        return FAIL_AT(
            error, row, CATENC_TOO_LATE,
            "the time %s is older than the newest recorded, %s, by %s%s; that is more than the "
            "lateness: lateness=%s would have answered it, and so would a replay",
            TIME_TEXT(history, time), TIME_TEXT(history, newest_time(history)),
            is_rounded ? "about " : "", needed.text, needed.text);
    return FAIL_AT(error, row, late_status(history),
                   "the events that the time %s would see are already dropped; ask about the "
                   "newest recorded time, %s, or later, or replay the events in a new history; "
                   "lateness=%s would have kept them",
                   TIME_TEXT(history, time), TIME_TEXT(history, newest_time(history)), needed.text);
}

static moment seconds_long(const catenc_history *history, int64_t seconds) {
    return ce_duration_length(
        &history->scale, (duration){.ticks = (int128)seconds * TICKS_PER_UNIT, .has_suffix = true});
}

enum { YEAR_SECONDS = 366 * 24 * 3600 };

/* Plain numbers of no known unit have no calendar. */
moment ce_longest_jump(const catenc_history *history) {
    const fit_options *options = &history->plan->options;
    if (options->max_jump.is_set)
        return ce_duration_length(&history->scale, options->max_jump);
    const bool has_calendar =
        history->scale.kind == CLOCK_INSTANTS || options->time_unit || history->assumes_seconds;
    return has_calendar ? seconds_long(history, YEAR_SECONDS) : LATEST;
}

/* The only use of the clock. It can refuse an event, but never changes a value. */
static bool is_past_next_year(const catenc_history *history, moment when) {
    return is_before(history->longest_jump, LATEST) &&
           is_before(seconds_long(history, (int64_t)time(NULL) + YEAR_SECONDS), when);
}

catenc_status ce_check_jump(catenc_history *history, moment time, int64_t row,
                            catenc_error *error) {
    history_progress *progress = &history->progress;
    const bool has_limit = history->plan->options.max_jump.is_set;
    const bool jumps =
        !progress->has_events ||
        is_before(moment_plus(&history->scale, progress->newest, history->longest_jump), time);
    if (!jumps || (has_limit ? !progress->has_events : !is_past_next_year(history, time)))
        return CATENC_OK;
    const bool is_first_replay =
        !history->before.has_events && history->purpose != CATENC_TO_RECORD && !history->is_serving;
    if (!has_limit && (is_first_replay || !progress->has_events)) {
        progress->far_time = progress->has_far_time ? progress->far_time : time;
        progress->has_far_time = true;
        return CATENC_OK;
    }
    return FAIL_AT(
        error, row, CATENC_TOO_FAR_AHEAD,
        "the event at %s is more than %s, at %s, and would push the other events out; correct "
        "its time, or allow such a gap with %s",
        TIME_TEXT(history, time),
        has_limit ? "max_jump ahead of the newest recorded"
                  : "a year ahead of both the clock and the newest recorded",
        TIME_TEXT(history, progress->newest), has_limit ? "a longer max_jump" : "max_jump=");
}

catenc_status ce_check_held_jumps(catenc_history *history, const uint32_t *order,
                                  catenc_error *error) {
    const event_list *log = &history->log;
    const size_t first = history->recorded;
    if (!history->plan->options.max_jump.is_set &&
        !is_past_next_year(history, event_time(log, first + history->held - 1)))
        return CATENC_OK;
    for (size_t row = 0; row < history->held; row++) {
        TRY(ce_check_jump(history, event_time(log, first + row),
                          row_in_table(history->first_held_row, order ? order[row] : row), error));
        note_events(history, 0, event_time(log, first + row));
    }
    return CATENC_OK;
}
