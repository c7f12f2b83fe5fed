/* The check of a target's classes that a history shares with a fit.
 *
 * As any guard, it only reads (guards.h). */
#ifndef CATENC_GUARDS_CLASSES_H
#define CATENC_GUARDS_CLASSES_H

#include "base/table.h"
#include "measures/labels.h"

/* Adds a row if a class, such as NA, is likely to stand for a missing target. */
void ce_warn_of_gaps(const fit_plan *plan, const dictionary *classes, const target_name *target,
                     catenc_table *warnings);

#endif
