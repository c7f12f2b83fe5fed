#include "support/trial.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "support/random.h"

static bool one_in(uint64_t *state, size_t count) {
    return random_below(state, count) == 0;
}

static oracle_option maybe(uint64_t *state, double value) {
    return (oracle_option){one_in(state, 2), value};
}

static void draw_rules(uint64_t *state, oracle_feature *feature) {
    static const double unknowns[] = {-7, -7, NAN}, missings[] = {-9, -9, NAN};
    feature->unknown = maybe(state, unknowns[random_below(state, COUNT(unknowns))]);
    feature->missing = maybe(state, missings[random_below(state, COUNT(missings))]);
    feature->unknown_is_rare = one_in(state, 3);
    feature->unknown.given &= !feature->unknown_is_rare;
    if (one_in(state, 4))
        feature->min_count = (double)(1 + random_below(state, 6));
    if (one_in(state, 5))
        feature->min_frequency = one_in(state, 2) ? 0.01 : 0.1;
    if (one_in(state, 4))
        feature->max_categories = 1 + random_below(state, 14);
}

static void draw_count_options(uint64_t *state, oracle_feature *feature) {
    feature->log = feature->kind == KIND_COUNT && one_in(state, 2);
    feature->has_unit = one_in(state, 3);
    feature->unit = (sample_column)random_below(state, COLUMN_COUNT);
    feature->exclude_self = !feature->has_unit && !oracle_pools(*feature) && !one_in(state, 3);
}

static oracle_feature draw_feature(uint64_t *state, sample_shape shape) {
    static const double smoothings[] = {0, 0.5, 10, 300};
    oracle_feature feature = {.kind = (oracle_kind)random_below(state, KIND_TOTAL)};
    feature.column = one_in(state, 2) ? COLUMN_WORD : COLUMN_NUMBER;
    feature.crossed = one_in(state, 3);
    if (feature.kind == KIND_HASH) {
        feature.gives_index = one_in(state, 3);
        feature.buckets = 1 + random_below(state, feature.gives_index ? 1 << 30 : 20);
        feature.no_sign = one_in(state, 2);
        return feature;
    }
    if (feature.kind == KIND_WOE &&
        (shape.target == TARGET_REAL || shape.target == TARGET_MANY_TEXTS))
        feature.kind = KIND_TARGET;
    draw_rules(state, &feature);
    if (feature.kind == KIND_COUNT || feature.kind == KIND_FREQUENCY)
        draw_count_options(state, &feature);
    if (oracle_needs_target(feature)) {
        feature.m = maybe(state, smoothings[random_below(state, COUNT(smoothings))]);
        feature.m.given &= feature.kind != KIND_WOE || feature.m.value > 0;
    }
    if (feature.kind == KIND_LABEL) {
        feature.order = (oracle_order)random_below(state, ORDER_TOTAL);
        feature.start = (int)random_below(state, 3);
    }
    if (feature.kind == KIND_ONEHOT) {
        feature.drop_first = one_in(state, 2);
        if (shape.categories > 20 && !feature.max_categories) /* keeps the matrices small */
            feature.max_categories = 30;
    }
    return feature;
}

static void print_option(byte_buffer *out, const char *name, bool is_given, double value) {
    if (is_given)
        ce_buffer_print(out, ", %s=%.17g", name, value);
}

