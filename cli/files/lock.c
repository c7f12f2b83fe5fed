#include "files/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "files/output.h"
#include "program/signals.h"
#include "terminal/messages.h"

static catenc_status name_lock(const char *path, char **name, catenc_error *error) {
    char *target = ce_follow_links(path);
    if (!target)
        return FAIL_MEMORY(error);
    const size_t folder = ce_folder_length(target);
    byte_buffer text = {0};
    ce_buffer_print(&text, "%.*s.catenc-%.240s.lock", (int)folder, target, target + folder);
    ce_release(target);
    return ce_buffer_finish(&text, name, error);
}

static catenc_status take(file_lock *lock, const char *path, catenc_error *error) {
    for (;;) {
        lock->descriptor = open(lock->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (lock->descriptor < 0)
            return FAIL_SYSTEM(error, "open the lock", lock->path);
        if (flock(lock->descriptor, LOCK_EX | LOCK_NB) != 0)
            break;
        /* The last holder may have removed it since it was opened. */
        struct stat held;
        struct stat named;
        if (fstat(lock->descriptor, &held) == 0 && stat(lock->path, &named) == 0 &&
            is_same_node(&held, &named))
            return CATENC_OK;
        close(lock->descriptor);
    }
    if (errno != EWOULDBLOCK) {
        print_message("warning", "this file system has no locks, so let no two runs overlap");
        return CATENC_OK;
    }
    close(lock->descriptor);
    return FAIL(error, CATENC_IO_ERROR, "another run is updating %s; run again once it has ended",
                ce_quote_name(path).text);
}

catenc_status lock_take(file_lock *lock, const char *path, catenc_error *error) {
    TRY(name_lock(path, &lock->path, error));
    sigset_t before = ce_signals_hold();
    catenc_status status = take(lock, path, error);
    if (status == CATENC_OK) {
        signals_remove(lock->path);
    } else {
        ce_release(lock->path);
        *lock = (file_lock){0};
    }
    ce_signals_restore(&before);
    return status;
}

void lock_release(file_lock *lock) {
    if (!lock->path)
        return;
    sigset_t before = ce_signals_hold();
    signals_forget(lock->path);
    unlink(lock->path);
    ce_signals_restore(&before);
    close(lock->descriptor);
    ce_release(lock->path);
    *lock = (file_lock){0};
}
