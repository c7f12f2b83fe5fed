/* Reading and checking a batch's targets and weights.
 *
 * The first rows with a label decide whether the target is numbers or classes, and that never
 * changes. Once read, every weight is from 0 to LARGEST_NUMBER, and every row of weight above 0 has
 * a class, or a number no larger. Reading may add classes, which the caller takes out if the batch
 * fails. */
#ifndef CATENC_MEASURES_LABELS_H
#define CATENC_MEASURES_LABELS_H

#include "batch/batch.h"
#include "kinds/kind.h"
#include "measures/class_names.h"
#include "measures/measure.h"

typedef enum { LABELS_UNDECIDED, LABELS_NUMBERS, LABELS_CLASSES } label_form;

/* For warnings. No file holds it, so it is empty after a load, as is one too long to keep. */
typedef struct {
    char text[96];
} target_name;

target_name ce_target_name(const column *source);

/* What the rows so far have shown about the target. */
typedef struct {
    label_form form;
    bool has_fractions;  /* or large numbers: a sum of these labels may round */
    dictionary *classes; /* an id is the class's place in a cell, after n */
    target_name name;
} label_state;

/* Leaves `weights` empty if the batch has none. */
catenc_status ce_read_weights(const catenc_batch *batch, number_list *weights, catenc_error *error);

/* Reads the target as numbers or as classes, updating `state`. Rows of weight 0 add no class. */
catenc_status ce_read_labels(const fit_plan *plan, const catenc_batch *batch, const double *weights,
                             int threads, label_state *state, measure_values *labels,
                             catenc_error *error);

/* Chooses the outputs, and lists the class of each in `*names` (NULL for numbers). */
catenc_status ce_lay_out_target(const fit_plan *plan, const label_state *state,
                                target_layout *layout, dictionary **names, catenc_error *error);

/* Finds a class, adding it if it is new. `row` is for messages. */
catenc_status ce_enter_class(const fit_plan *plan, dictionary *classes, key name, int64_t row,
                             uint32_t *id, catenc_error *error);

#endif
