/* What a fuzzer defines, and what they share. A fault is a crash, a leak or a failed REQUIRE. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "catenc/history.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(claim)                                                                             \
    ((claim) ? (void)0 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #claim), abort()))

/* A copy with a terminator, to be freed. */
char *terminated(const uint8_t *data, size_t size);

/* Each puts the handle through all that it can do, on a few rows. Refusals are no fault. */
void exercise_model(const catenc_model *model, const catenc_training *training);
void exercise_tally(catenc_tally *tally);
void exercise_history(catenc_history *history);

#endif
