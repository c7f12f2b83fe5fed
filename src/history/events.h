/* Rows in columns: the log of events, or a list of questions.
 *
 * A list owns its arrays, but does not know how many rows it has: its history does. The ids are
 * those of the history's dictionaries. */
#ifndef CATENC_HISTORY_EVENTS_H
#define CATENC_HISTORY_EVENTS_H

#include "history/clock.h"

/* A label that came apart from its event. It counts strictly after `known`. NaN for none. */
typedef struct {
    moment known;
    double label;
} late_label;

/* One that a newer label has replaced. A repeat of its event must still be able to leave it out. */
typedef struct {
    uint64_t row;
    late_label was;
} replaced_label;

typedef struct {
    size_t vocabulary_count;
    size_t first_measure; /* 1 where there are no labels, whose array is then NULL */
    size_t measure_count;
    bool has_late;
    bool has_arrivals;
    bool may_be_unsorted; /* set on reading a time that falls, and cleared by a sort */
    int64_t *wholes;
    int64_t *rests; /* NULL while every time is whole */
    uint32_t **ids; /* by vocabulary */
    /* By measure, with NaN for a gap. The first, where there are labels, has those that count from
     * their events' time on. */
    double **numbers;
    /* Only rows on their way to or from the stream have these. */
    late_label *late;
    moment *arrivals;
    replaced_label *replaced; /* by row, each row's newest first */
    size_t replaced_count;
} event_list;

/* Questions have only the served vocabularies, and no numbers. */
catenc_status ce_events_start(event_list *events, const fit_plan *plan, bool are_questions,
                              catenc_error *error);
void ce_events_clear(event_list *events);
/* Room that is new is unset. */
catenc_status ce_events_reserve(event_list *events, size_t count, catenc_error *error);

/* Reads a column into the times from row `first` on, for which there is room. */
catenc_status ce_events_read_times(event_list *events, size_t first, const time_reader *times,
                                   int threads, catenc_error *error);

/* Sorts `count` rows from `first` on by time. Unless they were in order, allocates `*order`, which
 * has each row's old place among them. */
catenc_status ce_events_sort(event_list *events, size_t first, size_t count, uint32_t **order,
                             catenc_error *error);

/* Leaves the rows where they are. Unless the first `count` are in order of arrival, allocates
 * `*order`, which lists them so. Equal arrivals keep their order. */
catenc_status ce_events_arrival_order(const event_list *events, size_t count, uint32_t **order,
                                      catenc_error *error);

/* Frees the rests if those of the first `count` rows are all 0. */
void ce_events_drop_idle_rests(event_list *events, size_t count);

/* Keeps only `count` rows from `first` on. */
void ce_events_keep(event_list *events, size_t first, size_t count);

/* How many of the first `count` rows are before `time`. The nearer `guess` is, the quicker. */
size_t ce_events_before(const event_list *events, size_t count, moment time, size_t guess);

static inline moment event_time(const event_list *events, size_t row) {
    return (moment){events->wholes[row], events->rests ? events->rests[row] : 0};
}

static inline moment event_arrival(const event_list *events, size_t row) {
    return events->has_arrivals ? events->arrivals[row] : event_time(events, row);
}

#endif
