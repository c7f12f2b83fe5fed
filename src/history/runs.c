/* A row sees the rows from its `begin` up to its `end`, and neither ever moves back, even from one
 * key to the next. So the quick loops here go over many keys as if they were one, and none of their
 * branches depends on how many events a key or a window has. */
#include "history/runs.h"

enum { LOOK_AHEAD = 4, HALF_BITS = 52, NARROW_BITS = 105 };

/* Rows are counted from the first run's start. */
typedef struct {
    const catenc_history *history;
    const key_run *runs;
    size_t run_count;
    size_t rows;
    cell *slots;
    size_t width;
    run_room at;
    bool has_line;
    double unit; /* of the sums, or 0 where there are none */
} stretch;

static size_t start_of_run(const stretch *own, size_t run) {
    return own->runs[run].start - own->runs->start;
}

static moment time_at(const stretch *own, size_t row) {
    return (moment){own->at.wholes[row], own->history->log.rests ? own->at.rests[row] : 0};
}

static void unpack(const stretch *own) {
    const run_room at = own->at;
    const size_t rows = own->rows, width = own->width;
    const cell *slots = own->slots;
    uint32_t known = 0;
    for (size_t row = 0; row < rows; row++) {
        const double number = slots[row * width + NUMBER_CELL].number;
        prefetch_past(slots + row * width, STREAM_AHEAD);
        at.wholes[row] = slots[row * width + WHOLE_CELL].integer;
        at.numbers[row] = number;
        at.known[row] = known;
        known += !isnan(number);
    }
    at.known[rows] = known;
    for (size_t row = 0; own->history->log.rests && row < rows; row++)
        at.rests[row] = slots[row * width + REST_CELL].integer;
}

/* ---- The bounds of a window ---- */

/* Lays all the keys on one line of time, further apart than any window reaches. No gap is longer
 * than that, so the line may wrap round and near rows still compare by their difference. */
static void draw_line(const stretch *own) {
    const uint64_t far = (uint64_t)own->history->reach.whole + 1;
    const uint64_t *wholes = (const uint64_t *)own->at.wholes;
    const size_t rows = own->rows;
    uint64_t *line = own->at.line;
    for (size_t row = 1; row < rows; row++)
        line[row] = MIN(wholes[row] - wholes[row - 1], far);
    for (size_t run = 0; run < own->run_count; run++)
        line[start_of_run(own, run)] = far;
    memset(line + rows, 0, LOOK_AHEAD * sizeof *line);
    for (uint64_t row = 0, sum = 0; row < rows + LOOK_AHEAD; row++)
        line[row] = sum += line[row];
}

static void bound_by_line(const stretch *own, int64_t length, uint32_t *bounds) {
    const uint64_t *line = own->at.line;
    const size_t rows = own->rows;
    for (size_t row = 0, edge = 0; length == 0 && row < rows; row++) {
        edge = line[row] == line[row - (row > 0)] ? edge : row;
        bounds[row] = (uint32_t)edge;
    }
    for (size_t row = 0, edge = 0; length > 0 && row < rows; row++) {
        const uint64_t limit = line[row] - (uint64_t)length;
        size_t passed;
        do {
            passed = 0;
            for (size_t i = 0; i < LOOK_AHEAD; i++)
                passed += (line[edge + i] - limit) >> 63;
            edge += passed;
        } while (passed == LOOK_AHEAD);
        bounds[row] = (uint32_t)edge;
    }
}

/* Finds, for each row, the first of its key that is at most `length` older; NULL for any length. */
static void find_bounds(const stretch *own, const moment *length, uint32_t *bounds) {
    if (length && own->has_line) {
        bound_by_line(own, length->whole, bounds);
        return;
    }
    for (size_t run = 0, row = 0; run < own->run_count; run++)
        for (size_t edge = row, end = start_of_run(own, run + 1); row < end; row++) {
            const moment limit =
                length ? moment_minus(&own->history->scale, time_at(own, row), *length) : EARLIEST;
            while (is_before(time_at(own, edge), limit))
                edge++;
            bounds[row] = (uint32_t)edge;
        }
}

/* ---- Sums ---- */

/* Where every number is a whole multiple of one unit, and no sum of them passes NARROW_BITS, the
 * sums are integers, and a window's is the difference of two. Returns the unit, or 0. */
