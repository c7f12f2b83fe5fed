#include "base/parallel.h"

#include <stdatomic.h>

#include "base/memory.h"
#include "base/placement.h"

/* A thread costs about 50 microseconds, or the first of these in units of work, even if it finds no
 * free CPU and does nothing. Threads that nobody asked for wait until that would be a small loss.
 */
enum { WORK_PER_THREAD = 24 * 1024, WORK_PER_DEFAULT_THREAD = 64 * 1024 };

/* glibc keeps 40 MiB of stacks for reuse. At the usual 8 MiB each, all but a few threads would map
 * and unmap their own, one at a time. */
enum { STACK_BYTES = 1 << 20 };

int ce_thread_count(int requested) {
    int count = requested > 0 ? requested : ce_usable_cpus();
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
    cpu_list allowed;
};

static void *run_worker(void *argument);

/* A thread that cannot start only leaves more tasks for the others. */
static void start_worker(loop *shared, int index) {
    worker *next = &shared->workers[index];
    *next = (worker){.shared = shared, .index = index};
    pthread_attr_t attributes;
    bool has_started = false;
    if (pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        ce_thread_place(&shared->allowed, &attributes);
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
    ce_thread_roam(&self->shared->allowed, pthread_self());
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
        ce_cpus_find(&shared.allowed);
    work(&shared, 0);
    /* A worker's starter has a lower index, so it has been joined, and the entry is complete. */
    for (int i = 1; i < shared.threads && i < shared.next_worker; i++)
        if (workers[i].shared)
            ce_thread_join(&shared.allowed, workers[i].thread);
    pthread_mutex_destroy(&shared.failure_lock);
    return shared.status;
}
