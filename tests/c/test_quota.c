/* The CPU quota that bounds the default threads. */
#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>

#include "base/quota.h"
#include "support/check.h"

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
        cmocka_unit_test(a_v2_quota_is_rounded_up_and_the_tightest_ancestor_counts),
        cmocka_unit_test(a_v1_quota_is_found_where_its_group_is_mounted),
        cmocka_unit_test(files_that_are_absent_or_odd_set_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
