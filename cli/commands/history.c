/* catenc history: takes the state's lock, runs the files through the history, and replaces the
 * state last of all, so that a run that fails can be run again. */
#include "catenc/history.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "files/lock.h"
#include "files/saved_file.h"
#include "history/run_files.h"
#include "history/saved_plan.h"
#include "terminal/messages.h"
#include "terminal/reports.h"

static catenc_status run_history(const arguments *given, catenc_error *error);

const command history_command = {
    .name = "history",
    .purpose = "give each event the features of the events before it",
    .usage = "EVENTS.csv --time COLUMN -f FEATURE... [-o OUT.csv]",
    .description =
        "Writes each row as it was, followed by its point-in-time features: count, frequency,\n"
        "target, sum, mean, std, min, max, last and since, with window= and delay=. A row at time "
        "t\n"
        "sees the events from t - delay - window up to, but not at, t - delay. Rows may be in any\n"
        "order; a sorted file needs the least memory. A state that exists gives the features and\n"
        "options, and then --labels or --at needs no events.\n" PARQUET_HELP,
    .examples =
        "  catenc history orders.csv --time ts -f 'count(shop, window=7d)' -o features.csv\n"
        "  catenc history orders.csv --time ts -f 'sum(shop, of=amount)' --at cutoffs.csv\n"
        "  catenc history monday.csv --time ts -f 'target(shop, window=30d)' --id order \\\n"
        "      --unlabelled 0 --labels returns.csv --target returned --state shop.history\n"
        "  catenc history --labels more-returns.csv --target returned --state shop.history\n",
    .least_operands = 0,
    .most_operands = 1,
    .table_operand = 1,
    .writes_rows = true,
    .flags = (const flag[]){FLAG_FEATURE,    FLAG_FEATURES,  FLAG_TIME,         FLAG_TABLE_OUTPUT,
                            FLAG_STATE,      FLAG_AT,        FLAG_TARGET,       FLAG_POSITIVE,
                            FLAG_LABEL_TIME, FLAG_LABELS,    FLAG_UNLABELLED,   FLAG_ID,
                            FLAG_LATENESS,   FLAG_LATE,      FLAG_ARRIVAL_TIME, FLAG_TIES,
                            FLAG_MAX_JUMP,   FLAG_TIME_UNIT, FLAG_KEYS,         ENCODED_TABLE_FLAGS,
                            CSV_INPUT_FLAGS, COMMON_FLAGS},
    .run = run_history,
};

typedef struct {
    history_plan plan;
    catenc_history *asked;   /* by the flags */
    catenc_history *saved;   /* in the state file, or NULL */
    catenc_table *old_facts; /* before this run's rows */
    catenc_table *new_facts;
    history_files files;
    output_file output;
    output_file state;
    file_lock lock; /* on the state, from before it is read until it is replaced */
} history_job;

static catenc_status check_paths(const arguments *given, const char *events, catenc_error *error) {
    const char *state = flag_value(given, FLAG_STATE);
    const char *labels = flag_value(given, FLAG_LABELS);
    const char *questions = flag_value(given, FLAG_AT);
    const char *output = flag_value(given, FLAG_TABLE_OUTPUT);
    if (!events && !(state && (labels || questions)))
        return FAIL(error, CATENC_BAD_USAGE, "a file is missing; write catenc history %s",
                    history_command.usage);
    if (output && !events && !questions)
        return FAIL(error, CATENC_BAD_USAGE,
                    "labels alone make no table; leave out --output, or add events or --at");
    if (state && strcmp(state, "-") == 0)
        return FAIL(error, CATENC_BAD_USAGE,
                    "--state is both read and written, so it must be a file");
    output = table_output(given);
    const char *const inputs[] = {events, labels, questions};
    int piped = 0;
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        piped += inputs[i] && strcmp(inputs[i], "-") == 0;
        TRY(refuse_overwrite(state, inputs[i], "the input", error));
    }
    if (piped > 1)
        return FAIL(error, CATENC_BAD_USAGE, "only one table can come from standard input");
    const string_list *lists = &given->given[FLAG_FEATURES];
    for (size_t i = 0; i < lists->count; i++)
        TRY(refuse_overwrite(output, lists->items[i], "a list of features", error));
    TRY(refuse_overwrite(output, labels, "the file of labels", error));
    TRY(refuse_overwrite(output, questions ? events : NULL, "the file of events", error));
    return refuse_overwrite(output, state, "the state", error);
}

