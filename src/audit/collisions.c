/* Categories that a count or a frequency cannot tell apart, since they have equal counts. */
#include "audit/audit.h"
#include "dictionary/order.h"

#define WORRYING_SHARE 0.1

typedef struct {
    const feature *asked; /* a target feature of the same keys, or NULL */
    const value_table *table;
    const double *counts;
} target_view;

typedef struct {
    size_t categories;
    double rows;
    const ranked_id *largest; /* the tie with the highest count */
    size_t largest_size;
    /* Among tied categories, by the shrunken means, which one stray label cannot move far: */
    double squares;
    double widest;
    uint32_t low;
    uint32_t high;
    size_t output;
} ties;

static target_view find_target(const catenc_model *model, size_t index) {
    for (size_t i = 0; i < model->plan->feature_count; i++) {
        const feature *other = &model->plan->features[i];
        if (other->vocabulary == index && feature_has_classes(other) &&
            other->kind->options & OPTION_M)
            return (target_view){other, &model->features[i].table,
                                 model->vocabularies[index].counts};
    }
    return (target_view){0};
}

static double shrunken_mean(const target_view *target, uint32_t id, size_t output) {
    double value = table_row(target->table, id)[output];
    double prior = target->table->prior;
    return model_kind_of(target->asked) == &ce_woe ? prior / (prior + (1 - prior) * exp(-value))
                                                   : value;
}

/* Undoes the shrinking. A model keeps no prior for each of many classes, so theirs stay shrunken.
 */
static double plain_mean(const target_view *target, uint32_t id, size_t output) {
    double mean = shrunken_mean(target, id, output);
    double prior = target->table->prior;
    if (isnan(prior))
        return mean;
    double plain = mean + (mean - prior) * target->table->m / target->counts[id];
    return fabs(plain) < 1e-9 * fabs(prior) ? 0 : plain;
}

static void compare_targets(const catenc_model *model, const target_view *target,
                            const ranked_id *tie, size_t size, size_t output, ties *found) {
    uint32_t low = NO_ID;
    uint32_t high = NO_ID;
    double rows = 0;
    double centre = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t id = tie[i].id;
        if (!ce_has_own_value(model, target->asked, id))
            continue;
        double mean = shrunken_mean(target, id, output);
        double step = mean - centre;
        rows += target->counts[id];
        centre += step * target->counts[id] / rows;
        found->squares += target->counts[id] * step * (mean - centre);
        low = low == NO_ID || mean < shrunken_mean(target, low, output) ? id : low;
        high = high == NO_ID || mean >= shrunken_mean(target, high, output) ? id : high;
    }
    if (low == high)
        return;
    double gap = shrunken_mean(target, high, output) - shrunken_mean(target, low, output);
    if (gap > 0 && gap >= found->widest) {
        found->widest = gap;
        found->low = low;
        found->high = high;
        found->output = output;
    }
}

static ties find_ties(const catenc_model *model, size_t index, const target_view *target,
                      const ranked_id *items, size_t count) {
    ties found = {.low = NO_ID};
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && items[end].rank == items[begin].rank)
            end++;
        if (end - begin < 2)
            continue;
        found.categories += end - begin;
        for (size_t i = begin; i < end; i++)
            found.rows += model->vocabularies[index].counts[items[i].id];
        found.largest = items + begin;
        found.largest_size = end - begin;
        for (size_t output = 0; target->asked && output < target->table->width; output++)
            compare_targets(model, target, items + begin, end - begin, output, &found);
    }
    return found;
}

static bool pools_tie(const catenc_model *model, const feature *other, const ties *found) {
    size_t pooled = 0;
    for (size_t i = 0; i < found->largest_size; i++)
        pooled += !ce_has_own_value(model, other, found->largest[i].id);
    return pooled > 1;
}

