/* When the count kernel applies, and its portable form. */
#include "history/log/count_kernel.h"

#include "history/log/window.h"

#define LANES 4
#define TARGET
#include "history/log/count_kernel_body.h"

/* The kernel counts in 32 bits, and takes the reach from a time with no check for overflow. */
bool ce_can_count_quickly(const catenc_history *history, const window *own, const event_list *rows,
                          size_t first) {
    const feature *asked = own->asked;
    return rows == &history->log && !rows->rests && history_kind_of(asked)->needs == 0 &&
           !asked->unit && !own->may_meet_forgotten && asked->missing.kind == RULE_CATEGORY &&
           history->recorded <= INT32_MAX &&
           own->total <= INT32_MAX - (history->recorded - own->end) &&
           rows->wholes[first] > INT64_MIN + own->reach.whole;
}

int64_t ce_count_quickly(const catenc_history *history, window *own, size_t first, size_t count,
                         double *values) {
    ce_window_slide(history, own, event_time(&history->log, first));
#ifdef __x86_64__
    if (history->dictionaries[own->asked->vocabulary]->uses_avx2)
        return ce_count_rows_avx2(history, own, first, count, values);
#endif
    return count_rows(history, own, first, count, values);
}
