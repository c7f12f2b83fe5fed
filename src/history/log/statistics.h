/* Replaying the kinds that are not slid: a walk (walk.h) for each group of features, and share of
 * the rows.
 *
 * It only reads the log, and adds to the counters last. So it can fail, and comes before the held
 * rows join the log. It marks the windows that it has answered for as walked. */
#ifndef CATENC_HISTORY_LOG_STATISTICS_H
#define CATENC_HISTORY_LOG_STATISTICS_H

#include "history/log/answers.h"

/* The questions are the log's held rows, once they are sorted. */
catenc_status ce_replay_statistics(catenc_history *history, const question_range *asked,
                                   int threads, catenc_error *error);

#endif
