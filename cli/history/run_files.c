#include "history/run_files.h"

#include <time.h>

#include "base/memory.h"
#include "history/saved_plan.h"

static catenc_status fail_target(catenc_error *error) {
    return FAIL(error, CATENC_BAD_USAGE,
                "these features need a target; name its column with --target");
}

static catenc_status check_labels(const history_files *files, bool has_events,
                                  const catenc_table *facts, catenc_error *error) {
    const arguments *given = files->given;
    if (!catenc_history_needs_target(files->history))
        return FAIL(error, CATENC_BAD_USAGE,
                    "no feature reads labels; add one such as target(shop), or leave out --labels");
    if (!flag_value(given, FLAG_TARGET))
        return fail_target(error);
    if (has_events && !flag_value(given, FLAG_LABEL_TIME) && !flag_value(given, FLAG_STATE))
        return FAIL(error, CATENC_BAD_USAGE,
                    "no row would see these labels; say when each became known with --label-time");
    if (has_events && flag_value(given, FLAG_LABEL_TIME) && !flag_value(given, FLAG_ID) &&
        !history_fact(facts, "newest"))
        return FAIL(error, CATENC_BAD_USAGE,
                    "labels find the events of their own run by an id; name its column with --id");
    return CATENC_OK;
}

/* Labels that stand in the file must never be passed over in silence. */
static catenc_status open_events(history_files *files, const char *path, catenc_error *error) {
    const arguments *given = files->given;
    const char *target = flag_value(given, FLAG_TARGET);
    const char *label_time = flag_value(given, FLAG_LABEL_TIME);
    const bool needs_target = catenc_history_needs_target(files->history);
    const bool are_apart = flag_value(given, FLAG_LABELS) != NULL;
    if (needs_target && !target && !(label_time && flag_value(given, FLAG_STATE)))
        return fail_target(error);
    event_rows *rows = &files->events;
    *rows = (event_rows){given, ROWS_OF_EVENTS, needs_target && target && !are_apart,
                         .is_written = !flag_value(given, FLAG_AT)};
    TRY(event_rows_open(rows, path, files->history, error));
    if (needs_target && !target && (strchr(label_time, ',') || event_rows_have(rows, label_time)))
        return fail_target(error);
    if (are_apart && event_rows_have(rows, target))
        return FAIL(error, CATENC_BAD_USAGE,
                    "the events have a column %s of their own; drop it, or give --labels in a run "
                    "of its own, with --state",
                    ce_quote_name(target).text);
    return CATENC_OK;
}

catenc_status history_files_open(history_files *files, const char *events,
                                 const catenc_table *facts, catenc_error *error) {
    const char *labels = flag_value(files->given, FLAG_LABELS);
    const char *questions = flag_value(files->given, FLAG_AT);
    files->written = questions ? &files->questions : events ? &files->events : NULL;
    if (labels) {
        TRY(check_labels(files, events != NULL, facts, error));
        files->labels.rows = (event_rows){files->given, ROWS_OF_LABELS, .has_target = true};
        TRY(event_rows_open(&files->labels.rows, labels, files->history, error));
    }
    if (events)
        TRY(open_events(files, events, error));
    if (!questions)
        return CATENC_OK;
    files->questions = (event_rows){files->given, ROWS_OF_QUESTIONS, .is_written = true};
    return event_rows_open(&files->questions, questions, files->history, error);
}

void history_files_free(history_files *files) {
    event_rows_free(&files->events);
    label_file_free(&files->labels);
    event_rows_free(&files->questions);
    ce_release(files->values);
}

/* Free the batch even on failure. */
static catenc_status batch_of(history_files *files, event_rows *rows, const row_block *block,
                              catenc_batch **batch, catenc_error *error) {
    TRY(event_rows_rewrite(rows, block, error));
    TRY(event_rows_batch(rows, block, batch, error));
    return rows == &files->events && !rows->has_target &&
                   catenc_history_needs_target(files->history)
               ? label_file_join(&files->labels, block, *batch, error)
               : CATENC_OK;
}

static catenc_status replay_block(void *context, const row_block *block,
                                  const catenc_matrix *matrix, catenc_error *error) {
    history_files *files = context;
    catenc_batch *batch = NULL;
    catenc_status status = batch_of(files, &files->events, block, &batch, error);
    if (status == CATENC_OK)
        status = catenc_history_replay(files->history, batch, 1, matrix, error);
    catenc_batch_free(batch);
    return status;
}

typedef struct {
    history_files *files;
    event_rows *rows;
    catenc_purpose purpose;
} holding;

static catenc_status hold_block(void *context, const row_block *block, catenc_error *error) {
    const holding *own = context;
    catenc_batch *batch = NULL;
    catenc_status status = batch_of(own->files, own->rows, block, &batch, error);
    if (status == CATENC_OK)
        status = catenc_history_hold(own->files->history, batch, own->purpose, 1, error);
    catenc_batch_free(batch);
    return status;
}

static catenc_status hold(holding own, catenc_error *error) {
    return own.rows->given
               ? event_rows_read(own.rows, (pipeline_stage){hold_block, &own, true}, error)
               : CATENC_OK;
}

