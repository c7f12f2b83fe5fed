/* Models and tallies that are spoilt before they are written, so that their files' checksums are
 * right. */
#include "model/model.h"
#include "support/fitted.h"
#include "tally/state.h"

static void spoil(catenc_model *model, int fault) {
    value_table *onehot = &model->features[0].table;
    if (fault == 0)
        onehot->values[0] = (double)onehot->outputs;
    else if (fault == 1)
        onehot->rare_member = model->dictionaries[0]->size;
    else if (fault == 2)
        model->vocabularies[0].counts[0] = -1;
    else if (fault == 3)
        model->class_count = 0;
    else
        model->rows = 0;
}

TEST(a_model_whose_parts_do_not_fit_together_is_refused) {
    for (int fault = 0; fault < 5; fault++) {
        fitted model = fit("onehot(x), target(x)", NULL, BATCH("x: A B A", "y: no yes yes"));
        void *bytes = NULL;
        size_t size;
        spoil(model.model, fault);
        assert_ok(catenc_model_to_bytes(model.model, &bytes, &size, &last_error));
        catenc_model *loaded = NULL;
        assert_fails(catenc_model_from_bytes(bytes, size, &loaded, &last_error), CATENC_BAD_FILE,
                     "do not fit together");
        catenc_bytes_free(bytes);
        fitted_free(&model);
    }
}

TEST(a_tally_that_counted_more_rows_than_it_met_is_refused) {
    catenc_tally *tally = tally_of("count(x)", NULL, BATCH("x: A B A")), *loaded = NULL;
    void *bytes = NULL;
    size_t size;
    tally->counted_rows = tally->rows + 1;
    assert_ok(catenc_tally_to_bytes(tally, &bytes, &size, &last_error));
    assert_fails(catenc_tally_from_bytes(bytes, size, &loaded, &last_error), CATENC_BAD_FILE,
                 "do not fit together");
    catenc_bytes_free(bytes);
    catenc_tally_free(tally);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_whose_parts_do_not_fit_together_is_refused),
        cmocka_unit_test(a_tally_that_counted_more_rows_than_it_met_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
