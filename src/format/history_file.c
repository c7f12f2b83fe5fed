/* The history file. It always holds the log, swept (history/log/expiry.h): a stream is written from
 * a copy. Windows are saved as they stand before the log's first event, so that loading has no
 * position to check. Times, ids and numbers are all checked, since the log's loops rely on them. */
#include <assert.h>

#include "format/file_io.h"
#include "format/sections.h"
#include "history/forms.h"
#include "history/held.h"
#include "history/history.h"
#include "history/log/expiry.h"
#include "history/log/window.h"

_Static_assert(sizeof(label_change) == 32 && sizeof(fixed) == 32 && sizeof(summary) == 144 &&
                   sizeof(late_label) == 24,
               "these are saved as they lie");

typedef struct {
    void *values;
    size_t count;
    size_t size;
} saved_array;

enum { WINDOW_ARRAYS = 7 };

static void list_arrays(const catenc_history *history, window *own, saved_array *arrays) {
    const feature *asked = own->asked;
    dictionary *const *keys = history->dictionaries;
    const size_t size = keys[asked->vocabulary]->size;
    arrays[0] = (saved_array){&own->total, 1, sizeof own->total};
    arrays[1] = (saved_array){own->counts, own->counts ? size : 0, sizeof *own->counts};
    arrays[2] = (saved_array){&own->total_sum, own->sums != NULL, sizeof own->total_sum};
    arrays[3] = (saved_array){own->sums, own->sums ? size : 0, sizeof *own->sums};
    arrays[4] = (saved_array){own->pair_rows, asked->unit ? keys[asked->unit_pairs]->size : 0,
                              sizeof *own->pair_rows};
    arrays[5] = (saved_array){own->unit_rows,
                              asked->unit ? keys[unit_vocabulary(history->plan, asked)]->size : 0,
                              sizeof *own->unit_rows};
    arrays[6] = (saved_array){own->bases, own->bases ? size : 0, sizeof *own->bases};
}

static bool has_late_labels(const catenc_history *history) {
    return history->plan->needs_target && history->plan->options.id;
}

static void put_log(byte_buffer *file, const catenc_history *history) {
    const event_list *log = &history->log;
    const size_t count = history->recorded;
    const time_scale scale = count > 0 ? history->scale : (time_scale){0};
    const size_t mark = ce_section_begin(file, "EVTS");
    const int64_t facts[] = {(int64_t)count,
                             scale.kind,
                             scale.step,
                             scale.own_nanoseconds,
                             history->has_dropped,
                             history->dropped.whole,
                             history->dropped.rest,
                             count > 0 && log->rests};
    ce_buffer_append(file, facts, sizeof facts);
    ce_buffer_append(file, log->wholes, count * sizeof *log->wholes);
    ce_buffer_append(file, log->rests, log->rests ? count * sizeof *log->rests : 0);
    for (size_t i = log->first_measure; i < log->measure_count; i++)
        ce_put_numbers(file, log->numbers[i], count);
    for (size_t index = 0; index < log->vocabulary_count; index++)
        ce_buffer_append(file, log->ids[index], count * sizeof **log->ids);
    ce_buffer_append(file, log->late, has_late_labels(history) ? count * sizeof *log->late : 0);
    ce_section_end(file, mark);
}

static void put_window(byte_buffer *file, const catenc_history *history, window *own) {
    saved_array arrays[WINDOW_ARRAYS];
    ce_window_slide(history, own, EARLIEST);
    list_arrays(history, own, arrays);
    const size_t mark = ce_section_begin(file, "WNDW");
    ce_put_integer(file, own->coming.count);
    ce_buffer_append(file, own->coming.items, own->coming.count * sizeof(label_change));
    for (size_t i = 0; i < WINDOW_ARRAYS; i++)
        ce_buffer_append(file, arrays[i].values, arrays[i].count * arrays[i].size);
    ce_section_end(file, mark);
}

static void put_replaced(byte_buffer *file, const event_list *log) {
    if (log->replaced_count == 0)
        return;
    const size_t mark = ce_optional_section_begin(file, "RPLC");
    ce_buffer_append(file, log->replaced, log->replaced_count * sizeof *log->replaced);
    ce_section_end(file, mark);
}

/* A position that events have passed would have them recorded twice after a restart. */
static void put_progress(byte_buffer *file, const catenc_history *history) {
    const history_progress *progress = &history->progress;
    const int64_t facts[] = {progress->has_moved_on ? 0
                                                    : (int64_t)((uint64_t)history->position + 1),
                             progress->late, progress->repeated};
    if ((facts[0] | facts[1] | facts[2]) == 0)
        return;
    const size_t mark = ce_optional_section_begin(file, "STRM");
    ce_buffer_append(file, facts, sizeof facts);
    ce_section_end(file, mark);
}

