/* The one way in which a file is saved, by the library and the command line alike.
 *
 * A file is written beside its target and then renamed, so the target is always whole: old or new.
 * Symbolic links stay, even one whose target is yet to be made. A replaced file hands on its mode,
 * and its owner and group where the system allows; one that may not be written is not replaced.
 * Pipes, devices and descriptors such as /dev/stdout cannot be replaced, and are written directly.
 * Windows keeps only links to files that exist, and gives a new file the rights of its folder.
 *
 * The steps are plan, open, write, sync, close, commit and free. Free the file even on failure. */
#ifndef CATENC_BASE_SAVE_H
#define CATENC_BASE_SAVE_H

#include "base/platform.h"
#include "catenc/catenc.h"

/* Starts as {0}. */
typedef struct {
    const char *name; /* for messages; NULL until it is planned */
    int descriptor;   /* or -1 */
    char *target;     /* the path, past any symbolic links */
    char *temporary;  /* NULL for what is written directly */
    struct stat old;  /* of the file to be replaced */
    bool is_new;      /* a temporary file that will replace none */
    bool is_synced;
    int64_t size;
} staged_file;

/* Names the temporary file but makes nothing, so that the caller can first prepare for signals. */
catenc_status ce_save_plan(staged_file *file, const char *path, catenc_error *error);
catenc_status ce_save_open(staged_file *file, catenc_error *error);
catenc_status ce_save_write(staged_file *file, const void *data, size_t length,
                            catenc_error *error);
/* Waits until the bytes are on the disk. The commit will then wait for the name too. */
catenc_status ce_save_sync(staged_file *file, catenc_error *error);
/* A step of its own, since some file systems report a full disk only here. */
catenc_status ce_save_close(staged_file *file, catenc_error *error);
catenc_status ce_save_commit(staged_file *file, catenc_error *error);
/* Discards what was not committed. */
void ce_save_free(staged_file *file);

/* All the steps. */
catenc_status ce_save_bytes(const void *data, size_t length, const char *path, catenc_error *error);

/* False, with errno set, on failure. */
bool ce_write_fully(int descriptor, const void *data, size_t length);

#endif
