#include "support/oracle.h"

#include "support/random.h"

/* ---- Features ---- */

static oracle_option maybe(uint64_t *state, double value) {
    return (oracle_option){random_below(state, 2) == 0, value};
}

oracle_feature oracle_random_feature(uint64_t *state) {
    static const double smoothings[] = {0, 0.5, 10, 300};
    oracle_feature feature = {0};
    feature.kind = (oracle_kind)random_below(state, KIND_TOTAL);
    feature.column = random_below(state, 2) ? COLUMN_WORD : COLUMN_NUMBER;
    feature.crossed = random_below(state, 3) == 0;
    feature.unknown = maybe(state, random_below(state, 3) ? -7 : NAN);
    feature.missing = maybe(state, random_below(state, 3) ? -9 : NAN);
    if (feature.kind == KIND_COUNT)
        feature.log = random_below(state, 2);
    if (feature.kind == KIND_TARGET)
        feature.m = maybe(state, smoothings[random_below(state, COUNT(smoothings))]);
    if (feature.kind == KIND_LABEL) {
        feature.order = (oracle_order)random_below(state, ORDER_TOTAL);
        feature.start = (int)random_below(state, 3);
    }
    return feature;
}

static void print_option(FILE *out, const char *name, oracle_option option) {
    if (option.given)
        fprintf(out, ", %s=%g", name, option.value);
}

char *oracle_text(const oracle_feature *features, size_t count) {
    static const char *const kinds[] = {"count", "frequency", "label", "target"};
    static const char *const orders[] = {"sorted", "first", "count"};
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (size_t i = 0; i < count; i++) {
        oracle_feature feature = features[i];
        fprintf(out, "%s(%s%s, name=f%zu", kinds[feature.kind], column_names[feature.column],
                feature.crossed ? "*few" : "", i);
        if (feature.log)
            fputs(", log=true", out);
        if (feature.kind == KIND_LABEL)
            fprintf(out, ", order=%s, start=%d", orders[feature.order], feature.start);
        print_option(out, "m", feature.m);
        print_option(out, "unknown", feature.unknown);
        print_option(out, "missing", feature.missing);
        fputs(")\n", out);
    }
    fclose(out);
    return text;
}

/* ---- Pools ---- */

typedef struct {
    long double n, sum;
    size_t first_row;
    size_t code;
} category;

typedef struct {
    oracle_feature feature;
    const sample *rows;
    const size_t *folds; /* NULL for the whole pool */
    size_t held_fold;
    category *categories;
    size_t size;
    long double n, prior, m;
} pool;

static size_t category_of(oracle_feature feature, const sample *rows, size_t row) {
    size_t second = feature.crossed ? rows->levels[COLUMN_FEW][row] : 0;
    return rows->levels[feature.column][row] * rows->level_count[COLUMN_FEW] + second;
}

static bool is_missing(oracle_feature feature, const sample *rows, size_t row) {
    return rows->levels[feature.column][row] == MISSING_LEVEL ||
           (feature.crossed && rows->levels[COLUMN_FEW][row] == MISSING_LEVEL);
}

static long double row_weight(const pool *self, size_t row) {
    bool held = self->folds && self->folds[row] == self->held_fold;
    bool left = self->feature.missing.given && is_missing(self->feature, self->rows, row);
    return held || left ? 0 : 1;
}

static long double variance_within(const pool *self) {
    long double squares = 0, freedom = self->n;
    for (size_t row = 0; row < self->rows->rows; row++) {
        if (row_weight(self, row) > 0) {
            const category *own = &self->categories[category_of(self->feature, self->rows, row)];
            long double deviation = self->rows->targets[row] - own->sum / own->n;
            squares += row_weight(self, row) * deviation * deviation;
        }
    }
    for (size_t i = 0; i < self->size; i++)
        freedom -= self->categories[i].n > 0;
    return freedom > 0 ? squares / freedom : NAN;
}

static long double variance_between(const pool *self, long double within, long double m) {
    const category *end = self->categories + self->size;
    long double weights = 0, weighted_means = 0, squared_weights = 0, excess = 0;
    for (const category *each = self->categories; each < end; each++) {
        weights += each->n / (each->n + m);
        weighted_means += each->sum / (each->n + m);
    }
    for (const category *each = self->categories; each < end; each++) {
        if (each->n > 0) {
            long double w = each->n / (each->n + m);
            long double r = each->sum / each->n - weighted_means / weights;
            excess += w * w * (r * r - within / each->n);
            squared_weights += w * w;
        }
    }
    return excess / squared_weights;
}

