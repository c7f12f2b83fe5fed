#include "kinds/measure_statistic.h"

#include <assert.h>

#include "base/parallel.h"

catenc_status ce_statistic_start(const evidence *known, value_table *table, value_table *training,
                                 statistic_tables *tables, catenc_error *error) {
    const bool has_views = training && feature_is_cross_fitted(known->plan, known->asked);
    *tables = (statistic_tables){.known = known,
                                 .folds = has_views ? known->folds : 0,
                                 .table = table,
                                 .training = training};
    TRY(ce_value_table_allocate(table, known->within.size, 1, 1, error));
    return has_views ? ce_value_table_allocate(training, known->within.size, known->folds, 1, error)
                     : CATENC_OK;
}

static double or_else(double raw, double other) {
    return isfinite(raw) ? raw : other;
}

/* In training, a key that a view lacks stands for an unseen one, so it may get the rare value. */
static void finish_view(const statistic_tables *tables, const value_table *table, size_t fold,
                        double of_pool, double of_rare) {
    const pool *within = &tables->known->within;
    const feature *asked = tables->known->asked;
    const rule usual = asked->kind->unknown;
    const double too_few = usual.kind == RULE_PRIOR ? or_else(of_pool, NAN) : usual.number;
    const bool follows_rare = table == tables->training && asked->unknown.kind == RULE_RARE &&
                              within->rare_member != NO_ID;
    const double absent = follows_rare ? or_else(of_rare, too_few) : too_few;
    for (size_t id = 0; id <= within->size; id++) {
        double *value = &table->values[id * table->folds + fold];
        const pool_place place = id < within->size ? pool_place_of(within, id) : PLACE_OUTSIDE;
        const double raw = place == PLACE_OWN ? *value : place == PLACE_RARE ? of_rare : NO_NUMBERS;
        *value = or_else(raw, isnan(raw) ? too_few : absent);
    }
}

catenc_status ce_statistic_finish(const statistic_tables *tables, catenc_error *error) {
    const raw_views *of_pool = &tables->pool;
    for (size_t fold = 0; fold < tables->folds; fold++) {
        if (of_pool->without[fold] == NO_NUMBERS && of_pool->whole != NO_NUMBERS)
            return ce_fail_one_fold(tables->known->asked, error);
        finish_view(tables, tables->training, fold, of_pool->without[fold],
                    tables->rare.without[fold]);
    }
    finish_view(tables, tables->table, 0, of_pool->whole, tables->rare.whole);
    if (tables->known->asked->kind->unknown.kind == RULE_PRIOR)
        tables->table->prior = or_else(of_pool->whole, NAN);
    return CATENC_OK;
}

/* Cells are merged on the stack, so no accumulator of a statistic may have a wider one. */
enum { WIDEST_CELL = 8 };

typedef struct {
    double numbers[WIDEST_CELL];
} cell_copy;

static void merge_into(const accumulator *kept, double *into, const double *from) {
    kept->plan.type->merge_cell(into, kept->kept.shape, from, kept->kept.shape, NULL);
}

static double raw_value(const evidence *known, const double *cell) {
    const feature *asked = known->asked;
    return cell[CELL_COUNT] > 0
               ? model_kind_of(asked)->of_cell(asked, cell, known->needs.kept->kept.shape)
               : NO_NUMBERS;
}

/* A view joins the folds before its own with those after it. */
static void view_category(const statistic_tables *tables, const double *category, raw_views *raw) {
    const accumulator *kept = tables->known->needs.kept;
    const cell_shape shape = kept->kept.shape;
    if (shape.folds == 1 && tables->folds == 0) {
        raw->whole = raw_value(tables->known, category);
        return;
    }
    cell_copy before[MAX_FOLDS + 1];
    cell_copy after = before[0] = (cell_copy){{0}};
    for (size_t fold = 0; fold < shape.folds; fold++) {
        before[fold + 1] = before[fold];
        merge_into(kept, before[fold + 1].numbers, category + fold * shape.width);
    }
    raw->whole = raw_value(tables->known, before[shape.folds].numbers);
    for (size_t fold = MIN(tables->folds, shape.folds); fold-- > 0;) {
        merge_into(kept, before[fold].numbers, after.numbers);
        raw->without[fold] = raw_value(tables->known, before[fold].numbers);
        merge_into(kept, after.numbers, category + fold * shape.width);
    }
}

static void view_groups(statistic_tables *tables) {
    const evidence *known = tables->known;
    const accumulator *kept = known->needs.kept;
    const cell_shape shape = kept->kept.shape;
    double all[MAX_FOLDS * WIDEST_CELL] = {0};
    double rare[MAX_FOLDS * WIDEST_CELL] = {0};
    for (size_t id = 0; id < known->within.size; id++) {
        const pool_place place = pool_place_of(&known->within, id);
        for (size_t at = 0; place != PLACE_OUTSIDE && at < category_width(shape);
             at += shape.width) {
            merge_into(kept, all + at, cells_of(&kept->kept, id) + at);
            if (place == PLACE_RARE)
                merge_into(kept, rare + at, cells_of(&kept->kept, id) + at);
        }
    }
    view_category(tables, known->needs.pool ? known->needs.pool->kept.values : all, &tables->pool);
    view_category(tables, rare, &tables->rare);
}

/* Task 0 is the groups', and each later one has some keys. */
static catenc_status view_task(void *context, size_t task, int worker, catenc_error *error) {
    (void)worker, (void)error;
    statistic_tables *tables = context;
    if (task == 0) {
        view_groups(tables);
        return CATENC_OK;
    }
    const evidence *known = tables->known;
    raw_views raw = {0};
    for (size_t id = (task - 1) * TASK_IDS; id < MIN(task * TASK_IDS, known->within.size); id++) {
        view_category(tables, cells_of(&known->needs.kept->kept, id), &raw);
        statistic_set(tables, id, &raw);
    }
    return CATENC_OK;
}

catenc_status ce_fill_from_cells(const evidence *known, value_table *table, value_table *training,
                                 catenc_error *error) {
    assert(model_kind_of(known->asked)->of_cell);
    assert(known->needs.kept->kept.shape.width <= WIDEST_CELL);
    statistic_tables tables;
    TRY(ce_statistic_start(known, table, training, &tables, error));
    TRY(ce_parallel_for(ce_threads_for(known->threads, known->within.size * known->folds),
                        1 + id_tasks(known->within.size), view_task, &tables, error));
    return ce_statistic_finish(&tables, error);
}
