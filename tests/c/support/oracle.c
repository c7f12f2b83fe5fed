#include "support/oracle.h"

#include "support/murmur.h"
#include "support/oracle_pool.h"

static long double shrunk(const pool *self, const category *own, size_t target, long double m) {
    return (own->sums[target] + m * self->priors[target]) / (own->n + m);
}

static long double logit(long double share) {
    return logl(share / (1 - share));
}

static size_t output_count(const pool *self) {
    if (self->feature.kind == KIND_ONEHOT)
        return self->code_count - self->feature.drop_first;
    return self->feature.kind == KIND_TARGET ? self->target_count : 1;
}

static long double seen_value(const pool *self, const category *own, size_t output,
                              long double excluded) {
    switch (self->feature.kind) {
    case KIND_COUNT:
        return self->feature.log ? log1pl(own->n - excluded) : own->n - excluded;
    case KIND_FREQUENCY:
        return self->n > excluded ? (own->n - excluded) / (self->n - excluded) : 0;
    case KIND_LABEL:
        return (long double)own->code + self->feature.start;
    case KIND_ONEHOT:
        return own->code == output + self->feature.drop_first;
    case KIND_WOE:
        return logit(shrunk(self, own, 0, self->m)) - logit(self->priors[0]);
    default:
        return shrunk(self, own, output, self->m);
    }
}

static long double unseen_value(const pool *self, size_t output) {
    const oracle_feature *feature = &self->feature;
    if (feature->unknown.given && !self->folds)
        return feature->unknown.value;
    if (feature->unknown_is_rare && rare_group(self)->is_seen &&
        (rare_group(self)->n > 0 || !self->folds))
        return seen_value(self, rare_group(self), output, 0);
    if (feature->kind != KIND_TARGET)
        return feature->kind == KIND_LABEL ? -1 : 0;
    if (feature->unknown_is_rare && !rare_group(self)->is_seen)
        return shrunk(self, &self->once_seen, output, 10 * self->n / self->row_count);
    return self->priors[output];
}

static void encode_row(const pool *self, const sample *rows, size_t row, long double excluded,
                       oracle_result *result) {
    size_t index = category_of(self->feature, rows, row);
    const category *own = index < self->size ? group_of(self, index) : NULL;
    bool seen = own && (self->folds ? own->n > 0 : own->is_seen);
    bool missing = is_missing(self->feature, rows, row);
    result->missing += missing;
    result->unseen += !seen && !missing;
    double *values = result->values + row * result->outputs;
    for (size_t output = 0; output < result->outputs; output++) {
        if (missing && self->feature.missing.given)
            values[output] = self->feature.missing.value;
        else
            values[output] = (double)(seen ? seen_value(self, own, output, excluded)
                                           : unseen_value(self, output));
    }
}

/* A cross's parts each follow their length. */
static int32_t hash_of(oracle_feature feature, const sample *rows, size_t row) {
    char text[4 * KEY_ROOM];
    size_t length = (size_t)snprintf(text, sizeof text, "%s%s=", column_names[feature.column],
                                     feature.crossed ? "*few" : "");
    for (size_t part = 0; part <= feature.crossed; part++) {
        catenc_text key = sample_key(rows, part ? COLUMN_FEW : feature.column, row);
        for (size_t byte = 0; feature.crossed && byte < 4; byte++)
            text[length++] = (char)(key.data ? key.length >> 8 * byte : 0xFF);
        for (size_t byte = 0; key.data && byte < key.length; byte++)
            text[length++] = key.data[byte];
    }
    return naive_murmur(text, length);
}

static oracle_result encode_hashed(oracle_feature feature, const sample *rows) {
    oracle_result result = {.outputs = feature.gives_index ? 1 : feature.buckets};
    result.values = allocate(rows->rows * result.outputs, sizeof(double));
    for (size_t row = 0; row < rows->rows; row++) {
        int64_t hash = hash_of(feature, rows, row);
        size_t bucket = (size_t)llabs(hash) % feature.buckets;
        bool missing = !feature.crossed && is_missing(feature, rows, row);
        result.missing += missing;
        if (feature.gives_index)
            result.values[row] = missing ? -1 : (double)bucket;
        else if (!missing)
            result.values[row * result.outputs + bucket] = hash < 0 && !feature.no_sign ? -1 : 1;
    }
    return result;
}

static oracle_result encode_all(oracle_feature feature, const sample *train, const sample *rows,
                                bool excludes_self) {
    if (feature.kind == KIND_HASH)
        return encode_hashed(feature, rows);
    pool whole = count_pool(feature, train, NULL, NULL, 0);
    oracle_result result = {.outputs = output_count(&whole)};
    result.values = allocate(rows->rows * result.outputs, sizeof(double));
    for (size_t row = 0; row < rows->rows; row++)
        encode_row(&whole, rows, row, excludes_self ? given_weight(rows, row) : 0, &result);
    free(whole.categories);
    return result;
}

oracle_result oracle_encode(oracle_feature feature, const sample *train, const sample *rows) {
    return encode_all(feature, train, rows, false);
}

oracle_result oracle_encode_training(oracle_feature feature, const sample *train,
                                     const size_t *folds, size_t fold_count) {
    if (!oracle_needs_target(feature))
        return encode_all(feature, train, train, feature.exclude_self);
    pool whole = count_pool(feature, train, NULL, NULL, 0);
    oracle_result result = {.outputs = output_count(&whole)};
    result.values = allocate(train->rows * result.outputs, sizeof(double));
    for (size_t fold = 0; fold < fold_count; fold++) {
        pool others = count_pool(feature, train, &whole, folds, fold);
        for (size_t row = 0; row < train->rows; row++)
            if (folds[row] == fold)
                encode_row(&others, train, row, 0, &result);
        free(others.categories);
    }
    free(whole.categories);
    return result;
}
