#include "base/placement.h"

#ifdef HAS_THREAD_PLACEMENT

#include <errno.h>
#include <time.h>

#include "base/memory.h"

/* In nanoseconds: between two looks at a worker, how long to go on looking before the first nap,
 * and the longest nap. */
enum { GLANCE = 5000, WATCH = 100 * 1000, LONGEST_NAP = 20 * 1000 * 1000, SECOND = 1000000000 };

void ce_cpus_find(cpu_list *allowed) {
    sched_getaffinity(0, sizeof *allowed, allowed);
}

/* Linux often queues a new thread behind its parent, where it waits out a short loop while another
 * CPU idles. So a worker is born elsewhere, and then freed to roam. */
void ce_thread_place(const cpu_list *allowed, pthread_attr_t *attributes) {
    cpu_set_t others = *allowed;
    CPU_CLR(sched_getcpu(), &others);
    if (CPU_COUNT(&others) > 0)
        pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

void ce_thread_roam(const cpu_list *allowed, pthread_t thread) {
    pthread_setaffinity_np(thread, sizeof *allowed, allowed);
}

/* Should the thread have just ended, glibc applies both calls to the caller, and the second undoes
 * the first. */
static void bring_here(const cpu_list *allowed, pthread_t thread) {
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    CPU_AND(&here, &here, allowed);
    if (pthread_setaffinity_np(thread, sizeof here, &here) == 0)
        ce_thread_roam(allowed, thread);
}

/* -1 for the clock of a thread that has ended. */
static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    return clock_gettime(clock, &time) == 0 ? (int64_t)time.tv_sec * SECOND + time.tv_nsec : -1;
}

/* Waking from a nap takes longer than most workers need to finish, so a short wait spins. */
static bool join_within(pthread_t thread, int64_t span) {
    if (span > GLANCE) {
        const int64_t end = read_clock(CLOCK_REALTIME) + span;
        return pthread_timedjoin_np(thread, NULL, &(struct timespec){end / SECOND, end % SECOND}) !=
               ETIMEDOUT;
    }
    for (int64_t end = read_clock(CLOCK_MONOTONIC) + span; read_clock(CLOCK_MONOTONIC) < end;)
        if (pthread_tryjoin_np(thread, NULL) != EBUSY)
            return true;
    return false;
}

/* A worker that is queued behind another process stays there for milliseconds, even while the
 * caller's CPU idles. So if its CPU clock falls behind, the caller hands it its own CPU and naps.
 * That changes only where the worker runs, so a false alarm does no harm. */
void ce_thread_join(const cpu_list *allowed, pthread_t thread) {
    clockid_t clock;
    if (pthread_getcpuclockid(thread, &clock) != 0) {
        pthread_join(thread, NULL);
        return;
    }
    int64_t used = read_clock(clock);
    for (int64_t span = GLANCE, waited = 0; !join_within(thread, span);) {
        const int64_t used_before = used;
        used = read_clock(clock);
        const bool is_stalled = used >= 0 && used - used_before < span / 2;
        if (is_stalled)
            bring_here(allowed, thread);
        waited += span;
        if (is_stalled || waited >= WATCH)
            span = MIN(MAX(waited / 4, WATCH), LONGEST_NAP);
    }
}

#endif
