/* Lists, words and folding. An input is one cell, which a batch and a lone row must read alike. */
#include "fuzz.h"

static void check(const char *features, const char *options, catenc_text cell) {
    const catenc_text cells[] = {cell, {cell.data, cell.length / 2}, {"['a']", 5}};
    catenc_batch *batch;
    catenc_tally *tally;
    catenc_model *model;
    catenc_encoder *encoder;
    const size_t rows = strstr(features, "each(x)") ? 1 : 3; /* half a list is none */
    REQUIRE(catenc_batch_create(0, (int64_t)rows, &batch, NULL) == CATENC_OK);
    REQUIRE(catenc_batch_add_texts(batch, "x", cells, NULL) == CATENC_OK);
    REQUIRE(catenc_tally_create(features, options, &tally, NULL) == CATENC_OK);
    if (catenc_tally_add(tally, batch, 1, NULL) == CATENC_OK) {
        double together[3 * 4], alone[4];
        const catenc_matrix matrix = {.values = together, .row_stride = 4, .column_stride = 1};
        REQUIRE(catenc_tally_freeze(tally, 1, &model, NULL, NULL) == CATENC_OK);
        REQUIRE(catenc_encoder_create(model, &encoder, NULL) == CATENC_OK);
        REQUIRE(catenc_encoder_transform(encoder, batch, 1, &matrix, NULL) == CATENC_OK);
        REQUIRE(catenc_encoder_transform_row(encoder, &cell, alone, NULL) == CATENC_OK);
        for (size_t i = 0; i < 4; i++)
            REQUIRE(alone[i] == together[i]);
        REQUIRE(alone[0] >= 1);
        catenc_encoder_free(encoder);
        catenc_model_free(model);
    }
    catenc_tally_free(tally);
    catenc_batch_free(batch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const terms[] = {"each(x)", "each(x, sep=|)", "words(x)",
                                        "each(folded(x), sep=ab)", "prefix(folded(x), 3)"};
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
        char features[128];
        snprintf(features, sizeof features, "count(%s), hash(%s, buckets=3)", terms[i], terms[i]);
        check(features, size % 2 ? "keys=exact" : "missing=[NA, 0]",
              (catenc_text){(const char *)data, size});
    }
    return 0;
}
