/* A parallel for loop. Its threads start and join inside the call, so a fork is always safe.
 *
 * The caller is worker 0, and takes tasks like any other. No task is set aside for a worker, so one
 * that gets no CPU holds nothing up, and tasks must not count on running side by side. A task may
 * run a loop of its own, and has a stack of 1 MiB. */
#ifndef CATENC_BASE_PARALLEL_H
#define CATENC_BASE_PARALLEL_H

#include "catenc/catenc.h"

enum { MAX_THREADS = 64 };

/* `requested`, or for 0 the CPUs that the process is allowed and its quota pays for; from 1 to
 * MAX_THREADS. */
int ce_thread_count(int requested);

/* As ce_thread_count, but no more than `work` (a few nanoseconds a unit) can keep busy. */
int ce_threads_for(int requested, size_t work);

/* `worker` is below the thread count, and runs one task at a time. */
typedef catenc_status (*parallel_task)(void *context, size_t task, int worker, catenc_error *error);

/* Runs tasks 0 to count - 1. Reports the first failing task's error, as a serial loop would. */
catenc_status ce_parallel_for(int threads, size_t count, parallel_task run, void *context,
                              catenc_error *error);

#endif
