#include "history/warnings.h"

#include "base/platform.h"
#include "guards/classes.h"
#include "history/time_warnings.h"

/* Only a child writes it, before it has a second thread. */
static unsigned forks;

static void count_fork(void) {
    forks++;
}

static void watch_forks(void) {
    ce_at_fork(NULL, count_fork);
}

unsigned ce_fork_count(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return forks;
}

/* A few labels that are all alike may be chance, unless other rows show a label that never counts.
 */
static bool has_one_sided_labels(const catenc_history *history) {
    enum { TELLING_LABELS = 10 };
    const label_traits *seen = &history->progress.labels;
    if (seen->count == 0 || seen->differ || !isnan(history->plan->options.unlabelled))
        return false;
    const bool shows_other =
        seen->has_uncounted && (isnan(seen->uncounted) || seen->uncounted == 1 - seen->first);
    return (shows_other && (seen->first == 0 || seen->first == 1)) ||
           (seen->count >= TELLING_LABELS && seen->first == 1 &&
            history->progress.events >= 2 * seen->count);
}

static void warn_of_labels(const catenc_history *history, catenc_table *table) {
    const fit_plan *plan = history->plan;
    const label_traits *seen = &history->progress.labels;
    if (has_one_sided_labels(history)) {
        WARN(table, plan->options.label_time,
             "every label that counts is %s, and the other events have no label time, so "
             "every target feature is %s; if an event with no label has the other one, say "
             "so with unlabelled=%s",
             ce_number(seen->first).text, ce_number(seen->first).text,
             seen->first == 0 ? "1" : "0");
    }
    if (seen->twin != LABELS_MEASURE) {
        const char *name = plan->inputs[plan->measures[seen->twin].input];
        WARN(table, name,
             "column %s is the target, but a measure counts from its event's time, so its "
             "features see labels before they are known; use target features",
             ce_quote_name(name).text);
    }
}

/* An event that is sent again may get a new time, but hardly more often than there are events. */
static void warn_of_ids(const catenc_history *history, catenc_table *table) {
    enum { TELLING_REPEATS = 100 };
    if (history->progress.retimed < MAX(TELLING_REPEATS, history->progress.events))
        return;
    const char *name = history->plan->options.id->name;
    ce_table_add_string(table, name);
    ce_table_print(table,
                   "most rows repeat an earlier row's %s at a later time, so they were left out as "
                   "repeats; id= must name a column that differs for each event",
                   ce_quote_name(name).text);
}

static void add_warnings(const catenc_history *history, catenc_table *table) {
    ce_warn_of_times(history, table);
    ce_warn_of_gaps(history->plan, history->classes, &history->target, table);
    warn_of_labels(history, table);
    warn_of_ids(history, table);
    if (history->progress.has_far_time && !history->progress.times.disguises) {
        WARN(table, history->plan->options.time,
             "the event at %s is more than a year ahead of the clock; the history now keeps "
             "only what is near that time, and refuses older events; correct it and start "
             "again or, if it is meant, set max_jump=",
             TIME_TEXT(history, history->progress.far_time));
    }
    if (history->progress.has_parted) {
        WARN(table, NULL,
             "this history was copied by a fork, so its states have parted: no other "
             "process sees what this one records; give all events to one process, or "
             "each worker its own keys and its own history");
    }
}

catenc_table ce_history_warnings(const catenc_history *history) {
    catenc_table table = TABLE_OF("column", "warning");
    add_warnings(history, &table);
    return table;
}

size_t ce_history_warning_count(const catenc_history *history) {
    catenc_table table = {0}; /* with no names, so that each row is just its two cells */
    add_warnings(history, &table);
    ce_release(table.cells);
    ce_release(table.texts.data);
    return table.texts.failed ? SIZE_MAX : table.cell_count / 2;
}
