#include "base/save.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/memory.h"

enum { MOST_LINKS = 40 };

size_t ce_folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

typedef struct {
    char path[PATH_MAX + 1];
} folder_name;

static folder_name folder_of(const char *path) {
    folder_name folder;
    snprintf(folder.path, sizeof folder.path, "%.*s.", (int)ce_folder_length(path), path);
    return folder;
}

bool ce_stat_folder(const char *path, struct stat *status) {
    return stat(folder_of(path).path, status) == 0;
}

/* Such a name stands for a file that is open already, and that its opener means to keep. */
static bool names_descriptor(const char *path) {
    struct stat folder;
    struct stat descriptors;
    return ce_stat_folder(path, &folder) && stat("/dev/fd", &descriptors) == 0 &&
           folder.st_dev == descriptors.st_dev;
}

/* By hand, because realpath refuses a link whose target is yet to be made. */
char *ce_follow_links(const char *path) {
    byte_buffer target = {0};
    ce_buffer_append_string(&target, path);
    for (int links = 0; links < MOST_LINKS && !target.failed; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(target.data, link, sizeof link);
        if (length <= 0 || names_descriptor(target.data))
            break;
        target.length = link[0] == '/' ? 0 : ce_folder_length(target.data);
        ce_buffer_append(&target, link, (size_t)length);
    }
    char *result = NULL;
    ce_buffer_finish(&target, &result, NULL);
    return result;
}

catenc_status ce_save_plan(staged_file *file, const char *path, catenc_error *error) {
    *file = (staged_file){.name = path, .descriptor = -1, .target = ce_follow_links(path)};
    if (!file->target)
        return FAIL_MEMORY(error);
    file->is_new = stat(path, &file->old) != 0;
    if (file->is_new ? errno != ENOENT || !*path : faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return FAIL_SYSTEM(error, "write", path);
    if (!file->is_new && (!S_ISREG(file->old.st_mode) || names_descriptor(file->target)))
        return CATENC_OK;
    byte_buffer temporary = {0};
    ce_buffer_append(&temporary, file->target, ce_folder_length(file->target));
    ce_buffer_print(&temporary, ".catenc-%016" PRIx64 ".tmp", ce_random_seed());
    return ce_buffer_finish(&temporary, &file->temporary, error);
}

catenc_status ce_save_open(staged_file *file, catenc_error *error) {
    if (!file->temporary) {
        file->descriptor = open(file->name, O_WRONLY | O_APPEND | O_CLOEXEC);
        return file->descriptor < 0 ? FAIL_SYSTEM(error, "write", file->name) : CATENC_OK;
    }
    file->descriptor =
        open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file->is_new ? 0666 : 0600);
    if (file->descriptor < 0)
        return FAIL_SYSTEM(error, file->is_new ? "create" : "make a new file beside", file->name);
    if (!file->is_new) {
        /* Only root can keep another's ownership. A new group does not get the old one's rights. */
        bool same_group = fchown(file->descriptor, file->old.st_uid, file->old.st_gid) == 0 ||
                          fchown(file->descriptor, (uid_t)-1, file->old.st_gid) == 0;
        fchmod(file->descriptor, file->old.st_mode & (same_group ? 0777 : 0707));
    }
    return CATENC_OK;
}

bool ce_wait_to_retry(int descriptor, bool writing) {
    if (errno != EAGAIN)
        return errno == EINTR;
    struct pollfd request = {.fd = descriptor, .events = writing ? POLLOUT : POLLIN};
    poll(&request, 1, -1);
    return true;
}

bool ce_write_fully(int descriptor, const void *data, size_t length) {
    for (size_t written = 0; written < length;) {
        ssize_t count = write(descriptor, (const char *)data + written, length - written);
        if (count < 0 && !ce_wait_to_retry(descriptor, true))
            return false;
        written += (size_t)MAX(count, 0);
    }
    return true;
}

/* Linux writes a quarter faster into blocks that were allotted in one call. The write reports any
 * lack of room. A file that replaces another goes without: ext4 would no longer take it to the disk
 * before the old one is gone. */
static void reserve_blocks(staged_file *file, size_t length) {
#ifdef __linux__
    enum { WORTH_A_CALL = 64 * 1024 };
    if (file->is_new && length >= WORTH_A_CALL)
        fallocate(file->descriptor, FALLOC_FL_KEEP_SIZE, file->size, (off_t)length);
#endif
    file->size += (off_t)length;
}

catenc_status ce_save_write(staged_file *file, const void *data, size_t length,
                            catenc_error *error) {
    reserve_blocks(file, length);
    if (!ce_write_fully(file->descriptor, data, length))
        return FAIL_SYSTEM(error, "write", file->name);
    return CATENC_OK;
}

/* Pipes, terminals and the folders of some file systems have nothing to sync. */
static bool sync_descriptor(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP;
}

catenc_status ce_save_sync(staged_file *file, catenc_error *error) {
    file->is_synced = sync_descriptor(file->descriptor);
    return file->is_synced ? CATENC_OK : FAIL_SYSTEM(error, "write", file->name);
}

catenc_status ce_save_close(staged_file *file, catenc_error *error) {
    int descriptor = file->descriptor;
    file->descriptor = -1;
    return close(descriptor) == 0 ? CATENC_OK : FAIL_SYSTEM(error, "write", file->name);
}

static catenc_status sync_folder(const staged_file *file, catenc_error *error) {
    int folder = open(folder_of(file->target).path, O_RDONLY | O_CLOEXEC);
    /* A drop box takes files, but cannot be opened. */
    bool done = folder >= 0 ? sync_descriptor(folder) : errno == EACCES;
    catenc_status status = done ? CATENC_OK : FAIL_SYSTEM(error, "sync the folder of", file->name);
    if (folder >= 0)
        close(folder);
    return status;
}

catenc_status ce_save_commit(staged_file *file, catenc_error *error) {
    if (!file->temporary)
        return CATENC_OK;
    if (rename(file->temporary, file->target) != 0)
        return FAIL_SYSTEM(error, "replace", file->name);
    return file->is_synced ? sync_folder(file, error) : CATENC_OK;
}

void ce_save_free(staged_file *file) {
    if (file->name && file->descriptor >= 0)
        close(file->descriptor);
    if (file->temporary) /* after a commit, nothing has this random name */
        unlink(file->temporary);
    ce_release(file->temporary);
    ce_release(file->target);
    *file = (staged_file){0};
}

sigset_t ce_signals_hold(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

void ce_signals_restore(const sigset_t *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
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
    sigset_t before = ce_signals_hold();
    if (!file.temporary)
        ce_signals_restore(&before);
    if (status == CATENC_OK)
        status = save_planned(&file, data, length, error);
    ce_save_free(&file);
    ce_signals_restore(&before);
    return status;
}
