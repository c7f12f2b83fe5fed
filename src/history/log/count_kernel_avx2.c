/* The count kernel for processors with AVX2. */
#include "history/log/count_kernel.h"

#ifdef __x86_64__
#define LANES 8
#define TARGET __attribute__((target("avx2")))
#include "history/log/count_kernel_body.h"

TARGET int64_t ce_count_rows_avx2(const catenc_history *history, window *own, size_t first,
                                  size_t count, double *values) {
    return count_rows(history, own, first, count, values);
}
#endif
