/* Keys times classes times folds can outgrow any machine, from a small table. The system may grant
 * such memory and then kill the process for using it, so the size is checked first. */
#ifndef CATENC_TALLY_MEMORY_CHECK_H
#define CATENC_TALLY_MEMORY_CHECK_H

#include "tally/state.h"

typedef enum {
    MEMORY_FOR_SUMS,
    MEMORY_FOR_MODEL,
    MEMORY_FOR_TRAINING
} memory_use; /* each includes those before it */

/* Fails if the target features need more memory than the process can ever have. `demands` is by
 * accumulator, or NULL for the tally as it is. */
catenc_status ce_check_memory(const catenc_tally *tally, const demand *demands, memory_use use,
                              catenc_error *error);

#endif