static catenc_status put_history(catenc_history *history, void **bytes, size_t *size,
                                 catenc_error *error) {
    TRY(ce_log_sweep(history, true, error));
    byte_buffer file = {0};
    ce_file_begin(&file, FILE_HISTORY);
    ce_put_plan(&file, history->plan);
    ce_put_keys(&file, "CLAS", history->classes);
    ce_put_vocabularies(&file, history->dictionaries, history->plan->vocabulary_count);
    put_log(&file, history);
    for (size_t i = 0; i < history->plan->feature_count; i++)
        put_window(&file, history, &history->windows[i]);
    put_replaced(&file, &history->log);
    put_progress(&file, history);
    return ce_file_finish(&file, bytes, size, error);
}

catenc_status catenc_history_to_bytes(catenc_history *history, void **bytes, size_t *size,
                                      catenc_error *error) {
    TRY(ce_refuse_while_holding(history, error));
    catenc_history *as_log = NULL;
    catenc_status status = history->stream ? ce_copy_as_log(history, &as_log, error) : CATENC_OK;
    if (status == CATENC_OK)
        status = put_history(as_log ? as_log : history, bytes, size, error);
    catenc_history_free(as_log);
    return status;
}

catenc_status catenc_history_save(catenc_history *history, const char *path, catenc_error *error) {
    void *bytes;
    size_t size;
    TRY(catenc_history_to_bytes(history, &bytes, &size, error));
    return ce_file_save(bytes, size, path, error);
}

static void get_array(reader *section, saved_array array) {
    const char *bytes = ce_get_bytes(section, array.count, array.size);
    if (bytes && array.count > 0)
        memcpy(array.values, bytes, array.count * array.size);
}

static bool is_moment(const catenc_history *history, moment time) {
    return time.rest >= 0 && time.rest < history->scale.step;
}

static bool is_sound_log(const catenc_history *history) {
    const event_list *log = &history->log;
    const time_scale *scale = &history->scale;
    if (history->recorded == 0)
        return !history->has_dropped;
    bool is_sound = scale->kind != CLOCK_UNDECIDED && scale->step >= TICKS_PER_NANOSECOND &&
                    is_moment(history, history->dropped);
    for (size_t row = 0; is_sound && row < history->recorded; row++) {
        moment time = event_time(log, row);
        is_sound = is_moment(history, time) && time.whole > INT64_MIN && time.whole < INT64_MAX &&
                   (row == 0 || !is_before(time, event_time(log, row - 1)));
        for (size_t i = log->first_measure; i < log->measure_count; i++)
            is_sound &= !(fabs(log->numbers[i][row]) > LARGEST_HISTORY_NUMBER);
        if (log->has_late)
            is_sound &= is_moment(history, log->late[row].known) &&
                        !(fabs(log->late[row].label) > LARGEST_HISTORY_NUMBER);
        for (size_t index = 0; index < log->vocabulary_count; index++)
            is_sound &= log->ids[index][row] < history->dictionaries[index]->size;
    }
    return is_sound;
}

static catenc_status get_log(reader *file, catenc_history *history, catenc_error *error) {
    event_list *log = &history->log;
    reader section = ce_get_section(file, "EVTS");
    const size_t row_bytes = sizeof *log->wholes + log->vocabulary_count * sizeof **log->ids;
    const size_t count = ce_get_integer(&section, (size_t)(section.end - section.at) / row_bytes);
    history->scale.kind = (clock_kind)ce_get_integer(&section, CLOCK_INSTANTS);
    history->scale.step = (int64_t)ce_get_integer(&section, TICKS_PER_UNIT);
    history->scale.own_nanoseconds = (int64_t)ce_get_integer(&section, NANOSECONDS_PER_DAY);
    history->has_dropped = ce_get_integer(&section, 1);
    history->dropped.whole = (int64_t)ce_get_integer(&section, UINT64_MAX);
    history->dropped.rest = (int64_t)ce_get_integer(&section, TICKS_PER_UNIT);
    if (ce_get_integer(&section, 1))
        ALLOCATE(log->rests, count, error);
    TRY(ce_events_reserve(log, count, error));
    get_array(&section, (saved_array){log->wholes, count, sizeof *log->wholes});
    get_array(&section, (saved_array){log->rests, log->rests ? count : 0, sizeof *log->rests});
    for (size_t i = log->first_measure; i < log->measure_count; i++)
        get_array(&section, (saved_array){log->numbers[i], count, sizeof(double)});
    for (size_t index = 0; index < log->vocabulary_count; index++)
        get_array(&section, (saved_array){log->ids[index], count, sizeof **log->ids});
    get_array(&section, (saved_array){log->late, log->has_late ? count : 0, sizeof *log->late});
    history->recorded = count;
    TRY(ce_reader_close(&section, !section.failed && is_sound_log(history), error));
    if (count > 0) {
        ce_history_set_lengths(history);
        note_events(history, 0, event_time(log, count - 1));
    }
    return CATENC_OK;
}

