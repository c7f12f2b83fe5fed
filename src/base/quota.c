#include "base/quota.h"

#ifdef HAS_CONTROL_GROUPS

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { LONGEST_PATH = 4096 };

static FILE *open_in(const char *folder, const char *name) {
    char path[LONGEST_PATH];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < LONGEST_PATH ? fopen(path, "re")
                                                                             : NULL;
}

/* The file's first number or, for a `place` of 1, its second; 0 if that is no number. */
static long long read_number(const char *folder, const char *name, int place) {
    char text[64];
    long long number = 0;
    FILE *file = open_in(folder, name);
    if (!file)
        return 0;
    for (char *next = fgets(text, sizeof text, file); next && place >= 0; place--)
        number = strtoll(next, &next, 10);
    fclose(file);
    return number;
}

/* No limit is written as "max" in v2, and as -1 in v1. */
static int quota_of_group(const char *folder, bool is_v2) {
    long long time = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    long long period = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_period_us", is_v2);
    return time > 0 && period > 0 ? (int)MIN((time - 1) / period + 1, INT_MAX) : INT_MAX;
}

static bool lists_cpu(char *names) {
    for (const char *name; (name = strsep(&names, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

/* A line of mountinfo reads "ID PARENT DEVICE TOP PLACE ... - TYPE SOURCE OPTIONS", where TOP is
 * the group that shows at PLACE: in a container, often the container's own. */
static int quota_in_mount(const char *root, char *line, const char *group, bool is_v2) {
    char *tail = strstr(line, " - ");
    if (!tail)
        return INT_MAX;
    tail += strlen(" - ");
    const char *type = strsep(&tail, " ");
    strsep(&tail, " ");
    if (strcmp(type, is_v2 ? "cgroup2" : "cgroup") != 0 ||
        (!is_v2 && !lists_cpu(strsep(&tail, "\n"))))
        return INT_MAX;
    for (int field = 0; field < 3; field++)
        strsep(&line, " ");
    const char *top = strsep(&line, " ");
    const char *place = strsep(&line, " ");
    if (!top || !place)
        return INT_MAX;
    const size_t hidden = strcmp(top, "/") == 0 ? 0 : strlen(top);
    char folder[LONGEST_PATH];
    if (strncmp(group, top, hidden) != 0 || (group[hidden] != '/' && group[hidden] != '\0') ||
        snprintf(folder, sizeof folder, "%s%s%s/", root, place, group + hidden) >= LONGEST_PATH)
        return INT_MAX;
    int least = INT_MAX;
    for (char *end; (end = strrchr(folder + strlen(root) + strlen(place), '/'));) {
        *end = '\0';
        int own = quota_of_group(folder, is_v2);
        least = MIN(least, own);
    }
    return least;
}

static int quota_in_mounts(const char *root, const char *group, bool is_v2) {
    FILE *mounts = open_in(root, "proc/self/mountinfo");
    if (!mounts)
        return INT_MAX;
    int least = INT_MAX;
    for (char line[LONGEST_PATH]; fgets(line, sizeof line, mounts);) {
        int own = quota_in_mount(root, line, group, is_v2);
        least = MIN(least, own);
    }
    fclose(mounts);
    return least;
}

/* A line reads "ID:CONTROLLERS:GROUP", with no controllers for v2. */
int ce_cpu_quota(const char *root) {
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups)
        return INT_MAX;
    int least = INT_MAX;
    for (char line[LONGEST_PATH]; fgets(line, sizeof line, groups);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (!group)
            continue;
        const bool is_v2 = *controllers == '\0';
        int own = is_v2 || lists_cpu(controllers) ? quota_in_mounts(root, group, is_v2) : INT_MAX;
        least = MIN(least, own);
    }
    fclose(groups);
    return least;
}

/* A container sees its own group at the top. No limit is written as "max", or as a huge number. */
double ce_memory_quota(void) {
    const long long v2 = read_number("/sys/fs/cgroup", "memory.max", 0);
    const long long v1 = read_number("/sys/fs/cgroup/memory", "memory.limit_in_bytes", 0);
    return fmin(v2 > 0 ? (double)v2 : INFINITY, v1 > 0 ? (double)v1 : INFINITY);
}

#endif
