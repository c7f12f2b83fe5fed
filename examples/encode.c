/* Fits a model from arrays, saves it, loads it back, and encodes one row. It is C and C++:
 *
 *   cc encode.c $(pkg-config --cflags --libs catenc) -o encode */
#include <stdio.h>

#include <catenc/catenc.h>

enum { ROWS = 10 };

static const char *const shops[ROWS] = {"A", "B", "A", "C", "B", "A", "C", "B", "A", "C"};
static const double returned[ROWS] = {0, 1, 0, 0, 1, 1, 0, 1, 0, 0};

/* CATENC_OK is 0, so a chain of || stops at the first call that fails. */
static int train(const char *path, catenc_error *error) {
    const char *features = "count(shop), frequency(shop), target(shop, m=2)";
    catenc_batch *batch = NULL;
    catenc_tally *tally = NULL;
    catenc_model *model = NULL;
    int failed = catenc_batch_create(0, ROWS, &batch, error) ||
                 catenc_batch_add_strings(batch, "shop", shops, error) ||
                 catenc_batch_add_doubles(batch, "returned", returned, error) ||
                 catenc_batch_assign(batch, CATENC_TARGET, "returned", error) ||
                 catenc_tally_create(features, NULL, &tally, error) ||
                 catenc_tally_add(tally, batch, 0, error) ||
                 catenc_tally_freeze(tally, 0, &model, NULL, error) ||
                 catenc_model_save(model, path, error);
    catenc_model_free(model);
    catenc_tally_free(tally);
    catenc_batch_free(batch);
    return failed;
}

static int serve(const char *path, catenc_error *error) {
    const catenc_text row[] = {{"B", 1}};
    double values[3];
    catenc_model *model = NULL;
    catenc_encoder *encoder = NULL;
    int failed = catenc_model_load(path, &model, error) ||
                 catenc_encoder_create(model, &encoder, error) ||
                 catenc_encoder_transform_row(encoder, row, values, error);
    if (!failed)
        printf("B: count %g, frequency %g, target %g\n", values[0], values[1], values[2]);
    catenc_encoder_free(encoder);
    catenc_model_free(model);
    return failed;
}

int main(void) {
    catenc_error error;
    if (train("shop.catenc", &error) || serve("shop.catenc", &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    return 0;
}
