/* Keys times classes times folds can outgrow any machine, from a small table. The system may grant
 * such memory and then kill the process for using it, so the size is checked first. */
#ifndef CATENC_TALLY_MEMORY_CHECK_H
#define CATENC_TALLY_MEMORY_CHECK_H

#include "tally/tally.h"

typedef enum { ROOM_FOR_SUMS, ROOM_FOR_MODEL, ROOM_FOR_TRAINING } room_use; /* each with the last */

/* Fails if the target features need more memory than the process can ever have. */
/* `demands` is by accumulator, or NULL for the tally as it is. */
catenc_status ce_check_room(const catenc_tally *tally, const demand *demands, room_use use,
                            catenc_error *error);

#endif
