#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/memory.h"

enum { MOST_OUTPUTS = 4, MOST_LINKS = 40 };

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXCPU};

/* The temporary files that a signal must remove. */
static _Atomic(const char *) unfinished[MOST_OUTPUTS];

static void remove_unfinished(int number) {
    for (size_t i = 0; i < MOST_OUTPUTS; i++) {
        const char *path = unfinished[i];
        if (path)
            unlink(path);
    }
    signal(number, SIG_DFL);
    raise(number);
}

void output_handle_signals(void) {
    /* These two become errors from write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        struct sigaction action;
        sigaction(fatal_signals[i], NULL, &action);
        if (action.sa_handler == SIG_IGN) /* as under nohup */
            continue;
        action = (struct sigaction){.sa_handler = remove_unfinished};
        sigfillset(&action.sa_mask);
        sigaction(fatal_signals[i], &action, NULL);
    }
}

static void replace_unfinished(const char *old, const char *new) {
    for (size_t i = 0; i < MOST_OUTPUTS; i++) {
        if (unfinished[i] == old) {
            unfinished[i] = new;
            return;
        }
    }
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) + 1 : 0;
}

/* Follows links by hand, because realpath refuses one whose target is yet to be made. */
static char *follow_links(const char *path) {
    byte_buffer target = {0};
    ce_buffer_append_string(&target, path);
    for (int links = 0; links < MOST_LINKS && !target.failed; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(target.data, link, sizeof link);
        if (length <= 0)
            break;
        target.length = link[0] == '/' ? 0 : folder_length(target.data);
        ce_buffer_append(&target, link, (size_t)length);
    }
    char *result = NULL;
    ce_buffer_finish(&target, &result, NULL);
    return result;
}

static bool is_same_node(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool stat_folder(const char *path, struct stat *status) {
    size_t length = folder_length(path);
    char *folder = ce_duplicate_text(path, length);
    bool found = folder && stat(length > 0 ? folder : ".", status) == 0;
    ce_release(folder);
    return found;
}

bool is_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    if (strcmp(a, "-") == 0 || strcmp(b, "-") == 0)
        return false;
    if (stat(a, &first) == 0)
        return S_ISREG(first.st_mode) && stat(b, &second) == 0 && is_same_node(&first, &second);
    char *one = follow_links(a);
    char *two = follow_links(b);
    bool same = one && two && strcmp(one + folder_length(one), two + folder_length(two)) == 0 &&
                stat_folder(one, &first) && stat_folder(two, &second) &&
                is_same_node(&first, &second);
    ce_release(one);
    ce_release(two);
    return same;
}

/* `old` is the file to be replaced, or NULL. */
static catenc_status open_temporary(output_file *output, const struct stat *old,
                                    catenc_error *error) {
    output->target = follow_links(output->name);
    if (!output->target)
        return FAIL_MEMORY(error);
    if (old && access(output->target, W_OK) != 0)
        return FAIL_SYSTEM(error, "write", output->name);
    byte_buffer path = {0};
    ce_buffer_append(&path, output->target, folder_length(output->target));
    ce_buffer_print(&path, ".catenc-%016" PRIx64 ".tmp", ce_random_seed());
    TRY(ce_buffer_finish(&path, &output->temporary, error));
    replace_unfinished(NULL, output->temporary);
    output->descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL, old ? 0600 : 0666);
    if (output->descriptor < 0)
        return FAIL_SYSTEM(error, old ? "make a new file beside" : "create", output->name);
    output->is_new = !old;
    if (old) {
        /* Only root can keep another's ownership. A new group does not get the old one's rights. */
        bool same_group = fchown(output->descriptor, old->st_uid, old->st_gid) == 0 ||
                          fchown(output->descriptor, (uid_t)-1, old->st_gid) == 0;
        fchmod(output->descriptor, old->st_mode & (same_group ? 0777 : 0707));
    }
    return CATENC_OK;
}

