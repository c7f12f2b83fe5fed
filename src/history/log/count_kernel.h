/* The quick way to replay plain counts, in vector code (count_kernel_body.h). It gives the values,
 * and leaves the window, just as sliding it row by row would. */
#ifndef CATENC_HISTORY_LOG_COUNT_KERNEL_H
#define CATENC_HISTORY_LOG_COUNT_KERNEL_H

#include "history/state.h"

/* Whether rows from `first` on are a replay of plain counts at whole times. */
bool ce_can_count_quickly(const catenc_history *history, const window *own, const event_list *rows,
                          size_t first);
/* Writes n for each of the log's rows from `first` on, and returns how many of those are 0. */
int64_t ce_count_quickly(const catenc_history *history, window *own, size_t first, size_t count,
                         double *values);
int64_t ce_count_rows_avx2(const catenc_history *history, window *own, size_t first, size_t count,
                           double *values);

#endif
