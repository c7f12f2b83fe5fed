/* Choosing crosses, as boosting would: the one that explains most of what is left, and so on. */
#include "survey/choice.h"

/* The budget. Screening reads at most so many rows in all, which takes a few seconds. */
enum {
    MOST_CROSSES = 40,
    FEWEST_CROSSES = 4,
    GROWN_CROSSES = 6,
    MOST_PAIRED_COLUMNS = 200,
    MOST_GROWTH_COLUMNS = 32
};
enum { SCREENED_ROWS = 200000000, MOST_REMEASURED = 600 };

#define RATE 0.5          /* of a chosen cross's prediction, so that its like may still be chosen */
#define LEAST_FINER 1.02  /* times the categories of each part */
#define LEAST_GAIN 0.0005 /* of the labels' variance */
#define LEAST_DEPENDENCE 1.5
#define LEAST_EXPLAINED 0.05

static partition categories_of_cross(const choice *job, const candidate_cross *cross, size_t rows) {
    partition split = job->columns[cross->parts[0]].categories;
    for (size_t part = 1; part < cross->part_count; part++) {
        partition crossed = job->scratch;
        ce_cross(split, job->columns[cross->parts[part]].categories, rows, &job->room, &crossed);
        split = crossed;
    }
    return split;
}

static void measure(const choice *job, candidate_cross *cross, size_t rows) {
    partition split = categories_of_cross(job, cross, rows);
    cross->remaining = ce_measure_signal(split, job->left, rows, &job->room);
    cross->remaining.gain *= (double)job->rows / (double)rows;
    cross->is_fresh = rows == job->rows;
    cross->category_count = split.count;
    const double all_pairs = (double)job->rows * ((double)job->rows - 1) / 2;
    double by_chance = (double)rows * ((double)rows - 1) / 2;
    for (size_t part = 0; part < cross->part_count; part++)
        by_chance *= job->columns[cross->parts[part]].pairs / all_pairs;
    /* Ten more on each side keep a handful of pairs from looking like dependence. */
    cross->dependence = (ce_count_categories(split, rows, &job->room) + 10) / (by_chance + 10);
}

/* A cross that is hardly finer than one of its parts is that part again. */
static bool is_finer(const choice *job, const candidate_cross *cross) {
    bool is = true;
    for (size_t part = 0; part < cross->part_count; part++)
        is &=
            cross->category_count > LEAST_FINER * job->columns[cross->parts[part]].categories.count;
    return is;
}

/* Such a cross can have no mean, which is what a cross is chosen for. */
static bool follows_folds(const choice *job, const candidate_cross *cross) {
    return job->folds &&
           ce_categories_follow_folds(job, categories_of_cross(job, cross, job->rows), NO_ID);
}

static candidate_cross with_part(const candidate_cross *cross, uint32_t added) {
    candidate_cross grown = {.part_count = cross->part_count + 1};
    size_t at = cross->part_count;
    memcpy(grown.parts, cross->parts, sizeof grown.parts);
    for (; at > 0 && grown.parts[at - 1] > added; at--)
        grown.parts[at] = grown.parts[at - 1];
    grown.parts[at] = added;
    return grown;
}

static catenc_status screen_pairs(choice *job, catenc_error *error) {
    const size_t count = MIN(job->used_count, MOST_PAIRED_COLUMNS);
    const size_t pairs = count * (count - MIN(count, 1)) / 2;
    const size_t rows = MIN(job->rows, SCREENED_ROWS / MAX(pairs * MAX(job->left.width, 1), 1));
    ALLOCATE(job->crosses, pairs + (size_t)GROWN_CROSSES * MOST_GROWTH_COLUMNS, error);
    for (size_t i = 0; i < count; i++) {
        const candidate_cross single = {.parts = {job->used[i]}, .part_count = 1};
        for (size_t j = i + 1; j < count; j++) {
            if (job->columns[job->used[i]].follows_folds ||
                job->columns[job->used[j]].follows_folds)
                continue;
            candidate_cross *pair = &job->crosses[job->cross_count];
            *pair = with_part(&single, job->used[j]);
            measure(job, pair, rows);
            job->cross_count += !pair->is_fresh || is_finer(job, pair);
        }
    }
    return CATENC_OK;
}

