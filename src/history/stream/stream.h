/* The stream: the form of a history in which each key has its own timelines, so that a question or
 * an event, however late, costs only a logarithm of the events that are kept.
 *
 * A *series* is one timeline in each record of a shelf. The pool is a shelf with one record.
 * - A series of *events* has an entry for each event, at its time. A feature sums up its window.
 * - A series of *changes* belongs to one feature. An entry holds for every question after its time,
 *   so the feature sums up all before the question. Late labels and distinct units are kept so.
 *
 * What leaves a timeline for good is added to the record's *base* for that series, where it has
 * one.
 *
 * Expired events are freed a few at a time. No value depends on whether they have been: every rule
 * goes by the newest time. Room is made before a row changes anything, so no row is left half done.
 * The history owns its stream, whose records, events and timelines all lie in one arena. */
#ifndef CATENC_HISTORY_STREAM_STREAM_H
#define CATENC_HISTORY_STREAM_STREAM_H

#include "history/state.h"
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
    label_version label;   /* the newest that came apart from it; later ones come only by id */
    key_record *records[]; /* by shelf */
} event;

typedef struct {
    event *event; /* that was added or, with `was_labelled`, labelled; NULL for a change */
    bool was_labelled;
    const series *changes;
    key_record *holder;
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
    size_t row_bytes;    /* the most that one row takes, but for its long keys and its entries */
    size_t height_bytes; /* and for those, at each level of the timelines */
    uint64_t next_order;
    /* Room for one row, by shelf. */
    key *keys;
    char (*printed)[CATENC_KEY_BUFFER];
    key_record **records;
    /* Since the last commit. An empty stream is taken back by freeing it, and needs no steps. */
    bool was_empty;
    undo_step *steps;
    size_t step_count;
} stream;

/* An empty stream, with the series that the features need. Those of events are shared. Free it even
 * on failure. */
catenc_status ce_stream_create(const fit_plan *plan, stream **created, catenc_error *error);
void ce_stream_free(stream *own);

/* Whether a feature leaves out the events of a key. */
static inline bool key_is_left_out(const feature *asked, const key_record *held) {
    return held->is_forgotten || (held->is_missing && asked->missing.kind != RULE_CATEGORY);
}

static inline key_record *pool_record(const stream *own) {
    return own->shelves[own->shelf_count - 1].oldest;
}

static inline summary *base_of(const stream *own, const series *kept, const key_record *held) {
    return record_bases(&own->shelves[kept->shelf], held) + kept->base;
}

static inline double *event_numbers(const stream *own, const event *recorded) {
    return (double *)(void *)(recorded->records + own->shelf_count);
}

static inline key_record *record_part(const key_record *cross, size_t part) {
    key_record *found;
    const char *bytes =
        key_is_long(cross->value) ? cross->value.data : (const char *)&cross->value.word;
    memcpy((void *)&found, bytes + part * sizeof(key_record *), sizeof(key_record *));
    return found;
}

#endif
