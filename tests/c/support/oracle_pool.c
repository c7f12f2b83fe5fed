#include "support/oracle_pool.h"

/* ---- Counting ---- */

/* Whether this is a category, or the rare group, as an estimate sees it. */
static bool stands_alone(const category *each) {
    return each->n > 0 && !each->is_rare;
}

static long double row_weight(const pool *self, size_t row) {
    bool held = self->folds && self->folds[row] == self->held_fold;
    bool left = self->feature.missing.given && is_missing(self->feature, self->rows, row);
    return held || left ? 0 : given_weight(self->rows, row);
}

/* Two classes are read as one number, which marks the later. */
static void find_classes(pool *self) {
    bool is_met[MOST_CLASSES] = {0};
    size_t count = 0;
    for (size_t row = 0; self->rows->has_classes && row < self->rows->rows; row++)
        is_met[(size_t)self->rows->targets[row]] |= given_weight(self->rows, row) > 0;
    for (size_t class = 0; class < MOST_CLASSES; class ++)
        if (is_met[class])
            self->classes[count++] = class;
    if (count == 2)
        self->classes[0] = self->classes[1];
    self->target_count = count > 2 ? count : 1;
}

static long double label_of(const pool *self, size_t row, size_t target) {
    double label = self->rows->targets[row];
    return self->rows->has_classes ? label == (double)self->classes[target] : label;
}

static void count_rows(pool *self) {
    bool are_whole = true;
    for (size_t row = 0; row < self->rows->rows; row++)
        are_whole &= given_weight(self->rows, row) == floorl(given_weight(self->rows, row));
    for (size_t row = 0; row < self->rows->rows; row++) {
        long double weight = row_weight(self, row);
        category *own = &self->categories[category_of(self->feature, self->rows, row)];
        if (weight == 0)
            continue;
        if (!own->is_seen)
            own->first_row = row;
        own->is_seen = true;
        own->is_missing_key = !self->feature.crossed && is_missing(self->feature, self->rows, row);
        own->n += weight;
        self->n += weight;
        own->rows += are_whole ? weight : 1;
        self->row_count += are_whole ? weight : 1;
        for (size_t target = 0; target < self->target_count; target++) {
            own->sums[target] += weight * label_of(self, row, target);
            self->priors[target] += weight * label_of(self, row, target);
        }
    }
    for (size_t target = 0; target < self->target_count; target++)
        self->priors[target] /= self->n;
}

/* Goes through the rows unit by unit, so that a category has only its last unit to remember. */
static void count_units(pool *self) {
    const size_t *units = self->rows->levels[self->feature.unit];
    size_t *last_units = allocate(self->size, sizeof *last_units);
    self->n = 0;
    for (size_t i = 0; i < self->size; i++)
        self->categories[i].n = 0;
    for (size_t unit = 1; unit < self->rows->level_count[self->feature.unit]; unit++) {
        bool is_in_pool = false;
        for (size_t row = 0; row < self->rows->rows; row++) {
            if (units[row] != unit || row_weight(self, row) == 0)
                continue;
            size_t index = category_of(self->feature, self->rows, row);
            self->categories[index].n += last_units[index] != unit;
            last_units[index] = unit;
            is_in_pool = true;
        }
        self->n += is_in_pool;
    }
    free(last_units);
}

/* ---- Order and rarity ---- */

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

static int compare_keys(const sample *rows, sample_column column, size_t left_row,
                        size_t right_row) {
    size_t left = rows->levels[column][left_row], right = rows->levels[column][right_row];
    if (left == MISSING_LEVEL || right == MISSING_LEVEL)
        return COMPARE(left == MISSING_LEVEL, right == MISSING_LEVEL);
    if (column == COLUMN_NUMBER)
        return COMPARE(number_of_level(left), number_of_level(right));
    return strcmp(rows->keys[column][left], rows->keys[column][right]);
}

/* What qsort is sorting by: no two systems agree on qsort_r. */
static struct {
    const pool *within;
    oracle_order order;
} by;

static int compare_categories(const void *left_pointer, const void *right_pointer) {
    const sample *rows = by.within->rows;
    const category *left = *(category *const *)left_pointer;
    const category *right = *(category *const *)right_pointer;
    if (by.order == ORDER_FIRST)
        return COMPARE(left->first_row, right->first_row);
    if (by.order == ORDER_COUNT && left->n != right->n)
        return COMPARE(right->n, left->n);
    int order = compare_keys(rows, by.within->feature.column, left->first_row, right->first_row);
    return order ? order : compare_keys(rows, COLUMN_FEW, left->first_row, right->first_row);
}

/* The categories outside the rare group, ending with NULL. */
static category **rank(const pool *self, oracle_order order) {
    category **ranked = allocate(self->size + 1, sizeof *ranked);
    size_t count = 0;
    for (size_t i = 0; i < self->size; i++)
        if (self->categories[i].is_seen && !self->categories[i].is_rare)
            ranked[count++] = &self->categories[i];
    by.within = self;
    by.order = order;
    qsort((void *)ranked, count, sizeof *ranked, compare_categories);
    by.within = NULL;
    return ranked;
}

