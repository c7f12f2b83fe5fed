/* catenc fit: one pass to count the rows, and for --encoded another to write them out of fold. A
 * first pass goes before these where features or the edges of bins are to be chosen. */
#include <string.h>

#include "base/memory.h"
#include "files/saved_file.h"
#include "fit/first_pass.h"
#include "fit/id_spool.h"
#include "fit/training_rows.h"
#include "program/plan_text.h"
#include "table/encoded_table.h"
#include "terminal/messages.h"
#include "terminal/reports.h"

static catenc_status run_fit(const arguments *given, catenc_error *error);

const command fit_command = {
    .name = "fit",
    .purpose = "learn features from a training table, and save the model",
    .usage = "TRAIN.csv -f FEATURE... -o MODEL [--encoded OUT.csv]",
    .description =
        "Learns features from a table and saves the model. Train on the rows of --encoded: their\n"
        "target features come from the other folds, so no row sees its own label.\n\n"
        "A feature is KIND(KEY[*KEY...][, OPTION=VALUE...]). A KIND is count, frequency, label,\n"
        "target, woe, text, affinity, onehot, hash, or a statistic of the column of=: sum, mean,\n"
        "std, min, max, median or quantile. A KEY is a column, or such as hour(ts), bin(x, 10),\n"
        "prefix(zip, 3) or words(title). A file named - is standard input or "
        "output.\n" PARQUET_HELP,
    .examples = "  catenc fit train.csv -f 'count(shop)' 'frequency(city)' -o shop.catenc\n"
                "  catenc fit train.csv -f 'target(shop*city, m=10)' --target returned \\\n"
                "      -o shop.catenc --encoded train-encoded.csv\n"
                "  catenc fit train.csv -f 'median(shop, of=amount)' -o shop.catenc\n"
                "  catenc fit train.csv --auto --target returned -o shop.catenc --encoded out.csv\n"
                "  catenc fit train.csv.gz --features features.txt --missing NA -o shop.catenc\n",
    .least_operands = 1,
    .most_operands = 1,
    .table_operand = 1,
    .flags =
        (const flag[]){FLAG_FEATURE,      FLAG_FEATURES, FLAG_AUTO,           FLAG_COLUMNS,
                       FLAG_MODEL_OUTPUT, FLAG_ENCODED,  FLAG_PARTIAL,        FLAG_TARGET,
                       FLAG_TARGET_TYPE,  FLAG_POSITIVE, FLAG_WEIGHT,         FLAG_SKIP_UNLABELLED,
                       FLAG_FOLDS,        FLAG_SEED,     FLAG_GROUP,          FLAG_ROW_ID,
                       FLAG_FOLD_COLUMN,  FLAG_KEYS,     ENCODED_TABLE_FLAGS, CSV_INPUT_FLAGS,
                       COMMON_FLAGS},
    .run = run_fit,
};

typedef struct {
    const arguments *given;
    const char *encoded_path; /* or NULL */
    auto_choice chosen;
    catenc_tally *tally;
    byte_buffer input_names; /* outlive the tally */
    catenc_table *uses;
    column_request request;
    training_rows rows;
    table_source source;
    id_spool *spool; /* or NULL */
    catenc_model *model;
    catenc_training *training;
    catenc_encoder *encoders[MAX_THREADS];
    output_file model_output;
    output_file encoded_output;
} fit_job;

static catenc_status check_flags(const arguments *given, catenc_error *error) {
    const char *model = flag_value(given, FLAG_MODEL_OUTPUT);
    const char *encoded = flag_value(given, FLAG_ENCODED);
    if (!model)
        return FAIL(error, CATENC_BAD_USAGE, "say where to save the model, as in -o shop.catenc");
    if (!encoded && (flag_value(given, FLAG_KEEP) || flag_value(given, FLAG_FEATURES_ONLY)))
        return FAIL(error, CATENC_BAD_USAGE,
                    "--keep and --features-only shape the encoded rows; add --encoded OUT.csv");
    if (encoded && strcmp(encoded, "-") == 0 && strcmp(model, "-") == 0)
        return FAIL(error, CATENC_BAD_USAGE, "only one of -o and --encoded can be standard output");
    if (flag_value(given, FLAG_SKIP_UNLABELLED) && !flag_value(given, FLAG_TARGET))
        return FAIL(error, CATENC_BAD_USAGE,
                    "--skip-unlabelled needs the target's column; add --target");
    if (flag_value(given, FLAG_COLUMNS) && !flag_value(given, FLAG_AUTO))
        return FAIL(error, CATENC_BAD_USAGE, "--columns is for --auto; a feature names its own");
    TRY(flags_exclude(given, (const flag[]){FLAG_AUTO, FLAG_FEATURE, FLAG_END}, error));
    TRY(flags_exclude(given, (const flag[]){FLAG_AUTO, FLAG_FEATURES, FLAG_END}, error));
    if (flag_value(given, FLAG_PARTIAL) && (encoded || flag_value(given, FLAG_AUTO)))
        return FAIL(
            error, CATENC_BAD_USAGE,
            "--partial counts one part, but --encoded and --auto need the whole table; drop one");
    TRY(refuse_overwrite(model, given->operands.items[0], "the input", error));
    TRY(refuse_overwrite(encoded, strcmp(model, "-") == 0 ? "/dev/stdout" : model, "the model",
                         error));
    for (size_t i = 0; i < given->given[FLAG_FEATURES].count; i++) {
        const char *list = given->given[FLAG_FEATURES].items[i];
        TRY(refuse_overwrite(model, list, "a list of features", error));
        TRY(refuse_overwrite(encoded, list, "a list of features", error));
    }
    return flags_exclude(given, (const flag[]){FLAG_GROUP, FLAG_ROW_ID, FLAG_FOLD_COLUMN, FLAG_END},
                         error);
}

