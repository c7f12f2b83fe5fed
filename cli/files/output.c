#include "files/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "program/signals.h"

static bool stat_named(const char *path, int standard, struct stat *status) {
    return (strcmp(path, "-") == 0 ? fstat(standard, status) : stat(path, status)) == 0;
}

bool stat_input(const char *path, struct stat *status) {
    return stat_named(path, STDIN_FILENO, status);
}

bool is_same_file(const char *output, const char *other) {
    struct stat first;
    struct stat second;
    if (stat_named(output, STDOUT_FILENO, &first))
        return (S_ISREG(first.st_mode) || S_ISFIFO(first.st_mode)) && stat_input(other, &second) &&
               is_same_node(&first, &second);
    if (stat_input(other, &second))
        return false;
    char *one = ce_follow_links(output);
    char *two = ce_follow_links(other);
    bool same = one && two &&
                strcmp(one + ce_folder_length(one), two + ce_folder_length(two)) == 0 &&
                ce_stat_folder(one, &first) && ce_stat_folder(two, &second) &&
                is_same_node(&first, &second);
    ce_release(one);
    ce_release(two);
    return same;
}

catenc_status output_open(output_file *output, const char *path, catenc_error *error) {
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        *output = (output_file){.name = "standard output", .descriptor = dup(STDOUT_FILENO)};
        return output->descriptor < 0 ? FAIL_SYSTEM(error, "write", output->name) : CATENC_OK;
    }
    TRY(ce_save_plan(output, path, error));
    signals_remove(output->temporary);
    return ce_save_open(output, error);
}

catenc_status output_write(output_file *output, const void *data, size_t length,
                           catenc_error *error) {
    catenc_status status = ce_save_write(output, data, length, error);
    struct stat own;
    struct stat standard;
    if (is_closed_pipe(status, error) &&
        !(fstat(output->descriptor, &own) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
          is_same_node(&own, &standard)))
        error->system_error = 0;
    return status;
}

bool is_closed_pipe(catenc_status status, const catenc_error *error) {
    return status == CATENC_IO_ERROR && error->system_error == EPIPE;
}

catenc_status output_sync_in_place(output_file *output, const struct stat *input,
                                   catenc_error *error) {
    bool is_in_place = output->temporary && !output->is_new && is_same_node(&output->old, input);
    return is_in_place ? ce_save_sync(output, error) : CATENC_OK;
}

catenc_status output_commit(output_file *const *outputs, size_t count, catenc_error *error) {
    for (size_t i = 0; i < count; i++)
        if (outputs[i]->name)
            TRY(ce_save_close(outputs[i], error));
    sigset_t before = ce_signals_hold();
    catenc_status status = CATENC_OK;
    for (size_t i = 0; i < count && status == CATENC_OK; i++)
        status = ce_save_commit(outputs[i], error);
    ce_signals_restore(&before);
    return status;
}

void output_close(output_file *output) {
    sigset_t before = ce_signals_hold();
    signals_forget(output->temporary);
    ce_save_free(output);
    ce_signals_restore(&before);
}
