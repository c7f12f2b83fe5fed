/* Counting the distinct units of each category, for `unit=`. */
#ifndef CATENC_KINDS_UNITS_H
#define CATENC_KINDS_UNITS_H

#include "kinds/pool.h"

/* Sets the pool's counts and total, from `waiting` or, if that has none, from `pairs`. Categories
 * outside the pool, and the missing unit, do not count. */
catenc_status ce_count_units(const vocabulary *pairs, pair_list waiting, int threads, pool *built,
                             catenc_error *error);

#endif
