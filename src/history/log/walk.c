/* An extreme cannot be taken away, so the window has a *cut*. A key has the extreme of its events
 * from the cut on, which only grows, and that of its events before the cut. Each of those events
 * has been told what its key's extreme will be once it has left. When the window's start reaches
 * the cut, the cut moves to its end, and one pass backward tells the events that it has passed. So
 * an event is met three times, whatever the numbers. */
#include "history/log/walk.h"

#include <assert.h>

enum { AHEAD = 24 };
/* A narrow sum is a whole number of quanta, in two halves that a double holds exactly. */
enum { HALF_BITS = 52, NARROW_BITS = 105 };

/* One cache line. An extreme is a *rank*: the greater the more extreme, and 0 for none. */
typedef struct key_state {
    uint32_t events;
    uint32_t known;
    uint32_t newest_event; /* a row, like the next */
    uint32_t newest_known;
    uint128 sum; /* in the group's quantum */
    uint64_t before_cut[SIDES];
    uint64_t after_cut[SIDES];
} key_state;

static const unsigned side_needs[SIDES] = {NEEDS_GREATEST, NEEDS_LEAST};

/* Flipping a positive number's sign bit, and all bits of a negative one, orders them as integers.
 * Side 1 flips all again, so that the least ranks highest. Only a NaN could give 0. */
ALWAYS_INLINE uint64_t rank_of(double number, size_t side) {
    const uint64_t bits = load64(&number);
    return bits ^ (-(bits >> 63) | UINT64_C(1) << 63) ^ -(uint64_t)side;
}

