/* How a target's classes are spelt. Yes and no are the same in any letter case, and any other name
 * is a key as it stands. */
#ifndef CATENC_MEASURES_CLASS_NAMES_H
#define CATENC_MEASURES_CLASS_NAMES_H

#include "keys/column.h"
#include "plan/plan.h"

/* Whether a value is text such as Nan or INF: no finite number, but perhaps a class's name. */
bool ce_spells_non_finite(const column *source, size_t row);
/* Whether `positive` is a number or a boolean. No class is then called nan or inf. */
bool ce_positive_is_number(const fit_plan *plan, double *number);

/* 1 for yes and -1 for no, in any letter case; else 0. */
int ce_answer_of(key name);
/* NO_ID for a new class. People type Yes and yes in one column, and mean one class. */
uint32_t ce_find_class(const dictionary *classes, key name);
key ce_positive_key(const fit_plan *plan);

#endif
