/* For which questions an event, or a label that came late, counts. Both forms go by this one rule.
 */
#ifndef CATENC_HISTORY_SPANS_H
#define CATENC_HISTORY_SPANS_H

#include "history/state.h"

/* With a delay, no event in sight has the row's own time. */
static inline bool window_sees_ties(const catenc_history *history, const window *own) {
    return history->plan->options.ties_by_arrival && own->asked->delay.ticks == 0;
}

/* The questions after `start` and up to `end`. */
typedef struct {
    moment start;
    moment end;
} span;

static inline bool span_holds(span asking, moment time) {
    return is_before(asking.start, time) && !is_before(asking.end, time);
}

/* Those for which a feature counts an event at `time`, or its label. Where ties are seen, that is
 * from its very time, which is to say after the tick before. */
static inline span label_span(const catenc_history *history, const window *own, moment time,
                              moment known) {
    const moment start = window_sees_ties(history, own)
                             ? moment_minus(&history->scale, time, (moment){0, 1})
                             : moment_plus(&history->scale, time, own->delay);
    return (span){later_of(start, known), own->asked->window.is_set
                                              ? moment_plus(&history->scale, time, own->reach)
                                              : LATEST};
}

#endif
