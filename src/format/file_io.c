#include "format/file_io.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/save.h"
#include "format/container.h"

catenc_status ce_file_save(void *bytes, size_t size, const char *path, catenc_error *error) {
    catenc_status status = ce_save_bytes(bytes, size, path, error);
    ce_release(bytes);
    return status;
}

/* Stops at the first sign that the file is not ours: it may be huge, or endless. */
static catenc_status read_all(int descriptor, const char *path, byte_buffer *contents,
                              catenc_error *error) {
    for (size_t wanted = 4096;; wanted = MIN(MAX(contents->length, wanted), LONGEST_TRANSFER)) {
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
    int descriptor = ce_path_open(path, O_RDONLY, 0);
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
