/* Events and questions that are too late, and events that are too far ahead.
 *
 * Every rule goes by the newest recorded time, and so by what has expired, never by what has been
 * freed. It is therefore the same in both forms, however the events came. */
#ifndef CATENC_HISTORY_TIME_LIMITS_H
#define CATENC_HISTORY_TIME_LIMITS_H

#include "history/state.h"

/* An event before this has expired. */
static inline moment oldest_kept(const catenc_history *history) {
    return is_before(history->kept, LATEST)
               ? moment_minus(&history->scale, newest_time(history), history->kept)
               : EARLIEST;
}

static inline bool is_too_late(const catenc_history *history, moment time) {
    return history->progress.has_events &&
           is_before(time, moment_minus(&history->scale, newest_time(history), history->lateness));
}

/* For a time that is too late: whether all that a question then would see is still kept. `expired`
 * is the time of the newest event that has expired but has not been freed, or NULL. */
static inline bool can_answer_late(const catenc_history *history, moment time,
                                   const moment *expired) {
    return (!expired && !history->has_dropped) ||
           is_before(expired ? *expired : history->dropped,
                     moment_minus(&history->scale, time, history->reach));
}

/* No question that can still be answered is at or before this, once an event has been dropped. So a
 * change up to then is made for good. */
static inline moment settled_time(const catenc_history *history) {
    return moment_plus(&history->scale, history->dropped, history->reach);
}

catenc_status ce_fail_late_event(const catenc_history *history, moment time, int64_t row,
                                 catenc_error *error);
catenc_status ce_fail_late_question(const catenc_history *history, moment time, int64_t row,
                                    catenc_error *error);
moment ce_longest_jump(const catenc_history *history);
/* Each refuses an event that is too far ahead of the newest, or notes it for a warning. */
catenc_status ce_check_jump(catenc_history *history, moment time, int64_t row, catenc_error *error);
/* For the log's held events, once they are sorted. */
catenc_status ce_check_held_jumps(catenc_history *history, const uint32_t *order,
                                  catenc_error *error);

#endif
