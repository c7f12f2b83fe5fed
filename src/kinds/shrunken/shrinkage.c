#include "kinds/shrunken/shrinkage.h"

#include <math.h>

enum { ROUNDS = 8 };

#define FIRST_M 10.0
#define LEAST_M 0.05
#define MOST_M 1e4

static double *group_at(const shrinkage *estimate, size_t index) {
    return estimate->groups + index * (GROUP_DEVIATIONS + estimate->outputs);
}

bool ce_shrinkage_grow(shrinkage *estimate, size_t index) {
    size_t size = (index + 1) * (GROUP_DEVIATIONS + estimate->outputs);
    estimate->failed |= !ce_reserve((void *)&estimate->groups, size, sizeof(double));
    if (!estimate->failed)
        estimate->group_count = index + 1;
    return !estimate->failed;
}

static double weight_of(const double *group, double m) {
    return group[GROUP_N] / (group[GROUP_N] + m);
}

static double between_variance(const shrinkage *estimate, double within, double m) {
    double weights = 0;
    double squared_weights = 0;
    double between = 0;
    for (size_t i = 1; i < estimate->group_count; i++) {
        const double *group = group_at(estimate, i);
        if (group[GROUP_CATEGORIES] == 0)
            continue;
        double w = weight_of(group, m);
        weights += w * group[GROUP_CATEGORIES];
        squared_weights += w * w * group[GROUP_CATEGORIES];
        between +=
            w * w * (group[GROUP_SQUARES] - group[GROUP_CATEGORIES] * within / group[GROUP_N]);
    }
    /* Moves each output's squares from the pool's mean to the weighted mean of means. */
    for (size_t output = 0; output < estimate->outputs; output++) {
        double centre = 0;
        double pull = 0;
        for (size_t i = 1; i < estimate->group_count; i++) {
            const double *group = group_at(estimate, i);
            double w = weight_of(group, m);
            centre += w * group[GROUP_DEVIATIONS + output];
            pull += w * w * group[GROUP_DEVIATIONS + output];
        }
        centre /= weights;
        between += centre * (centre * squared_weights - 2 * pull);
    }
    return between / squared_weights;
}

double ce_shrinkage_m(const shrinkage *estimate, double squares, double rows, double row_weight) {
    double freedom = 0;
    double categories = 0;
    for (size_t i = 1; i < estimate->group_count; i++) {
        const double *group = group_at(estimate, i);
        freedom += (group[GROUP_N] - 1) * group[GROUP_CATEGORIES];
        squares -= group[GROUP_N] * group[GROUP_SQUARES];
        categories += group[GROUP_CATEGORIES];
    }
    const double least = LEAST_M * row_weight;
    const double most = MOST_M * row_weight;
    double m = FIRST_M * row_weight;
    if (rows > 0)
        freedom = rows - categories;
    if (freedom <= 0)
        return m;
    if (categories < 2) /* nothing lies between, whatever rounding may say */
        return most;
    double within = MAX(squares, 0) / freedom;
    for (int round = 0; round < ROUNDS; round++) {
        double between = between_variance(estimate, within, m);
        m = between > 0 ? fmin(fmax(within / between, least), most) : most;
    }
    return m;
}
