#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

/* Starting a thread costs about as much as this many units of work. */
enum { WORK_PER_THREAD = 24 * 1024 };

static int allowed_cpus(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

int ce_thread_count(int requested) {
    int count = requested > 0 ? requested : allowed_cpus();
    return count < 1 ? 1 : count > MAX_THREADS ? MAX_THREADS : count;
}

int ce_threads_for(int requested, size_t work) {
    size_t busy = work / WORK_PER_THREAD;
    if (busy < 2)
        return 1;
    int count = ce_thread_count(requested);
    return busy < (size_t)count ? (int)busy : count;
}

typedef struct {
    parallel_task run;
    void *context;
    atomic_size_t next;
    atomic_size_t end; /* the task count, or the first task that failed */
    pthread_mutex_t failure_lock;
    catenc_status status;
    catenc_error *error;
#ifdef __GLIBC__
    cpu_set_t allowed;
#endif
} loop;

typedef struct {
    loop *shared;
    int index;
    pthread_t thread;
} worker;

static void *work(void *argument) {
    const worker *self = argument;
    loop *shared = self->shared;
    catenc_error error;
    for (size_t task; (task = shared->next++) < shared->end;) {
        catenc_status status = shared->run(shared->context, task, self->index, &error);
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
    return NULL;
}

#ifdef __GLIBC__
static void *roam_and_work(void *argument) {
    const worker *self = argument;
    sched_setaffinity(0, sizeof self->shared->allowed, &self->shared->allowed);
    return work(argument);
}

/* Linux often queues a new thread behind its parent, where it waits out a short loop while another
 * CPU idles. So a worker is born elsewhere, and then freed to run anywhere. */
static bool start_elsewhere(worker *next) {
    cpu_set_t *allowed = &next->shared->allowed;
    int here = sched_getcpu();
    pthread_attr_t attributes;
    if (here < 0 || (next->index == 1 && sched_getaffinity(0, sizeof *allowed, allowed) != 0) ||
        CPU_COUNT(allowed) < 2 || pthread_attr_init(&attributes) != 0)
        return false;
    cpu_set_t others = *allowed;
    CPU_CLR(here, &others);
    bool started = pthread_attr_setaffinity_np(&attributes, sizeof others, &others) == 0 &&
                   pthread_create(&next->thread, &attributes, roam_and_work, next) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}
#else
#define start_elsewhere(next) false
#endif

catenc_status ce_parallel_for(int threads, size_t count, parallel_task run, void *context,
                              catenc_error *error) {
    loop shared = {.run = run,
                   .context = context,
                   .end = count,
                   .failure_lock = PTHREAD_MUTEX_INITIALIZER,
                   .error = error};
    worker workers[MAX_THREADS];
    int started = 1;
    /* A thread that cannot start only leaves more tasks for the others. */
    for (; started < threads && started < MAX_THREADS && (size_t)started < count; started++) {
        workers[started] = (worker){.shared = &shared, .index = started};
        if (!start_elsewhere(&workers[started]) &&
            pthread_create(&workers[started].thread, NULL, work, &workers[started]) != 0)
            break;
    }
    workers[0] = (worker){.shared = &shared};
    work(&workers[0]);
    for (int i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
    pthread_mutex_destroy(&shared.failure_lock);
    return shared.status;
}
