#include "base/parallel.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/quota.h"

/* A thread costs about 50 microseconds, or the first of these in units of work, even if it finds no
 * free CPU and does nothing. Threads that nobody asked for wait until that would be a small loss.
 */
enum { WORK_PER_THREAD = 24 * 1024, WORK_PER_DEFAULT_THREAD = 64 * 1024 };

/* glibc keeps 40 MiB of stacks for reuse. At the usual 8 MiB each, all but a few threads would map
 * and unmap their own, one at a time. */
enum { STACK_BYTES = 1 << 20 };

static int allowed_cpus(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* The quota takes several files to read, so it is kept. Threads that race store the same number. */
static int usable_cpus(void) {
    static atomic_int quota;
    if (quota == 0)
        quota = ce_cpu_quota("");
    const int allowed = allowed_cpus();
    return MIN(allowed, quota);
}

int ce_thread_count(int requested) {
    int count = requested > 0 ? requested : usable_cpus();
    return count < 1 ? 1 : count > MAX_THREADS ? MAX_THREADS : count;
}

int ce_threads_for(int requested, size_t work) {
    size_t busy = work / (requested > 0 ? WORK_PER_THREAD : WORK_PER_DEFAULT_THREAD);
    if (busy < 2)
        return 1;
    int count = ce_thread_count(requested);
    return busy < (size_t)count ? (int)busy : count;
}

typedef struct loop loop;

typedef struct {
    loop *shared; /* NULL if the thread could not start */
    int index;
    pthread_t thread;
} worker;

struct loop {
    parallel_task run;
    void *context;
    atomic_size_t next;
    atomic_size_t end; /* the task count, or the first task that failed */
    pthread_mutex_t failure_lock;
    catenc_status status;
    catenc_error *error;
    int threads;
    atomic_int next_worker;
    worker *workers;
#ifdef __GLIBC__
    cpu_set_t allowed; /* the caller's CPUs; empty if they are not known */
#endif
};

#ifdef __GLIBC__
/* In nanoseconds: between two looks at a worker, how long to go on looking before the first nap,
 * and the longest nap. */
enum { GLANCE = 5000, WATCH = 100 * 1000, LONGEST_NAP = 20 * 1000 * 1000, SECOND = 1000000000 };

static void find_cpus(loop *shared) {
    sched_getaffinity(0, sizeof shared->allowed, &shared->allowed);
}

/* Linux often queues a new thread behind its parent, where it waits out a short loop while another
 * CPU idles. So a worker is born elsewhere, and then freed to roam. */
static void place_elsewhere(const loop *shared, pthread_attr_t *attributes) {
    cpu_set_t others = shared->allowed;
    CPU_CLR(sched_getcpu(), &others);
    if (CPU_COUNT(&others) > 0)
        pthread_attr_setaffinity_np(attributes, sizeof others, &others);
}

static void roam(const loop *shared, pthread_t thread) {
    pthread_setaffinity_np(thread, sizeof shared->allowed, &shared->allowed);
}

/* Should the thread have just ended, glibc applies both calls to the caller, and the second undoes
 * the first. */
static void bring_here(const loop *shared, pthread_t thread) {
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    CPU_AND(&here, &here, &shared->allowed);
    if (pthread_setaffinity_np(thread, sizeof here, &here) == 0)
        roam(shared, thread);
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
static void join(const loop *shared, pthread_t thread) {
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
            bring_here(shared, thread);
        waited += span;
        if (is_stalled || waited >= WATCH)
            span = MIN(MAX(waited / 4, WATCH), LONGEST_NAP);
    }
}
#else
#define find_cpus(shared) ((void)0)
#define place_elsewhere(shared, attributes) ((void)0)
#define roam(shared, thread) ((void)0)
#define join(shared, thread) pthread_join(thread, NULL)
#endif

static void *run_worker(void *argument);

/* A thread that cannot start only leaves more tasks for the others. */
static void start_worker(loop *shared, int index) {
    worker *next = &shared->workers[index];
    *next = (worker){.shared = shared, .index = index};
    pthread_attr_t attributes;
    bool has_started = false;
    if (pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        place_elsewhere(shared, &attributes);
        has_started = pthread_create(&next->thread, &attributes, run_worker, next) == 0;
        pthread_attr_destroy(&attributes);
    }
    if (!has_started && pthread_create(&next->thread, NULL, run_worker, next) != 0)
        next->shared = NULL;
}

/* Each worker first starts up to three more, so 64 are at work after about eight starts' time, and
 * none is started once the tasks have run out. */
static void work(loop *shared, int self) {
    for (int i = 0, index;
         i < 3 && shared->next < shared->end && (index = shared->next_worker++) < shared->threads;
         i++)
        start_worker(shared, index);
    catenc_error error;
    for (size_t task; (task = shared->next++) < shared->end;) {
        catenc_status status = shared->run(shared->context, task, self, &error);
        if (status == CATENC_OK)
            continue;
        pthread_mutex_lock(&shared->failure_lock);
        if (task < shared->end) {
            shared->end = task;
            shared->status = status;
            if (shared->error)
                *shared->error = error;
        }
        pthread_mutex_unlock(&shared->failure_lock);
    }
}

static void *run_worker(void *argument) {
    const worker *self = argument;
    roam(self->shared, pthread_self());
    work(self->shared, self->index);
    return NULL;
}

catenc_status ce_parallel_for(int threads, size_t count, parallel_task run, void *context,
                              catenc_error *error) {
    worker workers[MAX_THREADS];
    loop shared = {.run = run,
                   .context = context,
                   .end = count,
                   .failure_lock = PTHREAD_MUTEX_INITIALIZER,
                   .error = error,
                   .threads = MIN(threads, (int)MIN(count, MAX_THREADS)),
                   .next_worker = 1,
                   .workers = workers};
    if (shared.threads > 1)
        find_cpus(&shared);
    work(&shared, 0);
    /* A worker's starter has a lower index, so it has been joined, and the entry is complete. */
    for (int i = 1; i < shared.threads && i < shared.next_worker; i++)
        if (workers[i].shared)
            join(&shared, workers[i].thread);
    pthread_mutex_destroy(&shared.failure_lock);
    return shared.status;
}
