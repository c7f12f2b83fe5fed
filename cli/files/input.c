#include "files/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/save.h"

static const char *spool_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static catenc_status fail_spool(catenc_error *error) {
    return FAIL(error, CATENC_IO_ERROR,
                "cannot keep a copy of the piped input in %s: %s; set TMPDIR to another folder",
                ce_quote_name(spool_folder()).text, strerror(errno));
}

int open_scratch_file(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/catenc-XXXXXX", spool_folder());
    sigset_t before = ce_signals_hold();
    int descriptor = mkstemp(path);
    if (descriptor >= 0)
        unlink(path);
    ce_signals_restore(&before);
    return descriptor;
}

static catenc_status read_fully(input_file *file, char *data, size_t room, size_t *length,
                                catenc_error *error) {
    *length = 0;
    while (*length < room) {
        ssize_t count = read(file->descriptor, data + *length, room - *length);
        if (count == 0)
            break;
        if (count < 0 && !ce_wait_to_retry(file->descriptor, false))
            return FAIL_SYSTEM(error, "read", file->name);
        *length += (size_t)MAX(count, 0);
    }
    if (file->spool >= 0 && !ce_write_fully(file->spool, data, *length))
        return fail_spool(error);
    return CATENC_OK;
}

static catenc_status peek(input_file *file, catenc_error *error) {
    file->position = 0;
    return read_fully(file, file->peeked, sizeof file->peeked, &file->peeked_length, error);
}

catenc_status input_file_open(input_file *file, const char *path, bool twice, catenc_error *error) {
    bool is_standard = strcmp(path, "-") == 0;
    *file = (input_file){.name = is_standard ? "standard input" : path, .spool = -1};
    file->descriptor = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY);
    if (file->descriptor < 0 || fstat(file->descriptor, &file->at_open) != 0)
        return FAIL_SYSTEM(error, "open", file->name);
    if (S_ISREG(file->at_open.st_mode)) {
        file->origin = lseek(file->descriptor, 0, SEEK_CUR);
        file->size = file->at_open.st_size - file->origin;
    } else if (twice) {
        file->spool = open_scratch_file();
        if (file->spool < 0)
            return fail_spool(error);
    }
    return peek(file, error);
}

void input_file_close(input_file *file) {
    if (file->name && file->descriptor >= 0)
        close(file->descriptor);
    if (file->name && file->spool >= 0)
        close(file->spool);
    *file = (input_file){0};
}

catenc_status input_file_read(input_file *file, char *data, size_t room, size_t *length,
                              catenc_error *error) {
    size_t early = 0;
    if (file->position < (int64_t)file->peeked_length) {
        early = MIN(room, file->peeked_length - (size_t)file->position);
        memcpy(data, file->peeked + file->position, early);
    }
    *length = 0;
    /* A terminal reports its end only once, and a short peek has met it. */
    if (file->peeked_length == sizeof file->peeked)
        TRY(read_fully(file, data + early, room - early, length, error));
    *length += early;
    file->position += (int64_t)*length;
    return CATENC_OK;
}

catenc_status input_file_rewind(input_file *file, catenc_error *error) {
    if (file->spool >= 0) {
        close(file->descriptor);
        file->descriptor = file->spool;
        file->spool = -1;
        file->size = file->position;
    }
    if (lseek(file->descriptor, file->origin, SEEK_SET) < 0)
        return FAIL_SYSTEM(error, "go back in", file->name);
    return peek(file, error);
}

bool input_file_changed(const input_file *file) {
    const struct stat *before = &file->at_open;
    struct stat now;
    return S_ISREG(before->st_mode) && fstat(file->descriptor, &now) == 0 &&
           (now.st_size != before->st_size || now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

catenc_status input_file_read_rest(input_file *file, byte_buffer *contents, catenc_error *error) {
    enum { STEP = 64 * 1024 };
    for (size_t length = STEP; length == STEP; contents->length -= STEP - length) {
        char *room = ce_buffer_extend(contents, STEP);
        TRY(room ? input_file_read(file, room, STEP, &length, error) : FAIL_MEMORY(error));
    }
    return CATENC_OK;
}
