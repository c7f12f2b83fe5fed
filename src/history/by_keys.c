/* Replaying statistics over the log. */
#include "history/history.h"

bool ce_can_replay_statistics(const catenc_history *history) {
    (void)history;
    return false;
}
