/* Choosing between a vector kernel and its portable twin. No result may depend on the choice. */
#ifndef CATENC_BASE_CPU_H
#define CATENC_BASE_CPU_H

#include <stdbool.h>
#include <stdlib.h>

/* Compiles one function for AVX2, whatever the build's flags. Call it only if may_use_avx2. */
#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2")))
#else
#define AVX2
#endif

/* CATENC_PORTABLE in the environment, unless it is empty or 0, forces the portable kernels. */
static inline bool may_use_avx2(void) {
#ifdef __x86_64__
    const char *portable = getenv("CATENC_PORTABLE");
    return __builtin_cpu_supports("avx2") && !(portable && *portable && *portable != '0');
#else
    return false;
#endif
}

#endif
