/* The stream: the form of a history in which each key has its own timelines, so that a question or
 * an event, however late, costs only a logarithm of the events that are kept.
 *
 * A *series* is one timeline in each record of a shelf. The pool is a shelf with one record.
 * - A series of *events* has an entry for each event, at its time. A feature sums up its window.
 * - A series of *changes* belongs to one feature. An entry holds for every question after its time,
 * so the feature sums up all before the question. Late labels and distinct units are kept so. What
 * leaves a timeline for good is added to the record's *base* for that series, where it has one.
 *
 * Expired events are freed a few at a time. No value depends on whether they have been: every rule
 * goes by the newest time. Room is made before a row changes anything, so no row is left half done.
 */
#ifndef CATENC_HISTORY_STREAM_STREAM_H
#define CATENC_HISTORY_STREAM_STREAM_H

#include "history/history.h"
#include "history/stream/shelf.h"

typedef struct {
    size_t shelf;
    size_t measure;  /* or NO_INDEX */
    size_t excusing; /* a vocabulary whose missing key leaves an event out, or NO_INDEX */
    size_t pool_of;  /* the same for a forgotten key */
    bool has_changes;
    unsigned needs;
    size_t slot; /* among a record's timelines */
    size_t base; /* among its bases, or NO_INDEX */
} series;

/* What a feature reads for a key, or for the pool. Each may be NULL. */
typedef struct {
    const series *events;
    const series *changes;
    const series *units; /* the events of a pair, or of a unit, from which the changes are made */
} sources;

typedef struct {
    sources of_key;
    sources of_pool;
    size_t twin;    /* the first feature that sees the same events */
    summary seen;   /* room for one question */
    int64_t unseen; /* these two join the history's once a call has succeeded */
    int64_t missing;
} feature_sources;

typedef struct label_version {
    late_label late;
    struct label_version *earlier; /* that it replaced */
} label_version;

/* Its numbers, by measure, follow its records. */
typedef struct event {
    place at;
    label_version label; /* the newest that came apart from it; later ones come only by id */
    record *records[];   /* by shelf */
} event;

typedef struct {
    event *event; /* that was added or, with `was_labelled`, labelled; NULL for a change */
    bool was_labelled;
    const series *changes;
    record *holder;
    place at;
} undo_step;

typedef struct stream {
    forest trees;   /* its arena holds the records and events too */
    shelf *shelves; /* by vocabulary, and last the pool's */
    size_t shelf_count;
    series *all_series; /* the first has every event, in the pool */
    size_t series_count;
    const series *ids; /* or NULL */
    feature_sources *features;
    size_t event_bytes;
    size_t row_bytes;   /* the most that one row takes, but for its long keys and its entries */
    size_t level_bytes; /* and for those, at each level of the timelines */
    uint64_t next_order;
    /* Room for one row, by shelf. */
    key *keys;
    char (*printed)[CATENC_KEY_BUFFER];
    record **records;
    /* Since the last commit. An empty stream is taken back by freeing it, and needs no steps. */
    bool was_empty;
    undo_step *steps;
    size_t step_count;
} stream;

/* ---- layout.c ---- */

catenc_status ce_stream_create(const spec *plan, stream **created, catenc_error *error);

/* ---- records.c ---- */

/* Sets `keys` from a row of the history's own dictionaries, for its first `count` vocabularies. */
void ce_stream_take_keys(const catenc_history *history, const event_list *rows, size_t row,
                         size_t count);
/* Sets the first `count` of `records` from `keys`, with NULL for an absent one. */
void ce_stream_find(const catenc_history *history, size_t count);
/* Then adds those that are absent, or one of them. */
record *ce_stream_add_record(const catenc_history *history, size_t index);
void ce_stream_enter(const catenc_history *history, size_t count);
/* Room for whatever a row with the first `count` of `keys` may add. */
catenc_status ce_stream_make_room(const catenc_history *history, size_t count, catenc_error *error);
/* Frees a record if nothing needs it, and then likewise its parts. */
void ce_stream_let_go(const catenc_history *history, size_t index, record *held);

/* ---- entries.c ---- */

/* Adds the event at a row of the log, under the stream's `records`. */
event *ce_stream_add_event(const catenc_history *history, size_t row);
/* From `late.known` on, an event has `late.label` in place of `old`, which is NaN for none. */
void ce_stream_add_label(const catenc_history *history, record *const *records, moment time,
                         double old, late_label late);
void ce_stream_add_change(stream *own, const series *changes, record *holder, moment time,
                          double number, int sign);
void ce_stream_note(stream *own, undo_step step);

/* The questions for which an event's unit counts only thanks to it. */
span ce_unit_span(const catenc_history *history, const window *own, const series *units,
                  const event *counted);
/* Whether a feature leaves out an event with these records. */
bool ce_stream_leaves_out(const catenc_history *history, const feature *asked,
                          record *const *records);
/* Frees up to `most` expired events. */
void ce_stream_expire(catenc_history *history, size_t most);
/* Looks over the next `count` records of each shelf, for those that only labels have kept. */
void ce_stream_look_over(const catenc_history *history, size_t count);

/* ---- answers.c ---- */

/* Whether all that a question at this time would see is still kept. */
bool ce_stream_can_answer(const catenc_history *history, moment time);
/* Whether any event has expired, freed or not. */
bool ce_stream_has_expired(const catenc_history *history);
/* Writes a row of the matrix for the stream's `keys` and `records`. `repeated` may be NULL, or is
 * an event that must not count. With `sees_ties`, events of that very time may be seen. */
void ce_stream_answer(const catenc_history *history, moment time, bool sees_ties,
                      const event *repeated, const catenc_matrix *matrix, size_t row);
void ce_write_no_answer(const catenc_history *history, const catenc_matrix *matrix, size_t row);
/* Moves the counters of the answers so far to the history, or drops them. */
void ce_stream_count_answers(const catenc_history *history, bool keeps);

static inline catenc_status reserve_row(stream *own, size_t key_bytes, catenc_error *error) {
    const size_t bytes =
        own->row_bytes + 2 * key_bytes + (own->trees.tallest + 3) * own->level_bytes;
    return ce_arena_reserve(&own->trees.memory, bytes, error);
}

static inline record *pool_record(const stream *own) {
    return own->shelves[own->shelf_count - 1].oldest;
}

static inline summary *base_of(const stream *own, const series *kept, const record *held) {
    return record_bases(&own->shelves[kept->shelf], held) + kept->base;
}

static inline double *event_numbers(const stream *own, const event *recorded) {
    return (double *)(void *)(recorded->records + own->shelf_count);
}

static inline record *record_part(const record *cross, size_t part) {
    record *found;
    const char *bytes =
        key_is_long(cross->value) ? cross->value.data : (const char *)&cross->value.word;
    memcpy((void *)&found, bytes + part * sizeof(record *), sizeof(record *));
    return found;
}

#endif