ALWAYS_INLINE double extreme_of(const key_state *state, size_t side) {
    const uint64_t rank = MAX(state->before_cut[side], state->after_cut[side]) ^ -(uint64_t)side;
    const uint64_t bits = rank ^ (-(~rank >> 63) | UINT64_C(1) << 63);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

double ce_narrow_quantum(const double *numbers, size_t count) {
    int16_t least = INT16_MAX, greatest = 0; /* exponents, in a type that makes vector code */
    for (size_t row = 0; row < count; row++) {
        const int16_t exponent = (int16_t)(load64(numbers + row) >> 52 & 0x7FF);
        const int16_t if_not_zero = (int16_t)(exponent == 0 ? INT16_MAX : exponent);
        const int16_t if_not_gap = (int16_t)(exponent == 0x7FF ? 0 : exponent);
        least = (int16_t)MIN(least, if_not_zero);
        greatest = (int16_t)MAX(greatest, if_not_gap);
    }
    /* These are the places of the last digit of any number, and past the first of any sum. A number
     * too small to have an exponent adds nothing here, or to any other sum. */
    const int lowest = greatest == 0 ? 0 : least - 1075;
    const int highest = greatest - 1022 + 64 - __builtin_clzll(count);
    return lowest < -FRACTION_BITS || highest - lowest > NARROW_BITS ? 0 : ldexp(1, lowest);
}

/* What the loops read, apart from all that they write, so that it can stay in registers. */
typedef struct {
    const uint32_t *ids;
    const double *numbers; /* or NULL */
    key_state *states;
    size_t last_row;
    unsigned needs;
    bool is_plain; /* its times are whole, and no feature needs a summary */
    double quantum;
    double per_high_quantum;
} walk_columns;

ALWAYS_INLINE uint128 narrow_of(walk_columns log, double number) {
    const double scaled = number * log.per_high_quantum;
    const int64_t high = (int64_t)scaled;
    return ((uint128)high << HALF_BITS) + (uint128)(int64_t)((scaled - (double)high) * 0x1p52);
}

/* Both halves are exact as doubles, so adding them rounds the sum once. */
ALWAYS_INLINE double narrow_value(walk_columns log, uint128 sum) {
    const int64_t low = (int64_t)sum & ((INT64_C(1) << HALF_BITS) - 1);
    return ((double)(int64_t)(sum >> HALF_BITS) * 0x1p52 + (double)low) * log.quantum;
}

static void add_wide(const log_walk *own, uint32_t id, double number, int sign) {
    summary one;
    summary_of_event(&one, own->wide_needs, EARLIEST, number);
    if (sign > 0)
        summary_add(&own->wide_sums[id], &one, own->wide_needs);
    else
        summary_subtract(&own->wide_sums[id], &one, own->wide_needs);
}

ALWAYS_INLINE void move_event(const log_walk *own, walk_columns log, size_t row, int sign) {
    key_state *state = &log.states[log.ids[row]];
    prefetch(&log.states[log.ids[MIN(row + AHEAD, log.last_row)]]);
    state->events += (uint32_t)sign;
    if (!log.is_plain && sign > 0)
        state->newest_event = (uint32_t)row;
    if (!log.is_plain && !log.numbers)
        return;
    const double number = log.numbers[row];
    if (isnan(number))
        return;
    state->known += (uint32_t)sign;
    if (log.needs & NEEDS_SUMS)
        state->sum += sign > 0 ? narrow_of(log, number) : -narrow_of(log, number);
    for (size_t side = 0; side < SIDES; side++)
        if (log.needs & side_needs[side] && sign > 0)
            state->after_cut[side] = MAX(state->after_cut[side], rank_of(number, side));
        else if (log.needs & side_needs[side])
            state->before_cut[side] = own->later[side][own->cut - 1 - row];
    if (!log.is_plain && sign > 0)
        state->newest_known = (uint32_t)row;
    if (!log.is_plain && own->wide_needs)
        add_wide(own, log.ids[row], number, sign);
}

static catenc_status move_cut(log_walk *own, size_t end, catenc_error *error) {
    const uint32_t *ids = own->history->log.ids[own->group->lengths->asked->vocabulary];
    const size_t first = own->cut;
    own->cut = end;
    for (size_t side = 0; side < SIDES; side++) {
        if (!(own->needs & side_needs[side]))
            continue;
        RESERVE_UNSET(own->later[side], end - first, error);
        const double *numbers = own->history->log.numbers[own->group->measure];
        key_state *states = own->states;
        uint64_t *later = own->later[side];
        for (size_t row = end; row-- > first;) {
            key_state *state = &states[ids[row]];
            const uint64_t rank = isnan(numbers[row]) ? 0 : rank_of(numbers[row], side);
            prefetch(&states[ids[row - MIN(row, AHEAD)]]);
            *later++ = state->before_cut[side];
            state->before_cut[side] = MAX(state->before_cut[side], rank);
            state->after_cut[side] = 0;
        }
    }
    return CATENC_OK;
}

static void see_summary(const log_walk *own, size_t nth, size_t row, size_t place) {
    const catenc_history *history = own->history;
    const event_list *log = &history->log;
    const window *lengths = &history->windows[own->group->features[nth]];
    const history_kind *kind = history_kind_of(lengths->asked);
    const size_t measure = lengths->asked->measure;
    const uint32_t id = log->ids[lengths->asked->vocabulary][row];
    const key_state *state = &own->states[id];
    const size_t newest = measure == NO_INDEX ? state->newest_event : state->newest_known;
    summary seen = kind->needs & NEEDS_SUMS ? own->wide_sums[id] : (summary){0};
    seen.count = measure == NO_INDEX ? state->events : state->known;
    seen.greatest = extreme_of(state, 0);
    seen.least = extreme_of(state, 1);
    if (kind->needs & NEEDS_NEWEST) {
        seen.last = measure == NO_INDEX ? 0 : log->numbers[measure][newest];
        seen.newest = event_time(log, newest);
    }
    if (lengths->bases && history->has_dropped) {
        const summary kept = seen;
        seen = lengths->bases[id];
        summary_add(&seen, &kept, kind->needs);
    }
    own->tile->counts[nth][place] = (double)seen.count;
    if (seen.count > 0)
        own->tile->values[nth][place] =
            kind->of_summary(&seen, measure == NO_INDEX ? ce_age(history->plan, &history->scale,
                                                                 seen.newest, event_time(log, row))
                                                        : 0);
}

ALWAYS_INLINE void see(const log_walk *own, walk_columns log, size_t row, size_t place) {
    const key_state *state = &log.states[log.ids[row]];
    walked_tile *tile = own->tile;
    tile->events[place] = state->events;
    tile->known[place] = state->known;
    if (log.needs & NEEDS_SUMS)
        tile->sums[place] = narrow_value(log, state->sum);
    for (size_t side = 0; side < SIDES; side++)
        if (log.needs & side_needs[side])
            tile->extremes[side][place] = extreme_of(state, side);
    for (size_t i = 0; !log.is_plain && own->has_summaries && i < own->group->count; i++)
        if (own->group->ways[i] == NO_SHORTCUT)
            see_summary(own, i, row, place);
}

/* The row's own time stops each edge before the log ends. */
ALWAYS_INLINE catenc_status walk_rows(log_walk *own, unsigned needs, bool is_plain, size_t first,
                                      size_t count, catenc_error *error) {
    const feature_group *group = own->group;
    const window lengths = *group->lengths;
    const time_scale scale = own->history->scale;
    const event_list times = {.wholes = own->history->log.wholes,
                              .rests = is_plain ? NULL : own->history->log.rests};
    const walk_columns log = {
        own->history->log.ids[lengths.asked->vocabulary],
        group->measure == NO_INDEX ? NULL : own->history->log.numbers[group->measure],
        own->states,
        own->rows - 1,
        needs,
        is_plain,
        group->quantum,
        needs & NEEDS_SUMS ? 0x1p-52 / group->quantum : 0};
    const bool has_window = lengths.asked->window.is_set;
    size_t begin = own->begin, end = own->end;
    for (size_t row = first; row < first + count;) {
        const moment time = event_time(&times, row);
        const moment near = is_plain ? (moment){time.whole - lengths.delay.whole, 0}
                                     : moment_minus(&scale, time, lengths.delay);
        const moment far = !has_window ? EARLIEST
                           : is_plain  ? (moment){time.whole - lengths.reach.whole, 0}
                                       : moment_minus(&scale, time, lengths.reach);
        for (; is_before(event_time(&times, end), near); end++)
            move_event(own, log, end, 1);
        for (; is_before(event_time(&times, begin), far); begin++) {
            if (needs & (NEEDS_GREATEST | NEEDS_LEAST) && begin == own->cut)
                TRY(move_cut(own, end, error));
            move_event(own, log, begin, -1);
        }
        do
            see(own, log, row, row - first);
        while (++row < first + count && !is_before(time, event_time(&times, row)));
    }
    own->begin = begin;
    own->end = end;
    assert(begin <= end && end < own->rows);
    return CATENC_OK;
}

/* The commonest needs get code of their own. The plain code takes the reach from a time with no
 * check for overflow. */
catenc_status ce_walk_on(log_walk *own, size_t first, size_t count, catenc_error *error) {
    const event_list *log = &own->history->log;
    if (log->rests || own->has_summaries ||
        log->wholes[first] <= INT64_MIN + own->group->lengths->reach.whole)
        return walk_rows(own, own->needs, false, first, count, error);

#define PLAIN(needs)                                                                               \
    case needs:                                                                                    \
        return walk_rows(own, needs, true, first, count, error)
    switch (own->needs) {
        PLAIN(NEEDS_SUMS);
        PLAIN(NEEDS_GREATEST);
        PLAIN(NEEDS_SUMS | NEEDS_GREATEST);
    default:
        return walk_rows(own, own->needs, true, first, count, error);
    }
}

static void find_needs(log_walk *own) {
    own->needs = own->wide_needs = 0;
    own->has_summaries = false;
    for (size_t i = 0; i < own->group->count; i++) {
        const unsigned needs =
            history_kind_of(own->history->windows[own->group->features[i]].asked)->needs;
        const bool is_summed_up = own->group->ways[i] == NO_SHORTCUT;
        own->has_summaries |= is_summed_up;
        own->wide_needs |= is_summed_up ? needs & (NEEDS_SUMS | NEEDS_SQUARES) : 0;
        own->needs |= needs & (NEEDS_GREATEST | NEEDS_LEAST | (is_summed_up ? 0 : NEEDS_SUMS));
    }
}

/* A feature with no window keeps every key, and a small table must not pay for them all. */
static void clear_keys(void *by_id, size_t size, size_t keys, const uint32_t *ids, size_t rows) {
    if (keys / 4 <= rows)
        memset(by_id, 0, keys * size);
    for (size_t row = 0; keys / 4 > rows && row < rows; row++)
        memset((char *)by_id + ids[row] * size, 0, size);
}

catenc_status ce_walk_start(log_walk *own, const catenc_history *history,
                            const feature_group *group, size_t first, size_t end,
                            catenc_error *error) {
    assert(first < end && end <= UINT32_MAX);
    const event_list *log = &history->log;
    const window *lengths = group->lengths;
    const moment far = moment_minus(&history->scale, event_time(log, first), lengths->reach);
    const size_t keys = history->dictionaries[lengths->asked->vocabulary]->size;
    const size_t begin = lengths->asked->window.is_set ? ce_events_before(log, first, far, 0) : 0;
    const uint32_t *ids = log->ids[lengths->asked->vocabulary] + begin;
    own->history = history;
    own->group = group;
    own->rows = end;
    own->begin = own->cut = own->end = begin;
    find_needs(own);
    RESERVE_UNSET(own->tile, 1, error);
    RESERVE_UNSET(own->states, keys, error);
    clear_keys(own->states, sizeof *own->states, keys, ids, end - begin);
    if (own->wide_needs) {
        RESERVE_UNSET(own->wide_sums, keys, error);
        clear_keys(own->wide_sums, sizeof *own->wide_sums, keys, ids, end - begin);
    }
    return CATENC_OK;
}

void ce_walk_clear(log_walk *own) {
    ce_release(own->states);
    ce_release(own->wide_sums);
    ce_release(own->tile);
    for (size_t side = 0; side < SIDES; side++)
        ce_release(own->later[side]);
}
