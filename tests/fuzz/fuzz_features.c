/* The feature language. An input is features and, after a semicolon, options. */
#include "fuzz.h"

/* A file holds the features as text, so whatever parses must print as text that parses the same. */
static void require_round_trip(const catenc_tally *tally) {
    void *first, *second;
    size_t first_size, second_size;
    catenc_tally *loaded;
    REQUIRE(catenc_tally_to_bytes(tally, &first, &first_size, NULL) == CATENC_OK);
    REQUIRE(catenc_tally_from_bytes(first, first_size, &loaded, NULL) == CATENC_OK);
    REQUIRE(catenc_tally_to_bytes(loaded, &second, &second_size, NULL) == CATENC_OK);
    REQUIRE(first_size == second_size && memcmp(first, second, first_size) == 0);
    catenc_bytes_free(second);
    catenc_bytes_free(first);
    catenc_tally_free(loaded);
}

static void require_history_round_trip(catenc_history *history) {
    void *bytes;
    size_t size;
    catenc_history *loaded;
    REQUIRE(catenc_history_to_bytes(history, &bytes, &size, NULL) == CATENC_OK);
    REQUIRE(catenc_history_from_bytes(bytes, size, &loaded, NULL) == CATENC_OK);
    REQUIRE(catenc_history_compare(history, loaded, NULL) == CATENC_OK);
    catenc_history_free(loaded);
    catenc_bytes_free(bytes);
}

static void require_printable(const catenc_error *error) {
    for (const char *at = error->message; *at; at++)
        REQUIRE((unsigned char)*at >= ' ' || *at == '\n');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *features = terminated(data, size);
    char *options = strchr(features, ';');
    if (options)
        *options++ = '\0';
    catenc_error error;
    catenc_tally *tally = NULL;
    if (catenc_tally_create(features, options, &tally, &error) == CATENC_OK) {
        exercise_tally(tally);
        require_round_trip(tally);
    } else {
        require_printable(&error);
    }
    catenc_history *history = NULL;
    if (catenc_history_create(features, options ? options : "time=t", &history, &error) ==
        CATENC_OK) {
        exercise_history(history);
        require_history_round_trip(history);
    } else {
        require_printable(&error);
    }
    catenc_history_free(history);
    catenc_tally_free(tally);
    free(features);
    return 0;
}