typedef struct {
    catenc_status status;
    catenc_error error;
} failure;

/* A pass that meets the failure again gives its row a line. */
static catenc_status fail_at_row(void *context, const row_block *block, catenc_error *error) {
    const failure *found = context;
    if (found->error.row >= block->first_row + (int64_t)block->count)
        return CATENC_OK;
    *error = found->error;
    return found->status;
}

static catenc_status replay_in_memory(history_files *files, catenc_error *error) {
    const bool asks = files->written == &files->questions;
    const size_t outputs = catenc_history_output_count(files->history);
    const int threads = files->given->threads;
    TRY(hold((holding){files, &files->events, asks ? CATENC_TO_RECORD_AND_ASK : CATENC_TO_REPLAY},
             error));
    TRY(hold((holding){files, &files->questions, CATENC_TO_ASK}, error));
    ALLOCATE_UNSET(files->values, (size_t)files->written->surveyed * outputs, error);
    const catenc_matrix matrix = {
        .values = files->values, .row_stride = (int64_t)outputs, .column_stride = 1};
    const catenc_status status =
        asks ? catenc_history_replay_at(files->history, threads, &matrix, error)
             : catenc_history_replay(files->history, NULL, threads, &matrix, error);
    if (status == CATENC_OK || error->row < 0)
        return status;
    /* Only the message tells an event's row from a question's. */
    event_rows *rows = strstr(error->message, ": the event at ") ? &files->events : files->written;
    failure found = {status, *error};
    event_rows_read(rows, (pipeline_stage){fail_at_row, &found, true}, error);
    return status;
}

static catenc_status copy_block(void *context, const row_block *block, const catenc_matrix *matrix,
                                catenc_error *error) {
    const history_files *files = context;
    const size_t outputs = catenc_history_output_count(files->history);
    if (block->first_row + (int64_t)block->count > files->written->surveyed)
        return FAIL(error, CATENC_BAD_DATA, "the file has grown");
    const double *value = files->values + (size_t)block->first_row * outputs;
    double *values = matrix->values;
    for (int64_t row = 0; row < (int64_t)block->count; row++)
        for (int64_t output = 0; output < (int64_t)outputs; output++)
            values[row * matrix->row_stride + output * matrix->column_stride] = *value++;
    return CATENC_OK;
}

/* A new history only warns of an event far past the clock, but its second block would refuse one.
 */
static bool may_leap(const history_files *files, const catenc_table *facts) {
    const date_survey *dates = &files->events.dates;
    const char *unit = flag_value(files->given, FLAG_TIME_UNIT);
    if (history_fact(facts, "newest") ||
        !(dates->has_dates || unit || history_fact(facts, "assumed_time_unit")))
        return false;
    const int per_second = dates->has_dates || !unit ? 1
                           : strcmp(unit, "ms") == 0 ? 1000
                           : strcmp(unit, "us") == 0 ? 1000000
                           : strcmp(unit, "ns") == 0 ? 1000000000
                                                     : 1;
    const time_t year = (time_t)365 * 24 * 3600;
    return dates->furthest / TICKS_PER_UNIT / per_second > time(NULL) + year;
}

static catenc_status write_rows(history_files *files, const catenc_table *facts,
                                output_file *output, catenc_error *error) {
    event_rows *rows = files->written;
    const bool streams = rows == &files->events && rows->is_sorted && !may_leap(files, facts);
    catenc_table *outputs;
    if (!streams)
        TRY(replay_in_memory(files, error));
    TRY(source_rewind(&rows->source, error));
    TRY(catenc_history_report(files->history, CATENC_OUTPUTS, &outputs, error));
    const encoded_table table = {&rows->request, outputs, streams ? replay_block : copy_block,
                                 files, streams};
    const catenc_status status =
        encoded_table_write(&table, files->given, &rows->source, output, error);
    catenc_table_free(outputs);
    return is_closed_pipe(status, error)
               ? status
               : source_check_unchanged(&rows->source, rows->surveyed, status, error);
}

catenc_status history_files_run(history_files *files, const catenc_table *facts,
                                output_file *output, catenc_error *error) {
    label_file *labels = &files->labels;
    const bool has_events = files->events.given != NULL;
    const bool has_labels = labels->rows.given != NULL;
    /* Labels with no time of their own are known from the newest event on. */
    const bool labels_go_last = has_events && !flag_value(files->given, FLAG_LABEL_TIME);
    if (has_labels)
        TRY(label_file_survey(labels, facts,
                              has_events && !labels_go_last && flag_value(files->given, FLAG_ID),
                              error));
    if (has_events)
        TRY(event_rows_survey(&files->events, facts, label_file_matcher(labels, &files->events),
                              error));
    if (files->questions.given)
        TRY(event_rows_survey(&files->questions, facts, (pipeline_stage){0}, error));
    if (has_labels && !labels_go_last)
        TRY(label_file_record(labels, files->history, false, error));
    if (files->written)
        TRY(write_rows(files, facts, output, error));
    return has_labels && (labels_go_last || labels->has_strays)
               ? label_file_record(labels, files->history, true, error)
               : CATENC_OK;
}