static double add_up(const stretch *own) {
    const double *numbers = own->at.numbers;
    const size_t rows = own->rows;
    uint64_t least = UINT64_MAX, greatest = 0; /* bits, without the sign */
    for (size_t row = 0; row < rows; row++) {
        const uint64_t size = isnan(numbers[row]) ? 0 : load64(numbers + row) << 1;
        least = MIN(least, size - 1); /* so that 0 is the greatest */
        greatest = MAX(greatest, size);
    }
    const int lowest = greatest == 0 ? 0 : (int)((least + 1) >> 53) - 1075;
    const int highest = (int)(greatest >> 53) - 1022 + 64 - __builtin_clzll(rows);
    if (lowest < -FRACTION_BITS || highest - lowest > NARROW_BITS)
        return 0;
    const double scale = ldexp(1, -lowest - HALF_BITS);
    uint128 *sums = own->at.sums;
    uint128 sum = sums[0] = 0;
    for (size_t row = 0; row < rows; row++) {
        const double scaled = isnan(numbers[row]) ? 0 : numbers[row] * scale;
        const int64_t high = (int64_t)scaled;
        const int64_t low = (int64_t)((scaled - (double)high) * 0x1p52);
        sums[row + 1] = sum += ((uint128)high << HALF_BITS) + (uint128)low;
    }
    return ldexp(1, lowest);
}

ALWAYS_INLINE int64_t choose(bool is_first, int64_t first, int64_t second) {
    return second ^ ((first ^ second) & -(int64_t)is_first);
}

/* Both halves of a sum are exact as doubles, so adding them rounds it once. */
ALWAYS_INLINE void write_sums(const stretch *own, bool divides, cell *values) {
    const run_room at = own->at;
    const size_t rows = own->rows, width = own->width;
    const double unit = own->unit, high_unit = unit * 0x1p52;
    for (size_t row = 0; row < rows; row++) {
        const uint32_t count = at.known[at.ends[row]] - at.known[at.begins[row]];
        const uint128 sum = at.sums[at.ends[row]] - at.sums[at.begins[row]];
        cell value = {.number = (double)(int64_t)(sum >> HALF_BITS) * high_unit +
                                (double)((int64_t)sum & ((INT64_C(1) << HALF_BITS) - 1)) * unit};
        if (divides)
            value.number /= count;
        values[row * width].integer = choose(count > 0, value.integer, NOTHING_SEEN);
    }
}

/* ---- Extremes ---- */

/* Between a double's bits and an integer that sorts as it does. It is its own inverse. */
ALWAYS_INLINE int64_t rank_of(int64_t bits) {
    return bits ^ (int64_t)((uint64_t)(bits >> 63) >> 1);
}

/* The rows are cut so that each window has just one cut in it, or at its ends. Its greatest is then
 * that of the rows up to the cut, or of those from it on. `flip` is -1 for the least, or 0. */
static void write_extremes(const stretch *own, int64_t flip, cell *values) {
    const run_room at = own->at;
    const size_t rows = own->rows, width = own->width;
    memset(at.is_cut, 0, rows + 1);
    uint32_t cut = 0;
    for (size_t row = 0; row < rows; row++) {
        at.cuts[row] = cut = (uint32_t)choose(at.begins[row] > cut, at.ends[row], cut);
        at.is_cut[cut] = true;
    }
    int64_t best = at.from_cut[0] = INT64_MIN;
    for (size_t row = 0; row < rows; row++) {
        const int64_t rank = choose(isnan(at.numbers[row]), INT64_MIN,
                                    rank_of((int64_t)load64(at.numbers + row)) ^ flip);
        at.to_cut[row] = rank;
        best = choose(at.is_cut[row], INT64_MIN, best);
        at.from_cut[row + 1] = best = MAX(best, rank);
    }
    best = at.to_cut[rows] = INT64_MIN;
    for (size_t row = rows; row-- > 0;) {
        at.to_cut[row] = best = MAX(best, at.to_cut[row]);
        best = choose(at.is_cut[row], INT64_MIN, best);
    }
    for (size_t row = 0; row < rows; row++) {
        const uint32_t begin = at.begins[row], end = at.ends[row];
        const int64_t before = choose(begin < at.cuts[row], at.to_cut[begin], INT64_MIN);
        const int64_t after = choose(end > at.cuts[row], at.from_cut[end], INT64_MIN);
        best = MAX(before, after);
        values[row * width].integer = choose(best > INT64_MIN, rank_of(best ^ flip), NOTHING_SEEN);
    }
}

/* ---- Any statistic, from a summary that slides ---- */

ALWAYS_INLINE void move_summary(const stretch *own, size_t row, unsigned needs, int sign,
                                summary *seen) {
    summary one;
    if (isnan(own->at.numbers[row]))
        return;
    summary_of_event(&one, needs, time_at(own, row), own->at.numbers[row]);
    if (sign > 0)
        summary_add(seen, &one, needs);
    else
        summary_subtract(seen, &one, needs);
}