static catenc_status start_history(history_job *job, const arguments *given, const char *events,
                                   catenc_error *error) {
    const char *path = flag_value(given, FLAG_STATE);
    const bool saves = path && (events || flag_value(given, FLAG_LABELS));
    catenc_error cause;
    if (saves)
        TRY(lock_take(&job->lock, path, error));
    if (path && (!events || access(path, F_OK) == 0 || errno != ENOENT))
        TRY(catenc_history_load(path, &job->saved, error));
    TRY(history_plan_complete(&job->plan, given, job->saved, error));
    TRY(history_plan_create(&job->plan, &job->asked, error));
    if (job->saved && catenc_history_compare(job->saved, job->asked, &cause) != CATENC_OK)
        return FAIL(error, CATENC_BAD_DATA,
                    "the state %s was made for other features: %s, or none, or another state file",
                    ce_quote_name(path).text, cause.message);
    job->files.given = &job->plan.flags;
    job->files.history = job->saved ? job->saved : job->asked;
    TRY(catenc_history_report(job->files.history, CATENC_FACTS, &job->old_facts, error));
    return saves ? output_open(&job->state, path, error) : CATENC_OK;
}

static catenc_status write_state(history_job *job, catenc_error *error) {
    void *bytes;
    size_t size;
    if (job->files.written)
        TRY(ce_save_sync(&job->output, error));
    TRY(catenc_history_to_bytes(job->files.history, &bytes, &size, error));
    return saved_bytes_write(bytes, size, &job->state, error);
}

static int64_t count_in_run(const history_job *job, const char *fact) {
    return history_count(job->new_facts, fact) - history_count(job->old_facts, fact);
}

/* Any other file that is given twice has events that are too late, or ids that are known. */
static void warn_of_repeat(const history_job *job) {
    const char *before = history_fact(job->old_facts, "newest");
    if (!flag_value(&job->plan.flags, FLAG_ID) &&
        job->files.events.surveyed > count_in_run(job, "late") && before &&
        strcmp(before, history_fact(job->new_facts, "newest")) == 0)
        print_message("warning",
                      "no row is past the time that the state had already reached; if this file "
                      "was run before, its events now count twice, so build the state again");
}

static void describe_left_out(int64_t count, const char *adjective, byte_buffer *text) {
    if (count > 0)
        ce_buffer_print(text, "Left out %" PRId64 " %s row%s.\n", count, adjective,
                        count == 1 ? "" : "s");
}

static catenc_status summarise(history_job *job, catenc_error *error) {
    const history_files *files = &job->files;
    catenc_table *table;
    TRY(catenc_history_report(files->history, CATENC_COUNTERS, &table, error));
    byte_buffer text = {0};
    const event_rows *const inputs[] = {&files->events, &files->labels.rows, &files->questions};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (inputs[i]->given)
            describe_input(&inputs[i]->source, &text);
    describe_left_out(count_in_run(job, "late"), "late", &text);
    describe_left_out(count_in_run(job, "repeated"), "repeated", &text);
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
    if (files->written)
        report_append_aligned(table, "rows", &text);
    print_summary(&text);
    catenc_table_free(table);
    return CATENC_OK;
}

static catenc_status warn(const history_job *job, catenc_error *error) {
    catenc_table *table;
    warn_of_repeat(job);
    TRY(catenc_history_report(job->files.history, CATENC_WARNINGS, &table, error));
    print_warnings(table);
    catenc_table_free(table);
    return CATENC_OK;
}

static catenc_status replay(history_job *job, const arguments *given, catenc_error *error) {
    history_files *files = &job->files;
    const char *events = given->operands.count > 0 ? given->operands.items[0] : NULL;
    TRY(check_paths(given, events, error));
    TRY(start_history(job, given, events, error));
    TRY(history_files_open(files, events, job->old_facts, error));
    if (files->written) {
        TRY(output_open(&job->output, table_output(given), error));
        TRY(encoded_table_check(&files->written->source, &job->output, error));
    }
    const catenc_status status = history_files_run(files, job->old_facts, &job->output, error);
    if (is_closed_pipe(status, error) && job->state.name)
        print_message("warning", "the output was closed early, so the state is left as it was");
    if (status == CATENC_TOO_LATE && job->saved && strstr(error->message, ": the event at "))
        ce_advise(error, ". Other options need a new state; has this one had the file already?");
    TRY(status);
    TRY(job->state.name
            ? write_state(job, error)
            : output_sync_in_place(&job->output, &files->written->source.at_open, error));
    /* The state goes last: until it has, running again counts nothing twice. */
    TRY(output_commit((output_file *[]){&job->output, &job->state}, 2, error));
    TRY(catenc_history_report(files->history, CATENC_FACTS, &job->new_facts, error));
    if (!given->quiet)
        TRY(summarise(job, error));
    return given->warns ? warn(job, error) : CATENC_OK;
}

static catenc_status run_history(const arguments *given, catenc_error *error) {
    history_job job = {0};
    catenc_status status = replay(&job, given, error);
    output_close(&job.output);
    output_close(&job.state);
    lock_release(&job.lock);
    history_files_free(&job.files);
    catenc_table_free(job.old_facts);
    catenc_table_free(job.new_facts);
    catenc_history_free(job.asked);
    catenc_history_free(job.saved);
    history_plan_free(&job.plan);
    return status;
}
