/* How much a column, or a cross, says about the labels.
 *
 * A row is predicted by the shrunken mean of the other rows in its category, which is close to what
 * an out-of-fold target feature does. The gain is the squared error that this removes, with the
 * labels scaled to a variance of 1. */
#ifndef CATENC_SURVEY_SIGNAL_H
#define CATENC_SURVEY_SIGNAL_H

#include "base/memory.h"

/* The sample's rows in the categories of a column or cross, which are numbered in order of first
 * appearance. */
typedef struct {
    uint32_t *ids;
    uint32_t count;
} partition;

/* Labels, or what is left of them: `width` numbers for each row. Many classes have several. */
typedef struct {
    double *values;
    size_t width;
} residuals;

enum { MOST_WIDTH = 8 };

typedef struct {
    double gain;
    double z; /* how far past chance the rows of a category agree */
    double m; /* that gave the most gain */
} signal_strength;

/* Room to work in, for up to `rows` rows. */
typedef struct {
    double *moments;
    uint32_t *sizes;
    uint32_t *order;
    uint32_t *marks;
} signal_room;

catenc_status ce_signal_room_create(size_t rows, signal_room *room, catenc_error *error);
void ce_signal_room_clear(signal_room *room);

/* Each looks at the first `rows` rows alone. */

/* Writes the categories of both together to `crossed->ids`, which may be `first.ids`. Their numbers
 * are in no useful order. */
void ce_cross(partition first, partition second, size_t rows, const signal_room *room,
              partition *crossed);
/* Leaves each category's rows in `room->sizes`, and returns how many pairs of rows share a
 * category. */
double ce_count_categories(partition categories, size_t rows, const signal_room *room);
signal_strength ce_measure_signal(partition categories, residuals left, size_t rows,
                                  const signal_room *room);
/* Takes `rate` times each row's prediction away. */
void ce_explain(partition categories, double m, double rate, residuals left, size_t rows,
                const signal_room *room);

#endif
