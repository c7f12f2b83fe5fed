#include "base/save.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"

catenc_status ce_save_plan(staged_file *file, const char *path, catenc_error *error) {
    *file = (staged_file){.name = path, .descriptor = -1, .target = ce_follow_links(path)};
    if (!file->target)
        return FAIL_MEMORY(error);
    file->is_new = !ce_path_stat(path, &file->old);
    if (file->is_new ? errno != ENOENT || !*path : !ce_path_is_writable(path))
        return FAIL_SYSTEM(error, "write", path);
    if (!file->is_new && (!S_ISREG(file->old.st_mode) || ce_names_descriptor(file->target)))
        return CATENC_OK;
    byte_buffer temporary = {0};
    ce_buffer_append(&temporary, file->target, ce_folder_length(file->target));
    ce_buffer_print(&temporary, ".catenc-%016" PRIx64 ".tmp", ce_random_seed());
    return ce_buffer_finish(&temporary, &file->temporary, error);
}

catenc_status ce_save_open(staged_file *file, catenc_error *error) {
    if (!file->temporary) {
        file->descriptor = ce_path_open(file->name, O_WRONLY | O_APPEND, 0);
        return file->descriptor < 0 ? FAIL_SYSTEM(error, "write", file->name) : CATENC_OK;
    }
    file->descriptor =
        ce_path_open(file->temporary, O_WRONLY | O_CREAT | O_EXCL, file->is_new ? 0666 : 0600);
    if (file->descriptor < 0)
        return FAIL_SYSTEM(error, file->is_new ? "create" : "make a new file beside", file->name);
    if (!file->is_new)
        ce_file_inherit(file->descriptor, &file->old);
    return CATENC_OK;
}

bool ce_write_fully(int descriptor, const void *data, size_t length) {
    for (size_t written = 0; written < length;) {
        ssize_t count = write(descriptor, (const char *)data + written,
                              MIN(length - written, LONGEST_TRANSFER));
        if (count < 0 && !ce_wait_to_retry(descriptor, true))
            return false;
        written += (size_t)MAX(count, 0);
    }
    return true;
}

catenc_status ce_save_write(staged_file *file, const void *data, size_t length,
                            catenc_error *error) {
    /* A file that replaces another goes without: ext4 would no longer take it to the disk before
     * the old one is gone. */
    if (file->is_new)
        ce_file_reserve(file->descriptor, file->size, length);
    file->size += (int64_t)length;
    if (!ce_write_fully(file->descriptor, data, length))
        return FAIL_SYSTEM(error, "write", file->name);
    return CATENC_OK;
}

catenc_status ce_save_sync(staged_file *file, catenc_error *error) {
    file->is_synced = ce_file_sync(file->descriptor);
    return file->is_synced ? CATENC_OK : FAIL_SYSTEM(error, "write", file->name);
}

catenc_status ce_save_close(staged_file *file, catenc_error *error) {
    int descriptor = file->descriptor;
    file->descriptor = -1;
    return close(descriptor) == 0 ? CATENC_OK : FAIL_SYSTEM(error, "write", file->name);
}

catenc_status ce_save_commit(staged_file *file, catenc_error *error) {
    if (!file->temporary)
        return CATENC_OK;
    assert(file->descriptor < 0);
    if (!ce_path_replace(file->temporary, file->target))
        return FAIL_SYSTEM(error, "replace", file->name);
    if (file->is_synced && !ce_sync_folder_of(file->target))
        return FAIL_SYSTEM(error, "sync the folder of", file->name);
    return CATENC_OK;
}

void ce_save_free(staged_file *file) {
    if (file->name && file->descriptor >= 0)
        close(file->descriptor);
    if (file->temporary) /* after a commit, nothing has this random name */
        ce_path_remove(file->temporary);
    ce_release(file->temporary);
    ce_release(file->target);
    *file = (staged_file){0};
}

static catenc_status save_planned(staged_file *file, const void *data, size_t length,
                                  catenc_error *error) {
    TRY(ce_save_open(file, error));
    TRY(ce_save_write(file, data, length, error));
    TRY(ce_save_sync(file, error));
    TRY(ce_save_close(file, error));
    return ce_save_commit(file, error);
}

catenc_status ce_save_bytes(const void *data, size_t length, const char *path,
                            catenc_error *error) {
    staged_file file;
    catenc_status status = ce_save_plan(&file, path, error);
    /* A library may not set handlers, so signals wait until the temporary file is gone. They do not
     * wait for a pipe, which may never be read. */
    signal_mask before = ce_signals_hold();
    if (!file.temporary)
        ce_signals_restore(&before);
    if (status == CATENC_OK)
        status = save_planned(&file, data, length, error);
    ce_save_free(&file);
    ce_signals_restore(&before);
    return status;
}
