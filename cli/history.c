#include "catenc/history.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "encoded.h"
#include "event_rows.h"
#include "lock.h"
#include "message.h"
#include "model_file.h"
#include "recipe.h"
#include "report.h"

static catenc_status run_history(const arguments *given, catenc_error *error);

const command history_command = {
    .name = "history",
    .purpose = "give each event the features of the events before it",
    .usage = "EVENTS.csv --time COLUMN -f FEATURE... [-o OUT.csv]",
    .description =
        "Writes each row as it was, followed by its point-in-time features: count, frequency and\n"
        "target, with window= and delay=. A row at time t sees the events from t - delay - window "
        "up\n"
        "to, but not at, t - delay. Rows may be in any order; a sorted file needs the least "
        "memory.\n",
    .examples =
        "  catenc history orders.csv --time ts -f 'count(shop, window=7d)' -o features.csv\n"
        "  catenc history today.csv --time ts -f 'target(shop, window=30d, delay=2d)' \\\n"
        "      --target returned --state shop.history\n",
    .least_operands = 1,
    .most_operands = 1,
    .flags = (const flag[]){FLAG_FEATURE, FLAG_FEATURES, FLAG_TIME, FLAG_TABLE_OUTPUT, FLAG_STATE,
                            FLAG_TARGET, FLAG_POSITIVE, FLAG_LABEL_TIME, FLAG_TIME_UNIT, FLAG_KEYS,
                            ENCODED_TABLE_FLAGS, CSV_INPUT_FLAGS, COMMON_FLAGS},
    .run = run_history,
};

typedef struct {
    const arguments *given;
    catenc_history *asked; /* by the flags */
    catenc_history *saved; /* in the state file, or NULL */
    catenc_history *history;
    catenc_table *outputs;
    catenc_table *old_facts; /* before this run's rows */
    catenc_table *new_facts;
    column_request request;
    event_rows rows;
    csv_reader reader;
    double *values; /* of every row, for a file that is not in time order */
    size_t value_count;
    output_file output;
    output_file state;
    file_lock lock; /* on the state, from before it is read until it is replaced */
} history_job;

static catenc_status create_history(history_job *job, catenc_error *error) {
    const arguments *given = job->given;
    byte_buffer features = {0};
    byte_buffer options = {0};
    if (!flag_value(given, FLAG_TIME))
        return FAIL(error, CATENC_BAD_USAGE,
                    "say which column holds the events' times, as in --time ts");
    catenc_status status = recipe_features(given, &features, error);
    if (status == CATENC_OK)
        status = recipe_history_options(given, &options, error);
    if (status == CATENC_OK)
        status = append_missing_option(given, &options, error);
    if (status == CATENC_OK)
        status = catenc_history_create(features.data, options.data, &job->asked, error);
    ce_release(features.data);
    ce_release(options.data);
    TRY(status);
    if (catenc_history_needs_target(job->asked) && !flag_value(given, FLAG_TARGET))
        return FAIL(error, CATENC_BAD_USAGE,
                    "these features need a target; name its column with --target");
    job->history = job->asked;
    return CATENC_OK;
}

static catenc_status load_state(history_job *job, const char *path, catenc_error *error) {
    const arguments *given = job->given;
    if (strcmp(path, "-") == 0)
        return FAIL(error, CATENC_BAD_USAGE,
                    "--state is both read and written, so it must be a file");
    TRY(refuse_overwrite(path, given->operands.items[0], "the input", error));
    TRY(lock_take(&job->lock, path, error));
    if (access(path, F_OK) == 0 || errno != ENOENT) {
        catenc_error cause;
        TRY(catenc_history_load(path, &job->saved, error));
        if (catenc_history_compare(job->saved, job->asked, &cause) != CATENC_OK)
            return FAIL(error, CATENC_BAD_DATA,
                        "the state %s was made for other features: %s, or another state file",
                        ce_quote_name(path).text, cause.message);
        job->history = job->saved;
    }
    return output_open(&job->state, path, error);
}

static catenc_status open_files(history_job *job, catenc_error *error) {
    const arguments *given = job->given;
    const char *output = flag_value(given, FLAG_TABLE_OUTPUT);
    output = output ? output : "-";
    const string_list *lists = &given->given[FLAG_FEATURES];
    for (size_t i = 0; i < lists->count; i++)
        TRY(refuse_overwrite(output, lists->items[i], "a list of features", error));
    TRY(refuse_overwrite(output, flag_value(given, FLAG_STATE), "the state", error));
    if (flag_value(given, FLAG_STATE))
        TRY(load_state(job, flag_value(given, FLAG_STATE), error));
    TRY(event_rows_open(&job->rows, given, job->history, &job->request, &job->reader, error));
    TRY(output_open(&job->output, output, error));
    return encoded_table_check(&job->reader, &job->output, error);
}

static catenc_status replay_block(void *context, const row_block *block,
                                  const catenc_matrix *matrix, catenc_error *error) {
    history_job *job = context;
    catenc_batch *batch = NULL;
    catenc_status status = event_rows_batch(&job->rows, block, &batch, error);
    if (status == CATENC_OK && matrix)
        status = catenc_history_replay(job->history, batch, 1, matrix, error);
    else if (status == CATENC_OK)
        status = catenc_history_hold(job->history, batch, CATENC_TO_REPLAY, 1, error);
    catenc_batch_free(batch);
    return status;
}

static catenc_status hold_block(void *context, const row_block *block, catenc_error *error) {
    return replay_block(context, block, NULL, error);
}