static catenc_status get_window(reader *file, const catenc_history *history, window *own,
                                catenc_error *error) {
    reader section = ce_get_section(file, "WNDW");
    /* Counts are held against the section's length first, so that a small file cannot ask for much
     * memory. */
    const size_t room = (size_t)(section.end - section.at);
    if ((own->counts || own->bases) &&
        room / sizeof *own->counts < history->dictionaries[own->asked->vocabulary]->size)
        return FAIL_MALFORMED(error);
    own->held_changes = ce_get_integer(&section, own->sums ? room / sizeof(label_change) : 0);
    TRY(ce_window_reserve(history, own, error));
    bool is_sound = true;
    for (; own->held_changes > 0; own->held_changes--) {
        label_change change = {0};
        get_array(&section, (saved_array){&change, 1, sizeof change});
        is_sound &= is_moment(history, change.time) &&
                    fabs(change.label) <= LARGEST_HISTORY_NUMBER &&
                    (change.sign == 1 || change.sign == -1) &&
                    change.id < history->dictionaries[own->asked->vocabulary]->size;
        ce_heap_push(&own->coming, EARLIEST_FIRST, change);
    }
    saved_array arrays[WINDOW_ARRAYS];
    list_arrays(history, own, arrays);
    for (size_t i = 0; i < WINDOW_ARRAYS; i++)
        get_array(&section, arrays[i]);
    for (size_t id = 0; id < arrays[WINDOW_ARRAYS - 1].count; id++)
        is_sound &= own->bases[id].count >= 0 && own->bases[id].count < INT64_MAX / 2 &&
                    (own->bases[id].count == 0 || is_moment(history, own->bases[id].newest));
    return ce_reader_close(&section, is_sound, error);
}

static catenc_status get_replaced(reader *file, catenc_history *history, catenc_error *error) {
    event_list *log = &history->log;
    if (!log->has_late || !ce_comes_next(*file, "RPLC"))
        return CATENC_OK;
    reader section = ce_get_section(file, "RPLC");
    const size_t count = (size_t)(section.end - section.at) / sizeof *log->replaced;
    ALLOCATE(log->replaced, count, error);
    log->replaced_count = count;
    get_array(&section, (saved_array){log->replaced, count, sizeof *log->replaced});
    bool is_sound = true;
    for (const replaced_label *old = log->replaced; old < log->replaced + count; old++)
        is_sound &= old->row < history->recorded && is_moment(history, old->was.known) &&
                    fabs(old->was.label) <= LARGEST_HISTORY_NUMBER;
    return ce_reader_close(&section, is_sound, error);
}

static catenc_status get_progress(reader *file, catenc_history *history, catenc_error *error) {
    if (!ce_comes_next(*file, "STRM"))
        return CATENC_OK;
    reader section = ce_get_section(file, "STRM");
    history->position = (int64_t)(ce_get_integer(&section, UINT64_C(1) << 63) - 1);
    history->progress.late = (int64_t)ce_get_integer(&section, INT64_MAX / 2);
    history->progress.repeated = (int64_t)ce_get_integer(&section, INT64_MAX / 2);
    return ce_reader_close(&section, true, error);
}

static catenc_status get_history(reader *file, catenc_history *history, catenc_error *error) {
    const fit_plan *plan = history->plan;
    TRY(ce_get_keys(file, "CLAS", &history->classes, error));
    TRY(ce_get_vocabularies(file, plan, plan->vocabulary_count, history->dictionaries, error));
    TRY(get_log(file, history, error));
    for (size_t i = 0; i < plan->feature_count; i++)
        TRY(get_window(file, history, &history->windows[i], error));
    TRY(get_replaced(file, history, error));
    TRY(get_progress(file, history, error));
    TRY(ce_file_close(file, history->classes->size <= 2, error));
    assert(ce_history_is_at_rest(history));
    /* Such a history will need its stream, and its first event should not have to wait for that. */
    return ce_plan_is_in_format_1(plan) ? CATENC_OK
                                        : ce_choose_form(history, CALL_TO_RECORD, 0, error);
}

catenc_status catenc_history_from_bytes(const void *bytes, size_t size, catenc_history **history,
                                        catenc_error *error) {
    reader file;
    fit_plan *plan;
    *history = NULL;
    TRY(ce_file_open(bytes, size, FILE_HISTORY, &file, error));
    TRY(ce_get_plan(&file, ce_history_kinds, &plan, error));
    catenc_status status = ce_history_start(plan, history, error);
    ce_plan_free(plan);
    if (status == CATENC_OK)
        status = get_history(&file, *history, error);
    if (status != CATENC_OK) {
        catenc_history_free(*history);
        *history = NULL;
    }
    return status;
}

static catenc_status parse_history(const void *bytes, size_t size, void *history,
                                   catenc_error *error) {
    return catenc_history_from_bytes(bytes, size, (catenc_history **)history, error);
}

catenc_status catenc_history_load(const char *path, catenc_history **history, catenc_error *error) {
    *history = NULL;
    return ce_file_load(path, parse_history, (void *)history, error);
}