static void print_options(byte_buffer *out, oracle_feature feature) {
    static const char *const orders[] = {"sorted", "first", "count"};
    if (feature.kind == KIND_LABEL)
        ce_buffer_print(out, ", order=%s, start=%d", orders[feature.order], feature.start);
    if (feature.has_unit)
        ce_buffer_print(out, ", unit=%s", column_names[feature.unit]);
    ce_buffer_append_string(out, feature.log ? ", log=true" : "");
    ce_buffer_append_string(out, feature.exclude_self ? ", exclude_self=true" : "");
    ce_buffer_append_string(out, feature.unknown_is_rare ? ", unknown=rare" : "");
    ce_buffer_append_string(out, feature.drop_first ? ", drop=first" : "");
    ce_buffer_append_string(out, feature.no_sign ? ", signed=false" : "");
    ce_buffer_append_string(out, feature.gives_index ? ", output=index" : "");
    print_option(out, "m", feature.m.given, feature.m.value);
    print_option(out, "unknown", feature.unknown.given, feature.unknown.value);
    print_option(out, "missing", feature.missing.given, feature.missing.value);
    print_option(out, "min_count", feature.min_count > 0, feature.min_count);
    print_option(out, "min_frequency", feature.min_frequency > 0, feature.min_frequency);
    print_option(out, "max_categories", feature.max_categories, (double)feature.max_categories);
    print_option(out, "buckets", feature.buckets, (double)feature.buckets);
}

char *features_text(const oracle_feature *features, size_t count) {
    static const char *const kinds[] = {"count", "frequency", "label", "target",
                                        "woe",   "onehot",    "hash"};
    byte_buffer printed = {0}, *out = &printed;
    for (size_t i = 0; i < count; i++) {
        ce_buffer_print(out, "%s(%s%s, name=f%zu", kinds[features[i].kind],
                        column_names[features[i].column], features[i].crossed ? "*few" : "", i);
        print_options(out, features[i]);
        ce_buffer_append_string(out, ")\n");
    }
    char *finished;
    assert_ok(ce_buffer_finish(out, &finished, &last_error));
    char *text = strdup(finished);
    ce_release(finished);
    return text;
}

trial trial_of(sample_shape shape, const oracle_feature *features, size_t count, sample_plan plan) {
    trial self = {.seed = shape.seed, .shape = shape, .feature_count = count, .plan = plan};
    assert_true(count <= MOST_TRIAL_FEATURES);
    memcpy(self.features, features, count * sizeof *features);
    self.text = features_text(features, count);
    self.train = sample_create(shape);
    self.fresh = sample_create((sample_shape){.seed = ~shape.seed,
                                              .rows = shape.rows,
                                              .categories = shape.categories * 2,
                                              .splits = 2,
                                              .missing_share = 0.1});
    return self;
}

trial trial_draw(uint64_t seed, fold_source folds) {
    static const char *const options[] = {NULL, "folds=3, seed=7", "folds=10, seed=123456"};
    uint64_t state = seed * 4 + folds;
    sample_shape shape = {.seed = state,
                          .target = (target_shape)(seed % TARGET_TOTAL),
                          .weights = (weight_shape)(seed / TARGET_TOTAL % WEIGHTS_TOTAL)};
    shape.rows = 60 + random_below(&state, 500);
    shape.categories = 1 + random_below(&state, one_in(&state, 2) ? 12 : 300);
    shape.missing_share = one_in(&state, 3) ? 0 : 0.1;
    shape.splits = folds == FOLDS_GIVEN      ? 2 + random_below(&state, 6)
                   : folds == FOLDS_BY_GROUP ? 30
                                             : 0;
    oracle_feature features[MOST_TRIAL_FEATURES];
    size_t count = 1 + random_below(&state, COUNT(features));
    for (size_t i = 0; i < count; i++)
        features[i] = draw_feature(&state, shape);
    sample_plan plan = {.threads = 1, .folds = folds, .batch_rows = random_below(&state, 300)};
    plan.options = folds == FOLDS_GIVEN ? NULL : options[random_below(&state, COUNT(options))];
    return trial_of(shape, features, count, plan);
}

void trial_free(trial *self) {
    sample_free(&self->train);
    sample_free(&self->fresh);
    free(self->text);
}

void trial_check(const trial *self, double *actual, const double *expected, size_t count,
                 double tolerance) {
    for (size_t i = 0; i < count; i++)
        if (!same_bits(&actual[i], &expected[i], 1) &&
            !(tolerance > 0 && is_near(actual[i], expected[i], tolerance)))
            fail_msg("seed %u, value %zu: %.17g, not %.17g, from\n%s", (unsigned)self->seed, i,
                     actual[i], expected[i], self->text);
    free(actual);
}
