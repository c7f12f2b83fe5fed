/* The parallel loop, and the CPU quota that bounds its default threads. */
#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <time.h>

#include "base/error.h"
#include "base/parallel.h"
#include "base/quota.h"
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

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *walk) {
    (void)about, (void)type, (void)walk;
    return remove(path);
}

/* `files` has a path and then its text, for each file, and ends with NULL. */
static int quota_of(const char *const *files) {
    char root[] = "quota-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (; *files; files += 2) {
        char path[256];
        snprintf(path, sizeof path, "%s/%s", root, files[0]);
        for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0700);
        }
        FILE *file = fopen(path, "w");
        assert_non_null(file);
        fputs(files[1], file);
        fclose(file);
    }
    const int quota = ce_cpu_quota(root);
    assert_int_equal(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    return quota;
}

#define QUOTA(groups, mounts, ...)                                                                 \
    quota_of((const char *const[]){"proc/self/cgroup", (groups), "proc/self/mountinfo", (mounts),  \
                                   __VA_ARGS__, NULL})
#define DISK "20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
#define V2 DISK "30 20 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1(top)                                                                                    \
    V2 "31 20 0:27 " top " /set rw - cgroup cgroup rw,cpuset\n"                                    \
       "32 20 0:28 " top " /cpu rw - cgroup cgroup rw,cpuacct,cpu\n"
#define V1_LIMIT(folder, time)                                                                     \
    (folder "/cpu.cfs_quota_us"), (time "\n"), (folder "/cpu.cfs_period_us"), "100000\n"

TEST(a_v2_quota_is_rounded_up_and_the_tightest_ancestor_counts) {
    assert_int_equal(QUOTA("0::/\n", V2, "cg/cpu.max", "200000 100000\n"), 2);
    assert_int_equal(QUOTA("0::/\n", V2, "cg/cpu.max", "125000 50000\n"), 3);
    assert_int_equal(QUOTA("0::/\n", V2, "cg/cpu.max", "1000 100000\n"), 1);
    assert_int_equal(QUOTA("0::/\n", V2, "cg/cpu.max", "max 100000\n"), INT_MAX);
    assert_int_equal(QUOTA("0::/a/b:c/d\n", V2, "cg/a/cpu.max", "800000 100000\n",
                           "cg/a/b:c/cpu.max", "400000 100000\n", "cg/a/b:c/d/cpu.max",
                           "600000 100000\n", "cg/other/cpu.max", "100000 100000\n", "cpu.max",
                           "100000 100000\n"),
                     4);
}

TEST(a_v1_quota_is_found_where_its_group_is_mounted) {
    const char *groups = "5:cpuset:/other\n4:cpu,cpuacct:/box/job\n0::/\n";
    assert_int_equal(QUOTA(groups, V1("/"), V1_LIMIT("cpu/box", "300000"),
                           V1_LIMIT("cpu/box/job", "-1"), V1_LIMIT("cpu/other", "100000"),
                           V1_LIMIT("set/box", "100000")),
                     3);
    assert_int_equal(QUOTA(groups, V1("/box/job"), V1_LIMIT("cpu", "500000")), 5);
    assert_int_equal(
        QUOTA(groups, V1("/box"), V1_LIMIT("cpu", "500000"), V1_LIMIT("cpu/job", "200000")), 2);
    assert_int_equal(QUOTA(groups, V1("/bo"), V1_LIMIT("cpu", "500000")), INT_MAX);
}

TEST(files_that_are_absent_or_odd_set_no_limit) {
    assert_int_equal(quota_of((const char *const[]){NULL}), INT_MAX);
    const char *limits[] = {"", "100000", "100000 0", "-5 100000", "99999999999999999999999 1"};
    for (size_t i = 0; i < COUNT(limits); i++)
        assert_int_equal(QUOTA("0::/\n", V2, "cg/cpu.max", limits[i]), INT_MAX);
    assert_int_equal(QUOTA("\n0\n0:\n", V2, "cg/cpu.max", "1 1"), INT_MAX);
    assert_int_equal(
        QUOTA("0::/\n1:cpu:/\n", "\n - \n - cgroup\n1 - cgroup2 x\n", "cg/cpu.max", "1 1"),
        INT_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_and_the_caller_keeps_its_cpus),
        cmocka_unit_test(the_first_failure_is_reported),
        cmocka_unit_test(a_v2_quota_is_rounded_up_and_the_tightest_ancestor_counts),
        cmocka_unit_test(a_v1_quota_is_found_where_its_group_is_mounted),
        cmocka_unit_test(files_that_are_absent_or_odd_set_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
