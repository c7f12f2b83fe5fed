/* The key rule for values that are not text. */
#ifndef CATENC_KEYS_SCALAR_H
#define CATENC_KEYS_SCALAR_H

#include "keys/column.h"

/* The key of a valid row of a boolean, number, decimal, UUID or instant column. */
key ce_scalar_key(const column *source, size_t row, char printed[CATENC_KEY_BUFFER]);

#endif
