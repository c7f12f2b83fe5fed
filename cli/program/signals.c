#include "program/signals.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

enum { MOST_FILES = 4 };

/* A handler may read them at any moment, and can take no lock. */
static _Atomic(const char *) doomed[MOST_FILES];

static pthread_t main_thread;

static void end_run(int number) {
    /* The main thread holds signals back while it puts outputs in place. A request to stop must
     * then wait, even if an idle thread of the Parquet library is given it. */
    if ((number == SIGINT || number == SIGTERM || number == SIGHUP) &&
        !pthread_equal(pthread_self(), main_thread)) {
        pthread_kill(main_thread, number);
        return;
    }
    for (size_t i = 0; i < MOST_FILES; i++) {
        const char *path = doomed[i];
        if (path)
            unlink(path);
    }
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, number);
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    raise(number);
    /* Process 1, as in a container, is spared any signal that it does not handle. */
    _exit(128 + number);
}

static bool is_fatal(int number) {
    switch (number) {
#ifdef SIGINFO
    case SIGINFO:
#endif
    case SIGCHLD:
    case SIGCONT:
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
    case SIGURG:
    case SIGWINCH:
        return false;
    default:
        return true;
    }
}

void signals_handle(void) {
    main_thread = pthread_self();
    /* These two become errors from write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct sigaction ours = {.sa_handler = end_run, .sa_flags = SA_RESTART};
    sigfillset(&ours.sa_mask);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old; /* what nohup ignores, or a profiler handles, stays so */
        if (is_fatal(number) && sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(number, &ours, NULL);
    }
}

static void replace(const char *old, const char *new) {
    for (size_t i = 0; i < MOST_FILES; i++) {
        if (doomed[i] == old) {
            doomed[i] = new;
            return;
        }
    }
    assert(!new); /* there is a place for every file of a run */
}

void signals_remove(const char *path) {
    replace(NULL, path);
}

void signals_forget(const char *path) {
    replace(path, NULL);
}