static bool is_known(const choice *job, const candidate_cross *cross) {
    for (size_t part = 1; part < cross->part_count; part++)
        if (cross->parts[part] == cross->parts[part - 1])
            return true;
    for (size_t i = job->cross_count; i-- > 0 && job->crosses[i].part_count > 2;)
        if (job->crosses[i].part_count == cross->part_count &&
            memcmp(job->crosses[i].parts, cross->parts, sizeof cross->parts) == 0)
            return true;
    return false;
}

static void grow(choice *job, const candidate_cross *chosen) {
    for (size_t i = 0;
         chosen->part_count < MOST_PARTS && i < MIN(job->used_count, MOST_GROWTH_COLUMNS); i++) {
        candidate_cross grown = with_part(chosen, job->used[i]);
        if (job->columns[job->used[i]].follows_folds || is_known(job, &grown))
            continue;
        measure(job, &grown, job->rows);
        if (grown.category_count > LEAST_FINER * chosen->category_count && is_finer(job, &grown))
            job->crosses[job->cross_count++] = grown;
    }
}

/* Gains mostly fall as others are chosen, so only the leader is measured again, until it stays so.
 */
static candidate_cross *best_cross(const choice *job, size_t *remeasured) {
    const double needed = least_z(job->cross_count);
    for (;;) {
        candidate_cross *best = NULL;
        for (candidate_cross *cross = job->crosses; cross < job->crosses + job->cross_count;
             cross++) {
            bool may_do = cross->is_fresh
                              ? cross->remaining.z > needed &&
                                    cross->remaining.gain > LEAST_GAIN * (double)job->rows &&
                                    is_finer(job, cross)
                              : cross->remaining.z > needed / 2 && *remeasured < MOST_REMEASURED;
            if (may_do && !cross->is_chosen && !cross->follows_folds &&
                (!best || cross->remaining.gain > best->remaining.gain))
                best = cross;
        }
        if (!best)
            return NULL;
        best->follows_folds = follows_folds(job, best);
        if (best->follows_folds)
            continue;
        if (best->is_fresh)
            return best;
        measure(job, best, job->rows);
        ++*remeasured;
    }
}

static size_t choose_by_signal(choice *job, size_t most) {
    size_t chosen = 0;
    size_t remeasured = 0;
    for (candidate_cross *best; chosen < most && (best = best_cross(job, &remeasured)); chosen++) {
        best->is_chosen = best->adds_signal = true;
        ce_explain(categories_of_cross(job, best, job->rows), best->remaining.m, RATE, job->left,
                   job->rows, &job->room);
        for (size_t i = 0; i < job->cross_count; i++)
            job->crosses[i].is_fresh = false;
        if (chosen < GROWN_CROSSES)
            grow(job, best);
    }
    return chosen;
}

/* Where two columns go together, how common their pair is says something that neither does. Such
 * pairs help a model even when their means add too little to be proven, unless there is so little
 * signal in all that it would only fit their noise. */
static void fill_with_pairs(choice *job, size_t chosen, size_t most) {
    for (size_t tried = 0; chosen < most && tried < MOST_REMEASURED; tried++) {
        candidate_cross *best = NULL;
        for (candidate_cross *cross = job->crosses; cross < job->crosses + job->cross_count;
             cross++)
            if (!cross->is_chosen && cross->part_count == 2 &&
                cross->dependence > (best ? best->dependence : LEAST_DEPENDENCE))
                best = cross;
        if (!best)
            return;
        best->category_count = categories_of_cross(job, best, job->rows).count;
        best->dependence = 0;
        best->is_chosen = is_finer(job, best) && !follows_folds(job, best);
        chosen += best->is_chosen;
    }
}

static double explained_share(const choice *job) {
    double squares = 0;
    for (size_t i = 0; i < job->rows * job->left.width; i++)
        squares += job->left.values[i] * job->left.values[i];
    return 1 - squares / (double)job->rows;
}

catenc_status ce_choose_crosses(choice *job, catenc_error *error) {
    TRY(screen_pairs(job, error));
    size_t chosen = job->left.width > 0
                        ? choose_by_signal(job, MAX(MOST_CROSSES / job->classes, FEWEST_CROSSES))
                        : 0;
    if (job->left.width == 0 || explained_share(job) >= LEAST_EXPLAINED)
        fill_with_pairs(job, chosen, MOST_CROSSES / job->classes);
    return CATENC_OK;
}