/* Another feature that gives the keys of the commonest tie values of their own, or NULL. */
static const feature *find_identity(const catenc_model *model, const feature *asked,
                                    const ties *found) {
    const fit_plan *plan = model->plan;
    for (const feature *other = plan->features; other < plan->features + plan->feature_count;
         other++)
        if (!model_kind_of(other)->of_count && have_same_key(other, asked) &&
            (other->vocabulary != asked->vocabulary || !pools_tie(model, other, found)))
            return other;
    return NULL;
}

static void say_ties(audit_report *report, const feature *asked, const ties *found) {
    const catenc_model *model = report->model;
    const value_table *table = &model->features[asked - model->plan->features].table;
    const feature *identity = find_identity(model, asked, found);
    double share = found->rows / ce_pool_weight(model, report->vocabulary);
    SAY(report,
        "equal counts collide: %zu of %u categories, with %s rows (%s), share their value with "
        "another; ",
        found->categories, model->dictionaries[report->vocabulary]->size,
        few_digits(found->rows).text, ce_percent(share).text);
    size_t shown = MIN(found->largest_size, EXAMPLES);
    for (size_t i = 0; i < shown; i++) {
        SAY(report, "%s", i == 0 ? "" : i + 1 == found->largest_size ? " and " : ", ");
        ce_say_key(report, found->largest[i].id);
    }
    if (shown < found->largest_size)
        SAY(report, " and %zu more", found->largest_size - shown);
    SAY(report, " %s get %s", found->largest_size == 2 ? "both" : "all",
        few_digits(*table_row(table, found->largest->id)).text);
    if (identity)
        ADVISE(report, "keep %s beside it, which tells them apart", feature_quote(identity).text);
    else
        ADVISE(
            report,
            "if they behave differently, add a target, onehot or label feature of the same column");
    ce_add_finding(report, asked, "collisions",
                   !identity && share >= WORRYING_SHARE ? LEVEL_WARNING : LEVEL_NOTE, share, NAN);
}

static void say_gap(audit_report *report, const feature *asked, const target_view *target,
                    const ties *found) {
    double low = plain_mean(target, found->low, found->output);
    double high = plain_mean(target, found->high, found->output);
    ce_say_key(report, found->low);
    SAY(report, " and ");
    ce_say_key(report, found->high);
    SAY(report, " collide, but their target means are %s and %s", few_digits(low).text,
        few_digits(high).text);
    if (model_is_multiclass(report->model))
        SAY(report, " (shrunken, for class %s)",
            ce_key_quote(dictionary_key(report->model->classes, (uint32_t)found->output)).text);
    SAY(report, "; after shrinking, colliding categories lie %s from their common mean (RMS)",
        few_digits(sqrt(found->squares / found->rows)).text);
    ADVISE(report, "the count hides that difference; keep %s, which carries it",
           feature_quote(target->asked).text);
    ce_add_finding(report, asked, "collision_gap", LEVEL_NOTE, fabs(high - low), NAN);
}

catenc_status ce_check_collisions(audit_report *report, const feature *asked, catenc_error *error) {
    const catenc_model *model = report->model;
    const value_table *table = &model->features[asked - model->plan->features].table;
    const uint32_t size = model->dictionaries[asked->vocabulary]->size;
    ranked_id *items;
    ALLOCATE(items, size, error);
    size_t count = 0;
    for (uint32_t id = 0; id < size; id++)
        if (ce_has_own_value(model, asked, id))
            items[count++] = (ranked_id){rank_of_number(*table_row(table, id)), id};
    catenc_status status = ce_sort_ranked(items, count, error);
    const target_view target = find_target(model, asked->vocabulary);
    ties found =
        find_ties(model, asked->vocabulary, &target, items, status == CATENC_OK ? count : 0);
    if (found.largest)
        say_ties(report, asked, &found);
    if (target.asked && found.low != NO_ID)
        say_gap(report, asked, &target, &found);
    ce_release(items);
    return status;
}
