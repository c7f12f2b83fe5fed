/* From the Arrow C Data Interface to a column. */
#ifndef CATENC_KEYS_ARROW_H
#define CATENC_KEYS_ARROW_H

#include "keys/column.h"

/* Views `rows` rows of the array, after `skipped` more than its own offset. A type that cannot be a
 * key is no failure here: the column is TYPE_REFUSED. Release it with ce_column_clear. */
catenc_status ce_column_from_arrow(column *target, const struct ArrowSchema *schema,
                                   const struct ArrowArray *array, size_t skipped, size_t rows,
                                   catenc_error *error);
void ce_column_clear(column *target);

/* The array's validity bits, for a struct or any type that has them. */
validity ce_arrow_validity(const struct ArrowArray *array, size_t skipped);

#endif
