/* Whole files to and from the file system. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/memory.h"
#include "format/container.h"

/* Closes the descriptor. On failure, errno has the first cause. */
static bool write_and_close(int descriptor, const char *bytes, size_t size, bool syncs) {
    bool written = true;
    while (written && size > 0) {
        ssize_t count = write(descriptor, bytes, size);
        written = count >= 0 || errno == EINTR;
        bytes += MAX(count, 0);
        size -= (size_t)MAX(count, 0);
    }
    written = written && (!syncs || fsync(descriptor) == 0);
    int cause = errno;
    if (close(descriptor) != 0 && written)
        return false;
    errno = cause;
    return written;
}

static bool replace_file(const char *bytes, size_t size, const char *path) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) { /* a pipe or a device cannot be replaced */
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        return descriptor >= 0 && write_and_close(descriptor, bytes, size, false);
    }
    char resolved[PATH_MAX];
    if (exists && realpath(path, resolved)) /* a symbolic link stays, and its file is replaced */
        path = resolved;
    const char *slash = strrchr(path, '/');
    char temporary[PATH_MAX + 32];
    snprintf(temporary, sizeof temporary, "%.*s.catenc-%016" PRIx64,
             slash ? (int)(slash + 1 - path) : 0, path, ce_random_seed());
    int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          exists ? old.st_mode & 0777 : 0666);
    if (descriptor < 0)
        return false;
    if (exists)
        fchmod(descriptor, old.st_mode & 0777);
    if (write_and_close(descriptor, bytes, size, true) && rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

catenc_status ce_file_save(void *bytes, size_t size, const char *path, catenc_error *error) {
    catenc_status status =
        replace_file(bytes, size, path) ? CATENC_OK : FAIL_SYSTEM(error, "write", path);
    ce_release(bytes);
    return status;
}

/* Stops at the first sign that the file is not ours: it may be huge, or endless. */
static catenc_status read_all(int descriptor, const char *path, byte_buffer *contents,
                              catenc_error *error) {
    for (size_t wanted = 4096;; wanted = MAX(contents->length, wanted)) {
        RESERVE(contents->data, contents->length + wanted, error);
        ssize_t count = read(descriptor, contents->data + contents->length, wanted);
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return FAIL_SYSTEM(error, "read", path);
        contents->length += (size_t)count;
        if (count == 0 || !ce_has_magic(contents->data, contents->length))
            return CATENC_OK;
    }
}

catenc_status ce_file_load(const char *path, file_parser parse, void *result, catenc_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return FAIL_SYSTEM(error, "open", path);
    byte_buffer contents = {0};
    catenc_status status = read_all(descriptor, path, &contents, error);
    close(descriptor);
    if (status == CATENC_OK)
        status = parse(contents.data, contents.length, result, error);
    ce_release(contents.data);
    if (status == CATENC_BAD_FILE && error) {
        catenc_error cause = *error;
        ce_describe(error, -1, "%s: %s", ce_quote_name(path).text, cause.message);
    }
    return status;
}
