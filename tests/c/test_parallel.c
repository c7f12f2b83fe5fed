/* The parallel loop. */
#include <stdatomic.h>
#include <time.h>

#include "base/error.h"
#include "base/parallel.h"
#include "support/check.h"

enum { TASKS = 200 };

typedef struct {
    int threads;
    size_t first_failure;
    long nap; /* nanoseconds; a napping worker looks like one that gets no CPU */
    bool nests;
    int runs[TASKS];
    atomic_bool is_working[MAX_THREADS];
} trial;

static bool each_ran_once(const trial *job, size_t count) {
    for (size_t task = 0; task < count; task++)
        if (job->runs[task] != 1)
            return false;
    return true;
}

static catenc_status run_task(void *context, size_t task, int worker, catenc_error *error) {
    trial *job = context;
    if (worker >= job->threads || atomic_exchange(&job->is_working[worker], true))
        return FAIL(error, CATENC_BAD_USAGE, "a worker has a number that is not its own");
    if (job->nap > 0)
        nanosleep(&(struct timespec){0, job->nap}, NULL);
    trial inner = {.threads = 3, .first_failure = TASKS};
    if (job->nests)
        TRY(ce_parallel_for(inner.threads, TASKS, run_task, &inner, error));
    job->runs[task] += !job->nests || each_ran_once(&inner, TASKS);
    job->is_working[worker] = false;
    return task < job->first_failure ? CATENC_OK : FAIL(error, CATENC_BAD_DATA, "task %zu.", task);
}

TEST(each_task_runs_once_and_the_caller_keeps_its_cpus) {
    const int cpus = ce_thread_count(0);
    const int threads[] = {1, 2, 5, MAX_THREADS, 1000};
    const size_t counts[] = {0, 1, 3, 70};
    for (size_t turn = 0; turn < 4 * COUNT(threads) * COUNT(counts); turn++) {
        trial job = {.threads = threads[turn / 4 % COUNT(threads)],
                     .first_failure = TASKS,
                     .nap = turn & 1 ? 100000 : 0,
                     .nests = turn & 2};
        const size_t count = counts[turn / 4 / COUNT(threads)];
        assert_ok(ce_parallel_for(job.threads, count, run_task, &job, &last_error));
        assert_true(each_ran_once(&job, count));
        assert_int_equal(job.runs[count], 0);
        assert_int_equal(ce_thread_count(0), cpus);
    }
}

TEST(the_first_failure_is_reported) {
    for (int threads = 1; threads <= MAX_THREADS; threads *= 2) {
        trial job = {.threads = threads, .first_failure = 37, .nap = 1000};
        assert_fails(ce_parallel_for(threads, TASKS, run_task, &job, &last_error), CATENC_BAD_DATA,
                     "task 37.");
        assert_true(each_ran_once(&job, 38));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_and_the_caller_keeps_its_cpus),
        cmocka_unit_test(the_first_failure_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
