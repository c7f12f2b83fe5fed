/* Which CPUs a loop's workers run on, where the platform HAS_THREAD_PLACEMENT. It changes only how
 * soon they finish. */
#ifndef CATENC_BASE_PLACEMENT_H
#define CATENC_BASE_PLACEMENT_H

#include "base/platform.h"

#ifdef HAS_THREAD_PLACEMENT
typedef cpu_set_t cpu_list;

/* The caller's CPUs. Leaves the list empty if they are not known. */
void ce_cpus_find(cpu_list *allowed);
/* For a worker that is about to start, which must then roam. */
void ce_thread_place(const cpu_list *allowed, pthread_attr_t *attributes);
void ce_thread_roam(const cpu_list *allowed, pthread_t thread);
void ce_thread_join(const cpu_list *allowed, pthread_t thread);
#else
typedef char cpu_list;

#define ce_cpus_find(allowed) ((void)(allowed))
#define ce_thread_place(allowed, attributes) ((void)(allowed))
#define ce_thread_roam(allowed, thread) ((void)(allowed))
#define ce_thread_join(allowed, thread) pthread_join(thread, NULL)
#endif

#endif
