/* The vectors that affinity has learnt for a column's keys. */
#include "dictionary/order.h"
#include "kinds/affinity/affinity.h"
#include "report/report.h"

typedef struct {
    size_t feature;
    size_t side;
} embedded;

static catenc_status find_embedded(const fit_plan *plan, const char *wanted, const char *name,
                                   embedded *found, catenc_error *error) {
    suggestion nearest = {.word = wanted};
    const feature *example = NULL;
    *found = (embedded){NO_INDEX, 0};
    for (size_t i = 0; i < plan->feature_count; i++) {
        const feature *asked = &plan->features[i];
        if (model_kind_of(asked) != &ce_affinity || (name && strcmp(asked->name, name) != 0))
            continue;
        example = example ? example : asked;
        for (size_t side = 0; side < 2; side++) {
            ce_suggestion_offer(&nearest, asked->parts[side]->name);
            if (strcmp(asked->parts[side]->name, wanted) != 0)
                continue;
            if (found->feature != NO_INDEX)
                return FAIL(error, CATENC_BAD_USAGE,
                            "both %s and %s have vectors for %s; name one as the feature",
                            feature_quote(&plan->features[found->feature]).text,
                            feature_quote(asked).text, ce_quote_name(wanted).text);
            *found = (embedded){i, side};
        }
    }
    if (found->feature != NO_INDEX)
        return CATENC_OK;
    if (example)
        return FAIL(error, CATENC_NO_COLUMN, "the model has no vectors for %s%s; %s %s%s",
                    ce_quote_name(wanted).text, name ? " in that feature" : "",
                    nearest.best ? "did you mean" : "name a column such as",
                    ce_quote_name(nearest.best ? nearest.best : example->parts[0]->name).text,
                    nearest.best ? "?" : "");
    if (name)
        return FAIL(error, CATENC_NO_COLUMN,
                    "the model has no affinity feature named %s; its summary lists the names",
                    ce_quote_name(name).text);
    return FAIL(error, CATENC_NO_COLUMN,
                "the model has no vectors; fit it with a feature such as affinity(user*item)");
}

catenc_status catenc_model_embedding(const catenc_model *model, const char *wanted,
                                     const char *name, catenc_table **result, catenc_error *error) {
    *result = NULL;
    embedded found;
    TRY(find_embedded(model->plan, wanted, name, &found, error));
    const feature *asked = &model->plan->features[found.feature];
    const double *fit = model->features[found.feature].table.state.numbers;
    const vocabulary keys = model_keys(model, asked->vocabulary);
    const dictionary *own = keys.parts[found.side];
    uint32_t *ids;
    TRY(ce_sorted_ids(own, &ids, error));
    catenc_table table = {.columns = 1 + (size_t)asked->rank};
    ce_table_add_string(&table, wanted);
    for (size_t place = 1; place < table.columns; place++)
        ce_table_print(&table, "factor_%zu", place);
    for (size_t row = 0; row < own->size; row++) {
        char buffer[NUMBER_TEXT];
        ce_table_add_text(&table, ce_key_text(dictionary_key(own, ids[row]), buffer));
        for (size_t place = 1; place < table.columns; place++)
            ce_table_add_number(&table,
                                fit[affinity_place(asked, &keys, found.side, ids[row]) + place]);
    }
    ce_release(ids);
    return ce_table_finish(&table, CATENC_OK, result, error);
}