/* An extreme cannot be taken away, so those come here only with no window. */
static void write_summaries(const stretch *own, const window *lengths, cell *values) {
    const catenc_history *history = own->history;
    const history_kind *kind = history_kind_of(lengths->asked);
    for (size_t run = 0, row = 0; run < own->run_count; run++) {
        summary seen = lengths->bases ? lengths->bases[own->runs[run].id] : (summary){0};
        for (size_t begin = row, end = row; row < start_of_run(own, run + 1); row++) {
            for (; end < own->at.ends[row]; end++)
                move_summary(own, end, kind->needs, 1, &seen);
            for (; begin < own->at.begins[row]; begin++)
                move_summary(own, begin, kind->needs, -1, &seen);
            cell *value = &values[row * own->width];
            if (seen.count == 0)
                value->integer = NOTHING_SEEN;
            else
                value->number = kind->of_summary(&seen, kind->language.reads == READS_NO_MEASURE
                                                            ? ce_age(history->plan, &history->scale,
                                                                     seen.newest, time_at(own, row))
                                                            : 0);
        }
    }
}

/* Only a summary can start from a base. */
static shortcut shortcut_for(const catenc_history *history, const window *own) {
    return own->bases && history->has_dropped ? NO_SHORTCUT : history_kind_of(own->asked)->shortcut;
}

static void write_feature(const stretch *own, const window *lengths, cell *values) {
    const shortcut way = shortcut_for(own->history, lengths);
    if (way == IS_LEAST || way == IS_GREATEST)
        write_extremes(own, way == IS_LEAST ? -1 : 0, values);
    else if (way == IS_SUM && own->unit != 0)
        write_sums(own, false, values);
    else if (way == IS_MEAN && own->unit != 0)
        write_sums(own, true, values);
    else
        write_summaries(own, lengths, values);
}

void ce_run_room_clear(run_room *room) {
    const void *const blocks[] = {room->wholes, room->rests,  room->numbers, room->line,
                                  room->known,  room->sums,   room->begins,  room->ends,
                                  room->cuts,   room->is_cut, room->to_cut,  room->from_cut};
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        ce_release(blocks[i]);
}

static catenc_status make_room(run_room *room, size_t rows, bool has_rests, catenc_error *error) {
    RESERVE_UNSET(room->wholes, rows, error);
    RESERVE_UNSET(room->rests, has_rests ? rows : 0, error);
    RESERVE_UNSET(room->numbers, rows, error);
    RESERVE_UNSET(room->line, rows + LOOK_AHEAD, error);
    RESERVE_UNSET(room->known, rows + 1, error);
    RESERVE_UNSET(room->sums, rows + 1, error);
    RESERVE_UNSET(room->begins, rows, error);
    RESERVE_UNSET(room->ends, rows, error);
    RESERVE_UNSET(room->cuts, rows, error);
    RESERVE_UNSET(room->is_cut, rows + 1, error);
    RESERVE_UNSET(room->to_cut, rows + 1, error);
    RESERVE_UNSET(room->from_cut, rows + 1, error);
    return CATENC_OK;
}

catenc_status ce_answer_runs(const feature_group *group, const key_run *runs, size_t count,
                             run_room *room, catenc_error *error) {
    const catenc_history *history = group->history;
    const size_t rows = runs[count].start - runs->start;
    TRY(make_room(room, rows, history->log.rests != NULL, error));
    stretch own = {.history = history,
                   .runs = runs,
                   .run_count = count,
                   .rows = rows,
                   .slots = group->slots + runs->start * group->width,
                   .width = group->width,
                   .at = *room,
                   .has_line =
                       !history->log.rests && history->reach.whole < INT64_MAX / (2 * LOOK_AHEAD)};
    unpack(&own);
    if (own.has_line)
        draw_line(&own);
    bool has_sums = false;
    for (size_t i = 0; i < group->count; i++) {
        const shortcut way = shortcut_for(history, &history->windows[group->features[i]]);
        has_sums |= way == IS_SUM || way == IS_MEAN;
    }
    own.unit = has_sums ? add_up(&own) : 0;
    const window *last = NULL;
    for (size_t i = 0; i < group->count; i++) {
        const window *lengths = &history->windows[group->features[i]];
        if (!last || memcmp(&last->delay, &lengths->delay, sizeof last->delay) != 0)
            find_bounds(&own, &lengths->delay, own.at.ends);
        if (!last || !have_same_lengths(last, lengths))
            find_bounds(&own, lengths->asked->window.is_set ? &lengths->reach : NULL,
                        own.at.begins);
        write_feature(&own, lengths, own.slots + i);
        last = lengths;
    }
    return CATENC_OK;
}
