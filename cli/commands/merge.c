/* catenc merge: adds up the tallies of parts, and saves their model or their tally. */
#include <stdlib.h>

#include "base/memory.h"
#include "files/lock.h"
#include "files/saved_file.h"
#include "program/flags.h"
#include "terminal/messages.h"
#include "terminal/reports.h"

static catenc_status run_merge(const arguments *given, catenc_error *error);

const command merge_command = {
    .name = "merge",
    .purpose = "make one model from the tallies of several parts",
    .usage = "PART... -o MODEL",
    .description = "Adds up tallies from fit --partial, and saves the model that one fit of all "
                   "their rows would\n"
                   "give. With --partial the result is a tally, which can be merged again.\n",
    .examples = "  catenc fit monday.csv -f 'count(shop)' --partial -o monday.tally\n"
                "  catenc merge monday.tally tuesday.tally -o shop.catenc\n"
                "  catenc merge so-far.tally today.tally --partial -o so-far.tally\n",
    .least_operands = 1,
    .most_operands = ANY_NUMBER,
    .flags = (const flag[]){FLAG_MODEL_OUTPUT, FLAG_PARTIAL, COMMON_FLAGS},
    .run = run_merge,
};

typedef struct {
    catenc_tally *total;
    catenc_model *model;
    output_file output;
    file_lock lock; /* on an output that is also a part */
} merge_job;

typedef struct {
    dev_t device;
    ino_t node;
    size_t position;
} part_identity;

static int compare_identities(const void *first, const void *second) {
    const part_identity *a = first;
    const part_identity *b = second;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->node != b->node)
        return a->node < b->node ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

static catenc_status refuse_repeats(const string_list *parts, catenc_error *error) {
    part_identity *found;
    size_t count = 0;
    ALLOCATE(found, parts->count, error);
    for (size_t i = 0; i < parts->count; i++) {
        struct stat part;
        if (stat_input(parts->items[i], &part))
            found[count++] = (part_identity){part.st_dev, part.st_ino, i};
    }
    qsort(found, count, sizeof *found, compare_identities);
    catenc_status status = CATENC_OK;
    for (size_t i = 1; i < count && status == CATENC_OK; i++)
        if (found[i].device == found[i - 1].device && found[i].node == found[i - 1].node)
            status = FAIL(error, CATENC_BAD_USAGE,
                          "%s is given twice, the second time as %s, so its rows would count "
                          "twice; keep one",
                          ce_quote_name(parts->items[found[i - 1].position]).text,
                          ce_quote_name(parts->items[found[i].position]).text);
    ce_release(found);
    return status;
}

static catenc_status open_output(merge_job *job, const arguments *given, catenc_error *error) {
    const string_list *parts = &given->operands;
    const char *output = flag_value(given, FLAG_MODEL_OUTPUT);
    if (!output)
        return FAIL(error, CATENC_BAD_USAGE, "say where to save the result, as in -o shop.catenc");
    TRY(refuse_repeats(parts, error));
    TRY(model_output_open(&job->output, output, error));
    /* A tally may replace one of its parts. It is then a state, which two runs must not share. */
    const bool may_replace = flag_value(given, FLAG_PARTIAL) && job->output.temporary;
    for (size_t i = 0; i < parts->count && !job->lock.path; i++) {
        if (!may_replace)
            TRY(refuse_overwrite(output, parts->items[i], "a part", error));
        else if (is_same_file(output, parts->items[i]))
            TRY(lock_take(&job->lock, output, error));
    }
    return CATENC_OK;
}

static catenc_status add_part(catenc_tally *total, const char *first, const char *path,
                              catenc_error *error) {
    catenc_tally *part;
    catenc_error cause;
    TRY(saved_file_read(path, NULL, &part, NULL, error));
    catenc_status status = catenc_tally_merge(total, part, &cause);
    catenc_tally_free(part);
    if (status == CATENC_OK)
        return CATENC_OK;
    return FAIL(error, status, "%s cannot be merged with %s: %s", ce_quote_name(first).text,
                ce_quote_name(path).text, cause.message);
}

static catenc_status summarise(const merge_job *job, size_t parts, catenc_error *error) {
    byte_buffer text = {0};
    ce_buffer_print(&text, "Merged %zu part%s.\n", parts, parts == 1 ? "" : "s");
    catenc_status status = job->model ? report_append_model(job->model, false, &text, error)
                                      : report_append_tally(job->total, &text, error);
    print_summary(&text);
    return status;
}

static catenc_status merge(merge_job *job, const arguments *given, catenc_error *error) {
    const string_list *parts = &given->operands;
    TRY(open_output(job, given, error));
    TRY(saved_file_read(parts->items[0], NULL, &job->total, NULL, error));
    for (size_t i = 1; i < parts->count; i++)
        TRY(add_part(job->total, parts->items[0], parts->items[i], error));
    if (!flag_value(given, FLAG_PARTIAL))
        TRY(catenc_tally_freeze(job->total, given->threads, &job->model, NULL, error));
    TRY(job->model ? model_write(job->model, &job->output, error)
                   : tally_write(job->total, &job->output, error));
    TRY(output_commit((output_file *[]){&job->output}, 1, error));
    if (!given->quiet)
        TRY(summarise(job, parts->count, error));
    return given->warns && job->model ? print_model_warnings(job->model, error) : CATENC_OK;
}

static catenc_status run_merge(const arguments *given, catenc_error *error) {
    merge_job job = {0};
    catenc_status status = merge(&job, given, error);
    output_close(&job.output);
    lock_release(&job.lock);
    catenc_model_free(job.model);
    catenc_tally_free(job.total);
    return status;
}
