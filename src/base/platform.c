#define _CRT_RAND_S /* NOLINT(bugprone-reserved-identifier): asks Windows for rand_s */
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/quota.h"

/* For when the system has no secret to give. */
static uint64_t seed_from_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return mix64((uint64_t)now.tv_nsec ^ (uintptr_t)&now) + (uint64_t)now.tv_sec;
}

#ifdef _WIN32 /* ---- Windows ---- */

#include <windows.h>

/* Counts only the process's own group of up to 64, and a process that spans groups has no mask. */
int ce_usable_cpus(void) {
    DWORD_PTR allowed = 0, all;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return allowed ? __builtin_popcountll(allowed) : 64;
}

double ce_memory_limit(void) {
    MEMORYSTATUSEX memory = {.dwLength = sizeof memory};
    return GlobalMemoryStatusEx(&memory) ? (double)memory.ullTotalPageFile : INFINITY;
}

uint64_t ce_random_seed(void) {
    unsigned high, low;
    return rand_s(&high) == 0 && rand_s(&low) == 0 ? (uint64_t)high << 32 | low : seed_from_clock();
}

void *ce_memmem(const void *text, size_t length, const void *part, size_t part_length) {
    for (const char *at = text; length >= part_length; at++, length--)
        if (part_length == 0 || (*at == *(const char *)part && memcmp(at, part, part_length) == 0))
            return (void *)at;
    return NULL;
}

enum { LONGEST_PATH = 4096 };

typedef struct {
    wchar_t text[LONGEST_PATH];
} wide_path;

static bool widen(const char *path, wide_path *wide) {
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide->text, LONGEST_PATH))
        return true;
    errno = GetLastError() == ERROR_INSUFFICIENT_BUFFER ? ENAMETOOLONG : EILSEQ;
    return false;
}

int ce_path_open(const char *path, int flags, int mode) {
    wide_path wide;
    return widen(path, &wide) ? _wopen(wide.text, flags | O_BINARY | O_NOINHERIT, mode & 0600) : -1;
}

/* Not _wstat, which fails on the long form that ce_follow_links gives, and on devices. */
bool ce_path_stat(const char *path, struct stat *status) {
    struct _stat64 found;
    const int descriptor = ce_path_open(path, O_RDONLY, 0);
    if (descriptor < 0)
        return false;
    const bool is_known = _fstat64(descriptor, &found) == 0;
    *status = (struct stat){.st_mode = is_known ? found.st_mode : 0};
    close(descriptor);
    return is_known;
}

bool ce_path_is_writable(const char *path) {
    const int descriptor = ce_path_open(path, O_WRONLY, 0);
    return descriptor >= 0 && close(descriptor) == 0;
}