static catenc_status create_tally(fit_job *job, catenc_error *error) {
    byte_buffer features = {0};
    byte_buffer options = {0};
    catenc_status status = plan_options(job->given, &options, error);
    if (status == CATENC_OK && flag_value(job->given, FLAG_AUTO))
        status =
            auto_choose(&job->chosen, job->given, options.data, &job->source, &features, error);
    else if (status == CATENC_OK)
        status = plan_features(job->given, &features, error);
    if (status == CATENC_OK)
        status = append_missing_option(job->given, &options, error);
    if (status == CATENC_OK && !job->chosen.choices && !flag_value(job->given, FLAG_PARTIAL))
        status = auto_choose_edges(&job->chosen, job->given, options.data, &job->source, &features,
                                   error);
    if (status == CATENC_OK)
        status = plan_name_target(job->given, features.data, &options, error);
    if (status == CATENC_OK)
        status = catenc_tally_create(features.data, options.data, &job->tally, error);
    ce_release(features.data);
    ce_release(options.data);
    if (status == CATENC_OK && catenc_tally_needs_target(job->tally) &&
        !flag_value(job->given, FLAG_TARGET))
        return FAIL(error, CATENC_BAD_USAGE,
                    "these features need a target; name its column with --target");
    return status;
}

static catenc_status request_columns(fit_job *job, catenc_error *error) {
    size_t count = catenc_tally_input_count(job->tally);
    for (size_t i = 0; i < count; i++) {
        const char *name = catenc_tally_input_name(job->tally, i);
        ce_buffer_append(&job->input_names, name, strlen(name) + 1);
    }
    if (job->input_names.failed)
        return FAIL_MEMORY(error);
    for (const char *name = job->input_names.data; count-- > 0; name += strlen(name) + 1)
        TRY(string_list_add(&job->request.names, name, error));
    TRY(training_rows_request(&job->rows, job->given, &job->request.names, error));
    return column_request_finish(&job->request, job->given, error);
}

static catenc_status open_files(fit_job *job, catenc_error *error) {
    const arguments *given = job->given;
    if (job->chosen.choices)
        TRY(source_request(&job->source, &job->request.names, error));
    else
        TRY(source_open(&job->source, given->operands.items[0], given, &job->request.names,
                        job->encoded_path != NULL, error));
    training_rows_begin(&job->rows, given, &job->source);
    TRY(catenc_tally_report(job->tally, CATENC_INPUTS, &job->uses, error));
    TRY(input_columns_plan(&job->rows.inputs, job->uses, job->rows.input_count, given, &job->source,
                           error));
    TRY(model_output_open(&job->model_output, flag_value(given, FLAG_MODEL_OUTPUT), error));
    if (!job->encoded_path)
        return CATENC_OK;
    TRY(output_open(&job->encoded_output, job->encoded_path, error));
    return encoded_table_check(&job->source, &job->encoded_output, error);
}

static catenc_status count_block(void *context, const row_block *block, catenc_error *error) {
    fit_job *job = context;
    catenc_batch *batch = NULL;
    catenc_status status = training_rows_batch(&job->rows, block, true, &batch, error);
    if (status == CATENC_OK && job->spool)
        catenc_batch_remember(batch);
    if (status == CATENC_OK)
        status = training_rows_advise(
            catenc_tally_add(job->tally, batch, job->given->threads, error), error);
    if (status == CATENC_OK && job->spool)
        id_spool_take(job->spool, block, batch);
    catenc_batch_free(batch);
    return status;
}

static catenc_status learn(fit_job *job, catenc_error *error) {
    pipeline plan = {.stages = {{count_block, job, true}},
                     .needs.columns = job->request.read_count,
                     .activity = "Counting"};
    /* A small table is quicker to look up again. */
    if (job->encoded_path && !source_is_small(&job->source)) {
        TRY(id_spool_create(job->tally, &job->spool, error));
        plan.stages[1] = (pipeline_stage){id_spool_pack, job->spool, false};
        plan.stages[2] = (pipeline_stage){id_spool_write, job->spool, true};
    }
    return pipeline_run(&plan, &job->source, error);
}

