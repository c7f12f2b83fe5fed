/* A container's quotas, where the platform HAS_CONTROL_GROUPS.
 *
 * A container sees all of its host's CPUs, but threads beyond its quota only use the quota up
 * early, and then the kernel stops every one of them for the rest of the period. */
#ifndef CATENC_BASE_QUOTA_H
#define CATENC_BASE_QUOTA_H

#include "base/abilities.h"

/* The CPUs, rounded up, that the tightest of the process's control groups and their ancestors pays
 * for, under cgroup v2 or v1; INT_MAX if none sets a limit. Reads the files under `root`, which is
 * "" for the system's own. */
int ce_cpu_quota(const char *root);
/* In bytes, or infinity. */
double ce_memory_quota(void);

#endif