/* It fails chiefly where another program has the target open. */
bool ce_path_replace(const char *path, const char *target) {
    wide_path from, to;
    errno = EACCES;
    return widen(path, &from) && widen(target, &to) &&
           MoveFileExW(from.text, to.text, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
}

void ce_path_remove(const char *path) {
    wide_path wide;
    if (widen(path, &wide))
        DeleteFileW(wide.text);
}

char *ce_follow_links(const char *path) {
    wide_path wide;
    char target[3 * LONGEST_PATH];
    HANDLE file = widen(path, &wide) ? CreateFileW(wide.text, 0, 0, NULL, OPEN_EXISTING, 0, NULL)
                                     : INVALID_HANDLE_VALUE;
    if (file != INVALID_HANDLE_VALUE) {
        const DWORD length = GetFinalPathNameByHandleW(file, wide.text, LONGEST_PATH, 0);
        if (length > 0 && length < LONGEST_PATH &&
            WideCharToMultiByte(CP_UTF8, 0, wide.text, -1, target, sizeof target, NULL, NULL))
            path = target;
        CloseHandle(file);
    }
    return ce_duplicate_text(path, strlen(path));
}

size_t ce_folder_length(const char *path) {
    size_t length = strlen(path);
    while (length > 0 && !strchr("/\\:", path[length - 1]))
        length--;
    return length;
}

bool ce_file_sync(int descriptor) {
    return GetFileType((HANDLE)_get_osfhandle(descriptor)) != FILE_TYPE_DISK ||
           _commit(descriptor) == 0;
}

/* Windows has no forks, signal masks, owners or names for descriptors, and its rename syncs. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// clang-format off
bool ce_at_fork(void (*before)(void), void (*in_child)(void)) { return true; }
signal_mask ce_signals_hold(void) { return 0; }
void ce_signals_restore(const signal_mask *before) {}
bool ce_names_descriptor(const char *path) { return false; }
bool ce_sync_folder_of(const char *path) { return true; }
void ce_file_inherit(int descriptor, const struct stat *old) {}
void ce_file_reserve(int descriptor, int64_t start, size_t length) {}
bool ce_wait_to_retry(int descriptor, bool writing) { return false; }
// clang-format on

#else /* ---- Linux and macOS ---- */

#include <poll.h>
#include <sys/resource.h>

static double own_limit(double machine_bytes) {
    struct rlimit addresses;
    return getrlimit(RLIMIT_AS, &addresses) == 0 ? fmin(machine_bytes, (double)addresses.rlim_cur)
                                                 : machine_bytes;
}

#ifdef __linux__
#include <sys/syscall.h>
#include <sys/sysinfo.h>

/* The quota takes several files to read, so it is kept. Threads that race store the same number. */
int ce_usable_cpus(void) {
    static atomic_int quota;
    if (quota == 0)
        quota = ce_cpu_quota("");
    cpu_set_t allowed;
    const int count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : (int)sysconf(_SC_NPROCESSORS_ONLN);
    return MIN(count, quota);
}

double ce_memory_limit(void) {
    struct sysinfo machine;
    if (sysinfo(&machine) != 0)
        return own_limit(ce_memory_quota());
    return own_limit(fmin((double)machine.totalram * machine.mem_unit, ce_memory_quota()) +
                     (double)machine.totalswap * machine.mem_unit);
}

/* The oldest glibc that the wheel serves has no function for this call. */
uint64_t ce_random_seed(void) {
    uint64_t seed;
    return syscall(SYS_getrandom, &seed, sizeof seed, 0) == sizeof seed ? seed : seed_from_clock();
}

/* Linux writes a quarter faster into blocks that were allotted in one call. The write reports any
 * lack of room. */
void ce_file_reserve(int descriptor, int64_t start, size_t length) {
    enum { WORTH_A_CALL = 64 * 1024 };
    if (length >= WORTH_A_CALL)
        fallocate(descriptor, FALLOC_FL_KEEP_SIZE, start, (off_t)length);
}
#else
#include <sys/random.h>

int ce_usable_cpus(void) {
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

double ce_memory_limit(void) {
    return own_limit((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
}

uint64_t ce_random_seed(void) {
    uint64_t seed;
    return getentropy(&seed, sizeof seed) == 0 ? seed : seed_from_clock();
}

void ce_file_reserve(int descriptor, int64_t start, size_t length) {
    (void)descriptor, (void)start, (void)length;
}
#endif

bool ce_at_fork(void (*before)(void), void (*in_child)(void)) {
    return pthread_atfork(before, NULL, in_child) == 0;
}

signal_mask ce_signals_hold(void) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

void ce_signals_restore(const signal_mask *before) {
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

int ce_path_open(const char *path, int flags, int mode) {
    return open(path, flags | O_CLOEXEC, mode);
}

bool ce_path_stat(const char *path, struct stat *status) {
    return stat(path, status) == 0;
}

bool ce_path_is_writable(const char *path) {
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

bool ce_path_replace(const char *path, const char *target) {
    return rename(path, target) == 0;
}

void ce_path_remove(const char *path) {
    unlink(path);
}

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

bool ce_names_descriptor(const char *path) {
    struct stat folder;
    struct stat descriptors;
    return ce_stat_folder(path, &folder) && stat("/dev/fd", &descriptors) == 0 &&
           folder.st_dev == descriptors.st_dev;
}

/* By hand, because realpath refuses a link whose target is yet to be made. */
char *ce_follow_links(const char *path) {
    enum { MOST_LINKS = 40 };
    byte_buffer target = {0};
    ce_buffer_append_string(&target, path);
    for (int links = 0; links < MOST_LINKS && !target.failed; links++) {
        char link[PATH_MAX];
        ssize_t length = readlink(target.data, link, sizeof link);
        if (length <= 0 || ce_names_descriptor(target.data))
            break;
        target.length = link[0] == '/' ? 0 : ce_folder_length(target.data);
        ce_buffer_append(&target, link, (size_t)length);
    }
    char *result = NULL;
    ce_buffer_finish(&target, &result, NULL);
    return result;
}

bool ce_sync_folder_of(const char *path) {
    const int folder = ce_path_open(folder_of(path).path, O_RDONLY, 0);
    if (folder < 0)
        return errno == EACCES; /* a drop box takes files, but cannot be opened */
    const bool is_synced = ce_file_sync(folder);
    const int cause = errno;
    close(folder);
    errno = cause;
    return is_synced;
}

/* Only root can keep another's ownership. A new group does not get the old one's rights. */
void ce_file_inherit(int descriptor, const struct stat *old) {
    const bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                            fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(descriptor, old->st_mode & (same_group ? 0777 : 0707));
}

bool ce_file_sync(int descriptor) {
#ifdef F_FULLFSYNC /* on macOS, fsync stops at the drive's cache */
    if (fcntl(descriptor, F_FULLFSYNC) == 0)
        return true;
#endif
    return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP;
}

bool ce_wait_to_retry(int descriptor, bool writing) {
    if (errno != EAGAIN)
        return errno == EINTR;
    struct pollfd request = {.fd = descriptor, .events = writing ? POLLOUT : POLLIN};
    poll(&request, 1, -1);
    return true;
}

#endif
