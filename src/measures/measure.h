/* A measure is a column of numbers, of which statistics are taken.
 *
 * Once read, each is a gap, which NaN stands for, or no larger than LARGEST_NUMBER. The numbers may
 * be borrowed from the batch or from the labels, so they last no longer than those. */
#ifndef CATENC_MEASURES_MEASURE_H
#define CATENC_MEASURES_MEASURE_H

#include "batch/batch.h"
#include "measures/numbers.h"
#include "plan/plan.h"

/* Starts as {0}. Only the target as labels has classes, and then no numbers. */
typedef struct {
    number_list numbers;
    uint32_t *classes;
    bool has_gaps; /* never for the labels, which only a row of weight 0 may lack */
} measure_values;

/* Reads a measure other than the labels. One that is the target is made from `measures[0]`, the
 * labels, which have the classes `classes`. Text and infinity are errors that name the row. */
catenc_status ce_read_measure(const fit_plan *plan, size_t index, const catenc_batch *batch,
                              const dictionary *classes, int threads, measure_values *measures,
                              catenc_error *error);
/* Only the numbers, from a given column. `first_row` is -1 for a lone row. */
catenc_status ce_read_measure_column(const fit_plan *plan, size_t index, const column *source,
                                     int64_t first_row, int threads, measure_values *values,
                                     catenc_error *error);
void ce_measure_clear(measure_values *values);

/* Whether the batch has a target, and the measure is the same in every row. */
bool ce_measure_is_target(const fit_plan *plan, const catenc_batch *batch,
                          const measure_values *values);

#endif
