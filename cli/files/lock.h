/* Lets one run at a time read a file and then replace it.
 *
 * The file may not exist yet, and saving gives its name to another, so the lock is an empty file
 * beside it. Only the holder removes that. One that kill -9 leaves behind locks nothing. */
#ifndef CATENC_CLI_FILES_LOCK_H
#define CATENC_CLI_FILES_LOCK_H

#include "catenc/catenc.h"

/* Starts as {0}. */
typedef struct {
    char *path; /* NULL unless it is held */
    int descriptor;
} file_lock;

/* Fails at once if another run holds it. No other thread may be running, here or at the release. */
catenc_status lock_take(file_lock *lock, const char *path, catenc_error *error);
void lock_release(file_lock *lock);

#endif
