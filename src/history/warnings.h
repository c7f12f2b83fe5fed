/* What a history warns of: its times, its labels, its ids and a fork. Warnings are worked out from
 * the history's `progress` when they are asked for. No value depends on one, and no file holds one.
 */
#ifndef CATENC_HISTORY_WARNINGS_H
#define CATENC_HISTORY_WARNINGS_H

#include "catenc/history.h"

catenc_table ce_history_warnings(const catenc_history *history);
/* The rows that the report would have, or SIZE_MAX if memory runs out. It allocates nothing when
 * there are none, so it can follow every lone row. */
size_t ce_history_warning_count(const catenc_history *history);

/* How many forks lie between this process and the one that made the first history. */
unsigned ce_fork_count(void);

#endif