static catenc_status freeze(fit_job *job, catenc_error *error) {
    catenc_status status = catenc_tally_freeze(job->tally, job->given->threads, &job->model,
                                               job->encoded_path ? &job->training : NULL, error);
    catenc_tally_free(job->tally);
    job->tally = NULL;
    return source_blame(&job->source, 0, status, error);
}

static catenc_status encode_block(void *context, const row_block *block,
                                  const catenc_matrix *matrix, catenc_error *error) {
    fit_job *job = context;
    catenc_encoder **encoder = &job->encoders[block->worker];
    if (!*encoder)
        TRY(catenc_encoder_create(job->model, encoder, error));
    catenc_batch *batch = NULL;
    catenc_status status = training_rows_batch(&job->rows, block, false, &batch, error);
    if (status == CATENC_OK && job->spool)
        status = id_spool_recall(job->spool, block, batch, error);
    if (status == CATENC_OK)
        status =
            catenc_encoder_transform_training(*encoder, job->training, batch, 1, matrix, error);
    catenc_batch_free(batch);
    return status;
}

static catenc_status write_encoded(fit_job *job, catenc_error *error) {
    int64_t rows = job->source.met.rows;
    const source_counts counted = job->source.met;
    TRY(source_check_unchanged(&job->source, rows, source_rewind(&job->source, error), error));
    catenc_table *outputs;
    TRY(catenc_model_report(job->model, CATENC_OUTPUTS, &outputs, error));
    encoded_table table = {&job->request, outputs, encode_block, job, false};
    catenc_status status =
        encoded_table_write(&table, job->given, &job->source, &job->encoded_output, error);
    catenc_table_free(outputs);
    if (!is_closed_pipe(status, error))
        return source_check_unchanged(&job->source, rows, status, error);
    /* The reader of the rows has seen enough, but the model and its summary are of them all. */
    job->source.met = counted;
    return CATENC_OK;
}

/* The two outputs are written side by side, which hides the wait for the model to reach the disk.
 */
static catenc_status write_output(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker;
    fit_job *job = context;
    return task == 1 ? write_encoded(job, error)
                     : model_write(job->model, &job->model_output, error);
}

static catenc_status summarise(const fit_job *job, catenc_error *error) {
    byte_buffer text = {0};
    describe_input(&job->source, &text);
    training_rows_describe(&job->rows, &text);
    if (job->chosen.reasons)
        auto_describe(&job->chosen, &text);
    catenc_status status = job->model ? report_append_model(job->model, false, &text, error)
                                      : report_append_tally(job->tally, &text, error);
    print_summary(&text);
    return status;
}

static catenc_status save_part(fit_job *job, catenc_error *error) {
    TRY(tally_write(job->tally, &job->model_output, error));
    TRY(output_commit((output_file *[]){&job->model_output}, 1, error));
    return job->given->quiet ? CATENC_OK : summarise(job, error);
}

static catenc_status fit(fit_job *job, catenc_error *error) {
    TRY(check_flags(job->given, error));
    TRY(create_tally(job, error));
    if (job->encoded_path)
        TRY(encoded_table_check_width(MAX(catenc_tally_least_output_count(job->tally), 1), error));
    TRY(request_columns(job, error));
    TRY(open_files(job, error));
    TRY(learn(job, error));
    if (flag_value(job->given, FLAG_PARTIAL))
        return save_part(job, error);
    TRY(freeze(job, error));
    if (job->encoded_path)
        TRY(encoded_table_check_width(catenc_model_output_count(job->model), error));
    TRY(ce_parallel_for(job->given->threads, job->encoded_path ? 2 : 1, write_output, job, error));
    TRY(output_sync_in_place(&job->encoded_output, &job->source.at_open, error));
    /* The model goes first, or the sync of its folder would wait behind all the table's bytes. */
    TRY(output_commit((output_file *[]){&job->model_output, &job->encoded_output}, 2, error));
    if (!job->given->quiet)
        TRY(summarise(job, error));
    return job->given->warns ? print_model_warnings(job->model, error) : CATENC_OK;
}

static catenc_status run_fit(const arguments *given, catenc_error *error) {
    fit_job job = {.given = given, .encoded_path = flag_value(given, FLAG_ENCODED)};
    catenc_status status = fit(&job, error);
    output_close(&job.encoded_output);
    output_close(&job.model_output);
    for (int i = 0; i < MAX_THREADS; i++)
        catenc_encoder_free(job.encoders[i]);
    catenc_training_free(job.training);
    catenc_model_free(job.model);
    id_spool_free(job.spool);
    source_close(&job.source);
    auto_choice_free(&job.chosen);
    training_rows_free(&job.rows);
    column_request_free(&job.request);
    catenc_table_free(job.uses);
    ce_release(job.input_names.data);
    catenc_tally_free(job.tally);
    return status;
}
