/* The loaders. Each input gets its true length and checksum, so that the parsers see it. */
#include "base/hash.h"
#include "fuzz.h"

enum { LENGTH_AT = 16, HEADER_BYTES = 24, CHECKSUM_BYTES = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < HEADER_BYTES + CHECKSUM_BYTES)
        return 0;
    char *file = malloc(size);
    REQUIRE(file);
    memcpy(file, data, size);
    memcpy(file + LENGTH_AT, &(uint64_t){size}, sizeof(uint64_t));
    const size_t body = size - CHECKSUM_BYTES;
    memcpy(file + body, &(uint32_t){ce_crc32(file, body)}, CHECKSUM_BYTES);

    catenc_model *model;
    catenc_tally *tally;
    catenc_history *history;
    if (catenc_model_from_bytes(file, size, &model, NULL) == CATENC_OK)
        exercise_model(model, NULL);
    if (catenc_tally_from_bytes(file, size, &tally, NULL) == CATENC_OK)
        exercise_tally(tally);
    if (catenc_history_from_bytes(file, size, &history, NULL) == CATENC_OK)
        exercise_history(history);
    catenc_history_free(history);
    catenc_tally_free(tally);
    catenc_model_free(model);
    free(file);
    return 0;
}
