/* count and frequency: n, and n / N. */
#include "encodings/encoding.h"

static double count_value(const feature *asked, double n, double total) {
    (void)total;
    return asked->log ? log1p(n) : n;
}

static double frequency_value(const feature *asked, double n, double total) {
    (void)asked;
    return total > 0 ? n / total : 0;
}

/* Most categories share a few small counts, whose values are worked out once. */
static catenc_status fill_less(const evidence *known, double own_rows, value_table *table,
                               catenc_error *error) {
    enum { SMALL_COUNTS = 64 };
    const feature *asked = known->asked;
    const pool *within = &known->within;
    double (*value)(const feature *, double, double) = encoding_of(asked)->of_count;
    double total = within->total - own_rows;
    double small[SMALL_COUNTS];
    for (int n = 0; n < SMALL_COUNTS; n++)
        small[n] = value(asked, MAX(n - own_rows, 0), total);
    TRY(ce_table_allocate(table, within->size, 1, 1, error));
    if (value == count_value && !asked->log && own_rows == 0 && !within->places) {
        memcpy(table->values, within->counts, within->size * sizeof(double));
        return CATENC_OK;
    }
    for (size_t id = 0; id < within->size; id++) {
        double n = pool_count(within, id);
        table->values[id] = n < SMALL_COUNTS && n == (double)(int)n
                                ? small[(int)n]
                                : value(asked, MAX(n - own_rows, 0), total);
    }
    return CATENC_OK;
}

static catenc_status fill(const evidence *known, value_table *table, value_table *training,
                          catenc_error *error) {
    if (training && known->asked->exclude_self)
        TRY(fill_less(known, 1, training, error));
    return fill_less(known, 0, table, error);
}

static const char *check(const feature *parsed) {
    if (parsed->exclude_self && parsed->unit)
        return "exclude_self cannot go with unit, since a unit may have other rows; drop one";
    if (parsed->exclude_self && feature_pools(parsed))
        return "exclude_self cannot go with min_count, min_frequency or max_categories; drop one";
    return NULL;
}

enum { OPTIONS_OF_COUNTS = OPTIONS_OF_VOCABULARY | OPTION_UNIT | OPTION_EXCLUDE_SELF };

const encoding ce_count = {
    .language = {"count", OPTIONS_OF_COUNTS | OPTION_LOG, {RULE_NUMBER, 0}, .check = check},
    .fill = fill,
    .of_count = count_value,
};

const encoding ce_frequency = {
    .language = {"frequency", OPTIONS_OF_COUNTS, {RULE_NUMBER, 0}, .check = check},
    .fill = fill,
    .of_count = frequency_value,
};
