/* Saving and loading, and files that must be refused. */
#include <errno.h>
#include <unistd.h>

#include "base/platform.h"
#include "support/sample.h"

#define FEATURES                                                                                   \
    "count(word, log=true), frequency(number, missing=nan), target(word*few, unknown=-2), "        \
    "label(number, order=random, start=1, unknown=0), target(number, m=2.5, name=\"a, b\")"

static fitted small_model(void) {
    return fit("target(x), label(x*z), label(z, order=[q, p])", NULL,
               BATCH("x: A B _ A", "z: p q p p", "y: no yes no yes"));
}

static void assert_same_table(catenc_table *left, catenc_table *right) {
    assert_int_equal(catenc_table_rows(left), catenc_table_rows(right));
    for (size_t row = 0; row < catenc_table_rows(left); row++) {
        for (size_t column = 0; column < catenc_table_columns(left); column++) {
            const char *name = catenc_table_name(left, column);
            const char *texts[] = {text_at(left, row, name), text_at(right, row, name)};
            assert_string_equal(texts[0] ? texts[0] : "", texts[1] ? texts[1] : "");
            assert_near(number_at(left, row, name), number_at(right, row, name));
        }
    }
    catenc_table_free(left);
    catenc_table_free(right);
}

TEST(a_loaded_model_encodes_reports_and_saves_the_same) {
    sample_shape shape = {.rows = 3000, .categories = 500, .missing_share = 0.1};
    sample train = sample_create(shape);
    shape.categories *= 2;
    sample fresh = sample_create(shape);
    sample_plan plan = {.options = "seed=9, folds=25"};
    fitted saved = sample_fit(&train, FEATURES, plan), loaded = {.outputs = saved.outputs};

    void *bytes = NULL;
    size_t size;
    assert_ok(catenc_model_to_bytes(saved.model, &bytes, &size, &last_error));
    char *unaligned = allocate(size + 1, 1);
    memcpy(unaligned + 1, bytes, size);
    catenc_bytes_free(bytes);
    assert_ok(catenc_model_from_bytes(unaligned + 1, size, &loaded.model, &last_error));
    free(unaligned);
    assert_ok(catenc_encoder_create(loaded.model, &loaded.encoder, &last_error));

    double *expected = sample_encode(&fresh, &saved, plan);
    double *actual = sample_encode(&fresh, &loaded, plan);
    assert_memory_equal(actual, expected, fresh.rows * saved.outputs * sizeof *actual);
    assert_same_file(saved.model, loaded.model);
    for (catenc_topic topic = CATENC_OUTPUTS; topic <= CATENC_WARNINGS; topic++)
        assert_same_table(model_report(&saved, topic), model_report(&loaded, topic));
    assert_same_table(encoder_report(&saved, CATENC_WARNINGS),
                      encoder_report(&loaded, CATENC_WARNINGS));
    free(actual);
    free(expected);
    fitted_free(&loaded);
    fitted_free(&saved);
    sample_free(&fresh);
    sample_free(&train);
}

TEST(saving_replaces_a_file_and_leaves_nothing_beside_it) {
    char folder[] = "model-file-XXXXXX", path[64];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/model.catenc", folder);
    fitted old = small_model(), new = fit("count(x)", "keys=exact", BATCH("x: 7.0"));
    assert_ok(catenc_model_save(old.model, path, &last_error));
    assert_ok(catenc_model_save(new.model, path, &last_error));
    catenc_model *loaded = NULL;
    assert_ok(catenc_model_load(path, &loaded, &last_error));
    assert_same_file(loaded, new.model);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(folder), 0);

    catenc_model *absent = NULL;
    assert_fails(catenc_model_load(path, &absent, &last_error), CATENC_IO_ERROR, path);
    assert_int_equal(last_error.system_error, ENOENT);
    assert_fails(catenc_model_save(new.model, path, &last_error), CATENC_IO_ERROR, path);
    assert_int_equal(last_error.system_error, ENOENT);
    catenc_model_free(loaded);
    fitted_free(&new);
    fitted_free(&old);
}

TEST(the_file_writes_every_default_out) {
    static const char *const defaults[] = {"m=auto",       "unknown=prior", "missing=category",
                                           "order=sorted", "start=0",       "folds=5",
                                           "seed=0",       "keys=canonical"};
    fitted model = small_model();
    void *bytes = NULL;
    size_t size;
    assert_ok(catenc_model_to_bytes(model.model, &bytes, &size, &last_error));
    for (size_t i = 0; i < COUNT(defaults); i++)
        if (!memmem(bytes, size, defaults[i], strlen(defaults[i])))
            fail_msg("the file lacks %s", defaults[i]);
    catenc_bytes_free(bytes);
    fitted_free(&model);
}

/* Loads from a copy of exactly this size, so that a read past its end is caught. */
static void assert_refused(const void *bytes, size_t size) {
    void *copy = memcpy(allocate(size, 1), bytes, size);
    catenc_model *model = NULL;
    assert_fails(catenc_model_from_bytes(copy, size, &model, &last_error), CATENC_BAD_FILE, "");
    assert_null(model);
    free(copy);
}

TEST(every_cut_every_flipped_bit_and_any_addition_is_refused) {
    fitted model = small_model();
    void *saved = NULL;
    size_t size;
    assert_ok(catenc_model_to_bytes(model.model, &saved, &size, &last_error));
    unsigned char *bytes = memcpy(allocate(size + 1, 1), saved, size);
    assert_refused(bytes, size + 1);
    for (size_t position = 0; position < size; position++) {
        assert_refused(bytes, position);
        for (unsigned bit = 0; bit < 8; bit++) {
            bytes[position] ^= 1U << bit;
            assert_refused(bytes, size);
            bytes[position] ^= 1U << bit;
        }
    }
    free(bytes);
    catenc_bytes_free(saved);
    fitted_free(&model);
}

TEST(a_file_of_another_kind_is_called_so) {
    static const char table[] = "shop,city,device,amount\nB,Nice,phone,64\nD,Paris,laptop,18.5\n";
    assert_refused(table, sizeof table);
    assert_contains(last_error.message, "not a catenc");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loaded_model_encodes_reports_and_saves_the_same),
        cmocka_unit_test(saving_replaces_a_file_and_leaves_nothing_beside_it),
        cmocka_unit_test(the_file_writes_every_default_out),
        cmocka_unit_test(every_cut_every_flipped_bit_and_any_addition_is_refused),
        cmocka_unit_test(a_file_of_another_kind_is_called_so),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
