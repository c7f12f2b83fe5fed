/* Hashes and folds that may never change. The expected values come from scikit-learn's MurmurHash3
 * and from the definitions in docs/file-format.md. */
#include "keys/key.h"
#include "support/fitted.h"
#include "support/murmur.h"

TEST(murmur_is_the_same_however_it_is_fed) {
    static const struct {
        const char *text;
        int32_t hash;
    } cases[] = {{"", 0},
                 {"a", 1009084850},
                 {"ab", -1681926305},
                 {"abc", -1277324294},
                 {"abcd", 1139631978},
                 {"shop=A", -1126171464},
                 {"city=Zürich", 1973867927},
                 {"The quick brown fox jumps over the lazy dog", 776992547}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        size_t length = strlen(cases[i].text);
        assert_int_equal(naive_murmur(cases[i].text, length), cases[i].hash);
        for (size_t cut = 0; cut <= length; cut++) {
            murmur hash = {0};
            ce_murmur_add(&hash, cases[i].text, cut);
            ce_murmur_add(&hash, cases[i].text + cut, length - cut);
            assert_int_equal(ce_murmur_finish(&hash), cases[i].hash);
        }
    }
}

TEST(buckets_are_those_of_feature_hasher) {
    catenc_batch *rows = BATCH("shop: A B 7.0 Zürich _");
    fitted model =
        fit("hash(shop, buckets=1000, output=index), hash(shop, buckets=1, name=sign)", NULL, rows);
    assert_values(encode(&model, rows), 464, -1, 407, -1, 514, -1, 731, -1, -1, 0);
    fitted_free(&model);
}

TEST(the_frozen_hash_of_each_form_of_key) {
    static const struct {
        const char *text;
        uint64_t seed, hash;
    } cases[] = {{"7", 0, 0x64BF61B512FFABE7U},
                 {"-7", 1, 0x08CDC8CBC6058600U},
                 {NULL, 0, 0x2A98F501AF37E97FU},
                 {"", 0, 0x82876E1C4F0B438CU},
                 {"A", 0, 0x745642FEDB7BC787U},
                 {"007", 2, 0x5DE380A223EB1C9FU},
                 {"8 bytes!", 0, 0xEEDA3DC0032B13D2U},
                 {"9223372036854775808", 0, 0x1DCDE6476DC19F92U},
                 {"a-key-too-long-to-be-inline", UINT64_MAX, 0x0DDFD065BC3EB3E1U}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *text = cases[i].text;
        key value = ce_key_of_text(text, text ? strlen(text) : 0, true);
        assert_int_equal(ce_key_frozen_hash(value, cases[i].seed), cases[i].hash);
    }
}

enum { ROWS = 24 };

/* Row r is the one row of class r, which is therefore absent for just the rows of its fold. */
static void assert_folds(const char *options, catenc_batch *rows, const char *folds) {
    fitted model = fit_with_training("target(x)", options, rows);
    const double *values = encode_training(&model, rows);
    for (size_t row = 0; row < ROWS; row++)
        for (size_t other = 0; other < ROWS; other++)
            assert_int_equal(values[row * ROWS + other] == 0, folds[row] == folds[other]);
    fitted_free(&model);
}

TEST(seeded_folds) {
    catenc_batch *rows = counting_batch("y", 0, ROWS);
    assert_folds("target_type=multiclass", rows, "210433012434201023412031");
    assert_folds("target_type=multiclass, folds=9, seed=42", rows, "862704513516278340783624");
}

TEST(folds_by_key) {
    for (catenc_role role = CATENC_GROUP; role <= CATENC_ROW_ID; role++) {
        catenc_batch *rows = counting_batch("y", 0, ROWS);
        assert_ok(catenc_batch_assign(rows, role, "y", &last_error));
        assert_folds("target_type=multiclass, seed=3", rows, "340324341020000313320304");
    }
}

TEST(random_labels) {
    catenc_batch *rows = BATCH("x: A B 7 _ a-key-too-long-to-be-inline", "z: p q p q _");
    fitted model = fit("label(x, order=random), label(x*z, order=random)", "seed=5", rows);
    assert_values(encode(&model, rows), 3, 4, 0, 3, 1, 1, 4, 0, 2, 2);
    fitted_free(&model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(murmur_is_the_same_however_it_is_fed),
        cmocka_unit_test(buckets_are_those_of_feature_hasher),
        cmocka_unit_test(the_frozen_hash_of_each_form_of_key),
        cmocka_unit_test(seeded_folds),
        cmocka_unit_test(folds_by_key),
        cmocka_unit_test(random_labels),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