static bool names_descriptor(const char *path) {
    return strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/", 6) == 0;
}

catenc_status output_open(output_file *output, const char *path, catenc_error *error) {
    bool is_standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
    *output = (output_file){.name = is_standard ? "standard output" : path, .descriptor = -1};
    struct stat old;
    if (is_standard) {
        output->descriptor = dup(STDOUT_FILENO);
    } else if (stat(path, &old) != 0) {
        if (errno == ENOENT && *path)
            return open_temporary(output, NULL, error);
    } else if (S_ISREG(old.st_mode) && !names_descriptor(path)) {
        return open_temporary(output, &old, error);
    } else {
        output->descriptor = open(path, O_WRONLY | O_APPEND);
    }
    return output->descriptor < 0 ? FAIL_SYSTEM(error, "write", output->name) : CATENC_OK;
}

bool wait_to_retry(int descriptor, bool writing) {
    if (errno != EAGAIN)
        return errno == EINTR;
    struct pollfd request = {.fd = descriptor, .events = writing ? POLLOUT : POLLIN};
    poll(&request, 1, -1);
    return true;
}

bool write_fully(int descriptor, const void *data, size_t length) {
    for (size_t written = 0; written < length;) {
        ssize_t count = write(descriptor, (const char *)data + written, length - written);
        if (count < 0 && !wait_to_retry(descriptor, true))
            return false;
        written += (size_t)MAX(count, 0);
    }
    return true;
}

/* Linux writes a quarter faster into blocks that were allotted in one call. The write reports any
 * lack of room. A file that replaces another goes without: ext4 would no longer take it to the disk
 * before the old one is gone. */
static void reserve_blocks(output_file *output, size_t length) {
#ifdef __linux__
    enum { WORTH_A_CALL = 64 * 1024 };
    if (output->is_new && length >= WORTH_A_CALL)
        fallocate(output->descriptor, FALLOC_FL_KEEP_SIZE, output->size, (off_t)length);
#endif
    output->size += (off_t)length;
}

catenc_status output_write(output_file *output, const void *data, size_t length,
                           catenc_error *error) {
    reserve_blocks(output, length);
    if (!write_fully(output->descriptor, data, length))
        return FAIL_SYSTEM(error, "write", output->name);
    return CATENC_OK;
}

catenc_status output_sync(output_file *output, catenc_error *error) {
    if (output->temporary && fsync(output->descriptor) != 0 && errno != EINVAL)
        return FAIL_SYSTEM(error, "write", output->name);
    return CATENC_OK;
}

static void forget_temporary(output_file *output) {
    replace_unfinished(output->temporary, NULL);
    ce_release(output->temporary);
    output->temporary = NULL;
}

static catenc_status rename_all(output_file *const *outputs, size_t count, catenc_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!outputs[i]->temporary)
            continue;
        if (rename(outputs[i]->temporary, outputs[i]->target) != 0)
            return FAIL_SYSTEM(error, "replace", outputs[i]->name);
        forget_temporary(outputs[i]);
    }
    return CATENC_OK;
}

catenc_status output_commit(output_file *const *outputs, size_t count, catenc_error *error) {
    /* Some file systems report a full disk only on close, so all are closed before any is moved. */
    for (size_t i = 0; i < count; i++) {
        if (!outputs[i]->name)
            continue;
        int descriptor = outputs[i]->descriptor;
        outputs[i]->descriptor = -1;
        if (close(descriptor) != 0)
            return FAIL_SYSTEM(error, "write", outputs[i]->name);
    }
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    catenc_status status = rename_all(outputs, count, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

void output_close(output_file *output) {
    if (output->name && output->descriptor >= 0)
        close(output->descriptor);
    if (output->temporary) {
        unlink(output->temporary);
        forget_temporary(output);
    }
    ce_release(output->target);
    *output = (output_file){0};
}

bool is_closed_pipe(catenc_status status, const catenc_error *error) {
    return status == CATENC_IO_ERROR && error->system_error == EPIPE;
}
