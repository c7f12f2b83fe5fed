/* All that differs between Linux, macOS and Windows. No file of the core or the extension but this
 * and abilities.h asks which system it is on.
 *
 * The rest is written to POSIX, with its threads, which MinGW supplies on Windows. Paths are UTF-8
 * there, files are binary, and a failure sets errno as it would elsewhere. */
#ifndef CATENC_BASE_PLATFORM_H
#define CATENC_BASE_PLATFORM_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/abilities.h"

/* ---- The process ---- */

/* The CPUs that the process is allowed, and that any quota pays for. */
int ce_usable_cpus(void);
/* The most bytes that the process could ever get. */
double ce_memory_limit(void);
/* Differs in each call and process. For what must not be predictable, never for a result. */
uint64_t ce_random_seed(void);
/* Either may be NULL. False for want of memory. */
bool ce_at_fork(void (*before)(void), void (*in_child)(void));

#ifdef _WIN32
typedef int signal_mask;
/* As POSIX has it. */
void *ce_memmem(const void *text, size_t length, const void *part, size_t part_length);
#define memmem ce_memmem
#else
typedef sigset_t signal_mask;
#endif

/* Makes signals to this thread wait, until the mask that it returns is restored. */
signal_mask ce_signals_hold(void);
void ce_signals_restore(const signal_mask *before);

/* ---- Files. Each is false, or -1, on failure. ---- */

/* No child process inherits the descriptor. */
int ce_path_open(const char *path, int flags, int mode);
/* On Windows, gives only the mode. */
bool ce_path_stat(const char *path, struct stat *status);
bool ce_path_is_writable(const char *path);
bool ce_path_replace(const char *path, const char *target);
void ce_path_remove(const char *path);
/* Such a name stands for a file that is open already, and that its opener means to keep. */
bool ce_names_descriptor(const char *path);
/* Allocates the path past any symbolic links, or returns NULL for want of memory. */
char *ce_follow_links(const char *path);
/* Up to and with the last separator. */
size_t ce_folder_length(const char *path);
/* Not on Windows. */
bool ce_stat_folder(const char *path, struct stat *status);
/* Waits until the name is on the disk. */
bool ce_sync_folder_of(const char *path);

/* Gives a new file the mode, owner and group of an old one, as far as the system allows. */
void ce_file_inherit(int descriptor, const struct stat *old);
/* A hint that these bytes are about to be written. */
void ce_file_reserve(int descriptor, int64_t start, size_t length);
/* Waits until the bytes are on the disk. What has nothing to sync, such as a pipe, succeeds. */
bool ce_file_sync(int descriptor);
/* After a failed read or write: whether to try again. Waits for a descriptor that never blocks. */
bool ce_wait_to_retry(int descriptor, bool writing);

/* The most bytes to ask of one read or write: Windows and macOS count them in an int. */
enum { LONGEST_TRANSFER = 1 << 30 };

#endif