static catenc_status replay_in_memory(history_job *job, catenc_error *error) {
    const size_t outputs = catenc_history_output_count(job->history);
    pipeline plan = {.stages = {{hold_block, job, true}},
                     .columns = job->request.read_count,
                     .threads = job->given->threads,
                     .activity = job->given->quiet ? NULL : "Reading"};
    TRY(csv_reader_rewind(&job->reader, error));
    TRY(pipeline_run(&plan, &job->reader, error));
    job->value_count = (size_t)job->reader.rows * outputs;
    ALLOCATE_UNSET(job->values, job->value_count, error);
    catenc_matrix matrix = {
        .values = job->values, .row_stride = (int64_t)outputs, .column_stride = 1};
    return catenc_history_replay(job->history, NULL, job->given->threads, &matrix, error);
}

static catenc_status copy_block(void *context, const row_block *block, const catenc_matrix *matrix,
                                catenc_error *error) {
    const history_job *job = context;
    const size_t outputs = catenc_history_output_count(job->history);
    if (((size_t)block->first_row + block->count) * outputs > job->value_count)
        return FAIL(error, CATENC_BAD_DATA, "the file has grown");
    memcpy(matrix->values, job->values + (size_t)block->first_row * outputs,
           block->count * outputs * sizeof(double));
    return CATENC_OK;
}

static catenc_status write_rows(history_job *job, bool is_sorted, catenc_error *error) {
    if (!is_sorted)
        TRY(replay_in_memory(job, error));
    TRY(csv_reader_rewind(&job->reader, error));
    TRY(catenc_history_report(job->history, CATENC_OUTPUTS, &job->outputs, error));
    encoded_table table = {&job->request, job->outputs, is_sorted ? replay_block : copy_block, job,
                           is_sorted};
    return encoded_table_write(&table, job->given, &job->reader, &job->output, error);
}

static catenc_status write_state(history_job *job, catenc_error *error) {
    void *bytes;
    size_t size;
    TRY(ce_save_sync(&job->output, error));
    TRY(catenc_history_to_bytes(job->history, &bytes, &size, error));
    return saved_bytes_write(bytes, size, &job->state, error);
}

/* Any other file that is given twice has events older than the newest, which is an error. */
static void warn_of_repeat(const history_job *job) {
    const char *before = history_fact(job->old_facts, "newest");
    if (job->reader.rows > 0 && before &&
        strcmp(before, history_fact(job->new_facts, "newest")) == 0)
        print_message("warning",
                      "every row has the time that the state had already reached; if this file "
                      "was run before, its events now count twice, so build the state again");
}

static catenc_status summarise(history_job *job, catenc_error *error) {
    catenc_table *table;
    TRY(catenc_history_report(job->history, CATENC_COUNTERS, &table, error));
    byte_buffer text = {0};
    describe_input(&job->reader, &text);
    const char *newest = history_fact(job->new_facts, "newest");
    if (newest)
        ce_buffer_print(&text, "The newest time is %s%s.\n", newest,
                        history_fact(job->new_facts, "assumed_time_unit") ? ", taken as seconds"
                                                                          : "");
    if (job->state.name) {
        ce_buffer_append_string(&text, job->saved ? "Carried on from " : "Started the state ");
        text_append_printable(&text, text_of(job->state.name), "");
        ce_buffer_append_string(&text, ".\n");
    }
    report_append_aligned(table, "rows", &text);
    print_summary(&text);
    catenc_table_free(table);
    return CATENC_OK;
}

static catenc_status warn(const history_job *job, catenc_error *error) {
    catenc_table *table;
    warn_of_repeat(job);
    TRY(catenc_history_report(job->history, CATENC_WARNINGS, &table, error));
    print_warnings(table);
    catenc_table_free(table);
    return CATENC_OK;
}

static catenc_status replay(history_job *job, catenc_error *error) {
    bool is_sorted;
    TRY(create_history(job, error));
    TRY(open_files(job, error));
    TRY(catenc_history_report(job->history, CATENC_FACTS, &job->old_facts, error));
    TRY(event_rows_survey(&job->rows, job->given, job->old_facts, &job->reader, &is_sorted, error));
    const int64_t rows = job->reader.rows;
    catenc_status status = write_rows(job, is_sorted, error);
    if (is_closed_pipe(status, error)) {
        if (job->state.name)
            print_message("warning", "the output was closed early, so the state is left as it was");
        return status;
    }
    TRY(csv_reader_check_unchanged(&job->reader, rows, status, error));
    TRY(job->state.name
            ? write_state(job, error)
            : output_sync_in_place(&job->output, &job->reader.source.file.at_open, error));
    /* The state goes last: until it has, running again counts nothing twice. */
    TRY(output_commit((output_file *[]){&job->output, &job->state}, 2, error));
    TRY(catenc_history_report(job->history, CATENC_FACTS, &job->new_facts, error));
    if (!job->given->quiet)
        TRY(summarise(job, error));
    return job->given->warns ? warn(job, error) : CATENC_OK;
}

static catenc_status run_history(const arguments *given, catenc_error *error) {
    history_job job = {.given = given};
    catenc_status status = replay(&job, error);
    output_close(&job.output);
    output_close(&job.state);
    lock_release(&job.lock);
    csv_reader_close(&job.reader);
    event_rows_free(&job.rows);
    column_request_free(&job.request);
    catenc_table_free(job.outputs);
    catenc_table_free(job.old_facts);
    catenc_table_free(job.new_facts);
    catenc_history_free(job.asked);
    catenc_history_free(job.saved);
    ce_release(job.values);
    return status;
}
