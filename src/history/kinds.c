/* The table of a history's kinds, and their formulas. */
#include "history/kind.h"

static const char *check(const feature *parsed) {
    if (isnan(parsed->m))
        return "m=auto needs the whole pool, which lies partly in the future; give a number, such "
               "as m=10";
    if (parsed->unknown.kind == RULE_ERROR || parsed->unknown.kind == RULE_RARE)
        return "every key is new to a history at first, so unknown must be a number or nan";
    if (parsed->kind->reads == READS_NUMBERS && !parsed->of)
        return "a history's statistic needs its column of numbers, as in of=amount; for the rate "
               "of "
               "a label use target";
    return NULL;
}

static double *counts(const feature *asked, sights *tile) {
    if (!asked->log)
        return tile->counts;
    for (size_t i = 0; i < tile->count; i++)
        tile->values[i] = log1p(tile->counts[i]);
    return tile->values;
}

static double *frequencies(const feature *asked, sights *tile) {
    (void)asked;
    for (size_t i = 0; i < tile->count; i++)
        tile->values[i] = tile->counts[i] / MAX(tile->pool_counts[i], 1);
    return tile->values;
}

static double *shrunken_means(const feature *asked, sights *tile) {
    for (size_t i = 0; i < tile->count; i++) {
        const double n = tile->counts[i];
        const double pool_mean =
            tile->pool_counts[i] > 0 ? tile->pool_sums[i] / tile->pool_counts[i] : asked->prior;
        tile->values[i] =
            n > 0 ? (tile->sums[i] + asked->m * pool_mean) / (n + asked->m) : pool_mean;
    }
    return tile->values;
}

static double sum_of(const summary *seen, double age) {
    (void)age;
    return fixed_value(seen->sum);
}

static double mean_of(const summary *seen, double age) {
    return sum_of(seen, age) / (double)seen->count;
}

static double deviation_of(const summary *seen, double age) {
    (void)age;
    return ce_summary_deviation(seen);
}

static double least_of(const summary *seen, double age) {
    (void)age;
    return seen->least;
}

static double greatest_of(const summary *seen, double age) {
    (void)age;
    return seen->greatest;
}

static double last_of(const summary *seen, double age) {
    (void)age;
    return seen->last;
}

static double age_of(const summary *seen, double age) {
    (void)seen;
    return age;
}

#define LANGUAGE(word, own_options, ...)                                                           \
    {                                                                                              \
        .name = (word),                                                                            \
        .options = OPTION_TIMES | OPTION_UNKNOWN | OPTION_MISSING | OPTION_NAME | (own_options),   \
        .is_history = true, .check = check, __VA_ARGS__                                            \
    }

static const history_kind count = {LANGUAGE("count", OPTION_UNIT | OPTION_LOG,
                                            .unknown = {RULE_NUMBER, 0}, .is_in_format_1 = true),
                                   .formula = counts, .shortcut = IS_COUNT};

static const history_kind frequency = {LANGUAGE("frequency", OPTION_UNIT,
                                                .unknown = {RULE_NUMBER, 0}, .reads_all_keys = true,
                                                .is_in_format_1 = true),
                                       .needs = NEEDS_POOL, .formula = frequencies};

static const history_kind target = {LANGUAGE("target", OPTION_M | OPTION_PRIOR,
                                             .unknown = {RULE_PRIOR, 0}, .reads = READS_LABELS,
                                             .reads_all_keys = true, .is_in_format_1 = true),
                                    .needs = NEEDS_SUMS | NEEDS_POOL, .formula = shrunken_means};

#define STATISTIC(word, of_nothing, what, function, way)                                           \
    {                                                                                              \
        LANGUAGE(word, OPTION_OF, .unknown = {RULE_NUMBER, of_nothing}, .reads = READS_NUMBERS),   \
            .needs = (what), .of_summary = (function), .shortcut = (way)                           \
    }

static const history_kind sum = STATISTIC("sum", 0, NEEDS_SUMS, sum_of, IS_SUM);
static const history_kind mean = STATISTIC("mean", NAN, NEEDS_SUMS, mean_of, IS_MEAN);
static const history_kind std =
    STATISTIC("std", NAN, NEEDS_SUMS | NEEDS_SQUARES, deviation_of, NO_SHORTCUT);
static const history_kind min = STATISTIC("min", NAN, NEEDS_LEAST, least_of, IS_LEAST);
static const history_kind max = STATISTIC("max", NAN, NEEDS_GREATEST, greatest_of, IS_GREATEST);
static const history_kind last = {LANGUAGE("last", OPTION_OF, .unknown = {RULE_NUMBER, NAN},
                                           .reads = READS_NUMBERS, .reads_order = true),
                                  .needs = NEEDS_NEWEST, .of_summary = last_of};

static const history_kind since = {LANGUAGE("since", 0, .unknown = {RULE_NUMBER, NAN}),
                                   .needs = NEEDS_NEWEST, .of_summary = age_of};

const feature_kind *const ce_history_kinds[] = {&count.language,
                                                &frequency.language,
                                                &target.language,
                                                &sum.language,
                                                &mean.language,
                                                &std.language,
                                                &min.language,
                                                &max.language,
                                                &last.language,
                                                &since.language,
                                                NULL};