static long double automatic_m(const pool *self) {
    long double within = variance_within(self), m = 10;
    for (int round = 0; round < 8 && !isnan(within); round++) {
        long double between = variance_between(self, within, m);
        m = between > 0 ? fminl(fmaxl(within / between, 0.05L), 1e4L) : 1e4L;
    }
    return m;
}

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

static int compare_categories(const void *left_pointer, const void *right_pointer, void *context) {
    const pool *self = context;
    const category *left = *(category *const *)left_pointer;
    const category *right = *(category *const *)right_pointer;
    if (self->feature.order == ORDER_FIRST)
        return COMPARE(left->first_row, right->first_row);
    if (self->feature.order == ORDER_COUNT && left->n != right->n)
        return COMPARE(right->n, left->n);
    int order = compare_keys(self->rows, self->feature.column, left->first_row, right->first_row);
    return order ? order : compare_keys(self->rows, COLUMN_FEW, left->first_row, right->first_row);
}

static void assign_codes(pool *self) {
    category **ranked = allocate(self->size, sizeof *ranked);
    size_t count = 0;
    for (size_t i = 0; i < self->size; i++)
        if (self->categories[i].n > 0)
            ranked[count++] = &self->categories[i];
    qsort_r(ranked, count, sizeof *ranked, compare_categories, self);
    for (size_t rank = 0; rank < count; rank++)
        ranked[rank]->code = rank;
    free(ranked);
}

static pool count_pool(oracle_feature feature, const sample *rows, const size_t *folds,
                       size_t held_fold) {
    pool self = {.feature = feature, .rows = rows, .folds = folds, .held_fold = held_fold};
    self.size = rows->level_count[feature.column] * rows->level_count[COLUMN_FEW];
    self.categories = allocate(self.size, sizeof *self.categories);
    long double sum = 0;
    for (size_t row = 0; row < rows->rows; row++) {
        long double weight = row_weight(&self, row);
        category *own = &self.categories[category_of(feature, rows, row)];
        if (own->n == 0)
            own->first_row = row;
        own->n += weight;
        own->sum += weight * rows->targets[row];
        self.n += weight;
        sum += weight * rows->targets[row];
    }
    self.prior = sum / self.n;
    if (feature.kind == KIND_TARGET)
        self.m = feature.m.given ? feature.m.value : automatic_m(&self);
    if (feature.kind == KIND_LABEL)
        assign_codes(&self);
    return self;
}

/* ---- Values ---- */

static double seen_value(const pool *self, const category *own) {
    switch (self->feature.kind) {
    case KIND_COUNT:
        return (double)(self->feature.log ? log1pl(own->n) : own->n);
    case KIND_FREQUENCY:
        return (double)(own->n / self->n);
    case KIND_LABEL:
        return (double)own->code + self->feature.start;
    default:
        return (double)((own->sum + self->m * self->prior) / (own->n + self->m));
    }
}

static double unseen_value(const pool *self) {
    if (self->feature.unknown.given && !self->folds)
        return self->feature.unknown.value;
    if (self->feature.kind == KIND_TARGET)
        return (double)self->prior;
    return self->feature.kind == KIND_LABEL ? -1 : 0;
}

static void encode_row(const pool *self, const sample *rows, size_t row, oracle_result *result) {
    size_t index = category_of(self->feature, rows, row);
    bool seen = index < self->size && self->categories[index].n > 0;
    bool missing = is_missing(self->feature, rows, row);
    result->missing += missing;
    result->unseen += !seen && !missing;
    if (missing && self->feature.missing.given)
        result->values[row] = self->feature.missing.value;
    else
        result->values[row] =
            seen ? seen_value(self, &self->categories[index]) : unseen_value(self);
}

oracle_result oracle_encode(oracle_feature feature, const sample *train, const sample *rows) {
    oracle_result result = {.values = allocate(rows->rows, sizeof(double))};
    pool whole = count_pool(feature, train, NULL, 0);
    for (size_t row = 0; row < rows->rows; row++)
        encode_row(&whole, rows, row, &result);
    free(whole.categories);
    return result;
}

oracle_result oracle_encode_training(oracle_feature feature, const sample *train,
                                     const size_t *folds, size_t fold_count) {
    if (feature.kind != KIND_TARGET)
        return oracle_encode(feature, train, train);
    oracle_result result = {.values = allocate(train->rows, sizeof(double))};
    for (size_t fold = 0; fold < fold_count; fold++) {
        pool others = count_pool(feature, train, folds, fold);
        for (size_t row = 0; row < train->rows; row++)
            if (folds[row] == fold)
                encode_row(&others, train, row, &result);
        free(others.categories);
    }
    return result;
}