static void choose_rare(const pool *self) {
    const oracle_feature *feature = &self->feature;
    category **ranked = rank(self, ORDER_COUNT);
    size_t candidates = 0, kept = 0;
    for (category **each = ranked; *each; each++) {
        if ((*each)->is_missing_key)
            continue;
        (*each)->is_rare = (*each)->n < feature->min_count ||
                           (double)((*each)->n / self->n) < feature->min_frequency;
        kept += !(*each)->is_rare;
        ranked[candidates++] = *each;
    }
    /* The rare group is itself one of max_categories. */
    while (feature->max_categories && kept + (kept < candidates) > feature->max_categories)
        ranked[--kept]->is_rare = true;
    free((void *)ranked);
}

static void gather_rare(const pool *self) {
    category *group = rare_group(self);
    for (const category *each = self->categories; each < group; each++) {
        if (!each->is_rare)
            continue;
        group->is_seen = true;
        group->n += each->n;
        for (size_t target = 0; target < self->target_count; target++)
            group->sums[target] += each->sums[target];
    }
}

static void assign_codes(pool *self) {
    category **ranked = rank(self, self->feature.order);
    for (category **each = ranked; *each; each++)
        (*each)->code = self->code_count++;
    if (rare_group(self)->is_seen)
        rare_group(self)->code = self->code_count++;
    free((void *)ranked);
}

/* ---- An automatic m ---- */

static long double variance_within(const pool *self) {
    long double squares = 0, freedom = self->row_count;
    for (size_t row = 0; row < self->rows->rows; row++) {
        long double weight = row_weight(self, row);
        const category *own = group_of(self, category_of(self->feature, self->rows, row));
        for (size_t target = 0; weight > 0 && target < self->target_count; target++) {
            long double deviation = label_of(self, row, target) - own->sums[target] / own->n;
            squares += weight * deviation * deviation;
        }
    }
    for (size_t i = 0; i <= self->size; i++)
        freedom -= stands_alone(&self->categories[i]);
    return freedom > 0 ? squares / freedom : NAN;
}

/* The w²-weighted mean of r², for one target. */
static long double spread_of_means(const category *const *groups, size_t target, long double m) {
    long double weights = 0, weighted_means = 0, squared_weights = 0, squares = 0;
    for (const category *const *each = groups; *each; each++) {
        weights += (*each)->n / ((*each)->n + m);
        weighted_means += (*each)->sums[target] / ((*each)->n + m);
    }
    for (const category *const *each = groups; *each; each++) {
        long double w = (*each)->n / ((*each)->n + m);
        long double r = (*each)->sums[target] / (*each)->n - weighted_means / weights;
        squares += w * w * r * r;
        squared_weights += w * w;
    }
    return squares / squared_weights;
}

/* The w²-weighted mean of within / n. */
static long double noise_of_means(const category *const *groups, long double within,
                                  long double m) {
    long double squared_weights = 0, noise = 0;
    for (const category *const *each = groups; *each; each++) {
        long double w = (*each)->n / ((*each)->n + m);
        noise += w * w * within / (*each)->n;
        squared_weights += w * w;
    }
    return noise / squared_weights;
}

static long double automatic_m(const pool *self) {
    const category **groups = allocate(self->size + 2, sizeof *groups);
    for (size_t i = 0, count = 0; i <= self->size; i++)
        if (stands_alone(&self->categories[i]))
            groups[count++] = &self->categories[i];
    long double within = variance_within(self), unit = self->n / self->row_count, m = 10 * unit;
    for (int round = 0; round < 8 && !isnan(within); round++) {
        long double between = -noise_of_means(groups, within, m);
        for (size_t target = 0; target < self->target_count; target++)
            between += spread_of_means(groups, target, m);
        m = between > 0 ? fminl(fmaxl(within / between, 0.05L * unit), 1e4L * unit) : 1e4L * unit;
    }
    free((void *)groups);
    return m;
}

/* ---- Pools ---- */

static void gather_once_seen(pool *self) {
    for (const category *each = self->categories; each < rare_group(self); each++) {
        if (each->rows > 1)
            continue;
        self->once_seen.n += each->n;
        for (size_t target = 0; target < self->target_count; target++)
            self->once_seen.sums[target] += each->sums[target];
    }
}

pool count_pool(oracle_feature feature, const sample *rows, const pool *whole, const size_t *folds,
                size_t held_fold) {
    pool self = {.feature = feature, .rows = rows, .folds = folds, .held_fold = held_fold};
    self.size = rows->level_count[feature.column] * rows->level_count[COLUMN_FEW];
    self.categories = allocate(self.size + 1, sizeof *self.categories);
    find_classes(&self);
    count_rows(&self);
    if (feature.has_unit)
        count_units(&self);
    for (size_t i = 0; whole && i < self.size; i++)
        self.categories[i].is_rare = whole->categories[i].is_rare;
    if (!whole && oracle_pools(feature))
        choose_rare(&self);
    gather_rare(&self);
    if (feature.unknown_is_rare)
        gather_once_seen(&self);
    if (oracle_needs_target(feature))
        self.m = feature.m.given ? feature.m.value : automatic_m(&self);
    if (feature.kind == KIND_LABEL || feature.kind == KIND_ONEHOT)
        assign_codes(&self);
    return self;
}
