#include "history/time_warnings.h"

#include "base/disguised_dates.h"

#define MINUTE ((int128)60 * TICKS_PER_UNIT)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* A step is at most 10^18 ticks, so neither this nor a difference of two can overflow. */
static int128 ticks_of(const catenc_history *history, moment time) {
    return (int128)time.whole * history->scale.step + time.rest;
}

/* Whether events that lie whole days apart all miss the window. */
static bool is_blind_to_days(const catenc_history *history, const window *own) {
    return own->asked->window.is_set &&
           ticks_of(history, own->delay) / DAY == ticks_of(history, own->reach) / DAY;
}

/* As 3m is, where months were meant. */
static bool is_few_minutes(const catenc_history *history, duration length) {
    const int128 ticks = ticks_of(history, ce_duration_length(&history->scale, length));
    return length.has_suffix && ticks > 0 && ticks < HOUR && ticks % MINUTE == 0;
}

static const window *too_short_for_days(const catenc_history *history) {
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        const window *own = &history->windows[i];
        if (is_blind_to_days(history, own) || is_few_minutes(history, own->asked->delay))
            return own;
    }
    return NULL;
}

/* A spreadsheet's days look like any seconds of one morning. What tells them apart is the harm: a
 * length, counted in seconds, outlasts all the times. */
static bool outlasts_times(const catenc_history *history) {
    const time_traits *seen = &history->progress.times;
    const int128 extent = ticks_of(history, seen->last) - ticks_of(history, seen->first);
    for (size_t i = 0; i < history->plan->feature_count; i++) {
        const feature *asked = history->windows[i].asked;
        if ((asked->window.has_suffix && asked->window.ticks > extent) ||
            (asked->delay.has_suffix && asked->delay.ticks > extent))
            return true;
    }
    return false;
}

/* Local midnights lie an hour more or less apart where the clocks change. */
static bool is_whole_days(int128 gap) {
    const int128 rest = gap % DAY;
    return gap >= DAY - HOUR && (rest == 0 || rest == HOUR || rest == DAY - HOUR);
}

/* A loaded history that has dropped events has too few left to judge by. */
static void begin_traits(catenc_history *history, moment first) {
    const bool are_numbers = history->scale.kind == CLOCK_NUMBERS;
    const bool has_unit =
        !are_numbers || history->assumes_seconds || history->plan->options.time_unit;
    history->progress.times = (time_traits){.is_begun = true, .first = first};
    if (history->has_dropped)
        return;
    if (are_numbers && history->assumes_seconds)
        history->progress.times.disguises = DISGUISED_DIGITS | DISGUISE_SERIAL;
    history->progress.times.are_days = has_unit && too_short_for_days(history);
}

void ce_note_time(catenc_history *history, moment time) {
    time_traits *seen = &history->progress.times;
    if (!seen->is_begun)
        begin_traits(history, time);
    if (!(seen->disguises || seen->are_days) ||
        (seen->distinct > 0 && !is_before(seen->last, time)))
        return;
    const int128 ticks = ticks_of(history, time);
    if (seen->are_days && seen->distinct > 0)
        seen->are_days = is_whole_days(ticks - ticks_of(history, seen->last));
    seen->last = time;
    seen->distinct = MIN(seen->distinct + 1, 3);
    seen->disguises = ce_disguises_of(ticks, seen->disguises);
    if (seen->disguises & DISGUISE_SERIAL && !outlasts_times(history))
        seen->disguises &= ~(unsigned)DISGUISE_SERIAL;
}

static void note_times(catenc_history *history, size_t row, size_t end) {
    const time_traits *seen = &history->progress.times;
    for (; (!seen->is_begun || seen->disguises || seen->are_days) && row < end; row++)
        ce_note_time(history, event_time(&history->log, row));
}

void ce_note_loaded_times(catenc_history *history) {
    if (!history->progress.times.is_begun)
        note_times(history, 0, history->recorded);
}

void ce_note_held_times(catenc_history *history) {
    ce_note_loaded_times(history);
    note_times(history, history->recorded, history->recorded + history->held);
}

static void warn_of_disguise(const catenc_history *history, catenc_table *warnings) {
    const char *name = history->plan->options.time;
    const unsigned digits = history->progress.times.disguises & DISGUISED_DIGITS;
    ce_table_add_string(warnings, name);
    if (digits)
        ce_table_print(warnings,
                       "the times in column %s, such as %s, all look like dates, but count as "
                       "seconds, so windows and delays have the wrong length; read them as dates "
                       "with the time format %s or, if they are seconds, set time_unit=s",
                       ce_quote_name(name).text, TIME_TEXT(history, history->progress.times.first),
                       ce_disguise_format(digits));
    else
        ce_table_print(warnings,
                       "the times in column %s, such as %s, all look like a spreadsheet's dates, "
                       "but count as seconds, so a window or delay outlasts them all; for days "
                       "write lengths with no suffix, as in window=7, and for seconds set "
                       "time_unit=s",
                       ce_quote_name(name).text, TIME_TEXT(history, history->progress.times.first));
}

/* Two times are a day apart by chance more often than they are both at midnight. */
static void warn_of_days(const catenc_history *history, catenc_table *warnings) {
    const time_traits *seen = &history->progress.times;
    const window *own = too_short_for_days(history);
    const bool is_blind = is_blind_to_days(history, own);
    const bool has_minutes =
        is_few_minutes(history, own->asked->window) || is_few_minutes(history, own->asked->delay);
    if (seen->distinct < (has_minutes && ticks_of(history, seen->first) % DAY == 0 ? 2 : 3))
        return;
    const char *name = history->plan->options.time;
    WARN(warnings, name,
         "the times in column %s are all whole days apart, so the %s of %s %s; %swrite "
         "it in days, as in %s=90d",
         ce_quote_name(name).text, is_blind ? "window" : "delay", feature_quote(own->asked).text,
         is_blind ? "never holds an event" : "holds no event back",
         has_minutes ? "m means minutes, not months, so " : "", is_blind ? "window" : "delay");
}

void ce_warn_of_times(const catenc_history *history, catenc_table *warnings) {
    if (history->progress.times.disguises && history->progress.times.distinct > 1)
        warn_of_disguise(history, warnings);
    else if (history->progress.times.are_days)
        warn_of_days(history, warnings);
}
