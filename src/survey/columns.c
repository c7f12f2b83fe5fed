/* Which columns are worth encoding, and what they explain each by itself. */
#include "dictionary/order.h"
#include "survey/choice.h"

enum { MOST_COLUMNS = 500, MOST_TARGET_OUTPUTS = 20000 };

#define LEAST_RECURRING 0.01 /* of the table's rows, whose key is in another row too */
#define NEARLY_ALL 0.9

/* Numbers the sample's keys afresh, so that equal columns get equal ids, and judges their type. */
static catenc_status read_column(const choice *job, const uint32_t *order, size_t index,
                                 catenc_error *error) {
    const surveyed_column *surveyed = &job->survey->columns[index];
    judged_column *judged = &job->columns[index];
    uint32_t *by_key;
    ALLOCATE(judged->categories.ids, job->rows, error);
    ALLOCATE(by_key, surveyed->keys->size, error);
    for (size_t row = 0; row < job->rows; row++)
        by_key[surveyed->ids[row]]++;
    judged->fate = ce_judge_type(surveyed, by_key);
    memset(by_key, 0, surveyed->keys->size * sizeof *by_key);
    for (size_t row = 0; row < job->rows; row++) {
        uint32_t *number = &by_key[surveyed->ids[order[row]]];
        *number = *number ? *number : ++judged->categories.count;
        judged->categories.ids[row] = *number - 1;
    }
    const uint32_t missing = surveyed->keys->missing_id;
    judged->follows_folds = ce_categories_follow_folds(
        job, judged->categories, missing == NO_ID ? NO_ID : by_key[missing] - 1);
    ce_release(by_key);
    return CATENC_OK;
}

/* A sample holds only some of a key's rows, so sizes are scaled up to the table's. */
static void measure_column(const choice *job, judged_column *judged) {
    const double scale = ldexp(1, job->survey->halvings);
    const double rows = (double)job->rows;
    double recurring = 0;
    double in_filled = 0;
    judged->pairs = ce_count_categories(judged->categories, job->rows, &job->room);
    for (size_t id = 0; id < judged->categories.count; id++) {
        const double n = job->room.sizes[id];
        const bool is_filled = (n - 1) * scale + 1 >= WELL_FILLED_ROWS;
        recurring += n > 1 ? n : 0;
        in_filled += is_filled ? n : 0;
        judged->filled += is_filled;
    }
    judged->once = (1 - recurring / rows) / scale;
    judged->is_well_filled = in_filled >= NEARLY_ALL * rows;
    if (judged->categories.count == 1)
        judged->fate = LEFT_CONSTANT;
    else if (judged->fate != LEFT_NUMBERS && job->rows > WELL_FILLED_ROWS &&
             recurring * scale < LEAST_RECURRING * rows)
        judged->fate = LEFT_UNIQUE;
}

static catenc_status drop_repeats(const choice *job, dictionary *seen, uint32_t *firsts,
                                  catenc_error *error) {
    for (uint32_t i = 0; i < job->survey->column_count; i++) {
        judged_column *judged = &job->columns[i];
        if (judged->fate != USED)
            continue;
        uint64_t hash = 0;
        for (size_t row = 0; row < job->rows; row++)
            hash = mix64(hash ^ judged->categories.ids[row]);
        uint32_t known = seen->size;
        uint32_t id;
        TRY(ce_dictionary_add(seen, integer_key((int64_t)hash), &id, error));
        firsts[id] = id == known ? i : firsts[id];
        judged->original = firsts[id];
        if (id < known && memcmp(judged->categories.ids, job->columns[firsts[id]].categories.ids,
                                 job->rows * sizeof(uint32_t)) == 0)
            judged->fate = LEFT_REPEAT;
    }
    return CATENC_OK;
}

static catenc_status rank_columns(choice *job, catenc_error *error) {
    const size_t most = MIN(MOST_COLUMNS, MOST_TARGET_OUTPUTS / job->classes);
    ranked_id *items;
    size_t count = 0;
    ALLOCATE(items, job->survey->column_count, error);
    for (uint32_t i = 0; i < job->survey->column_count; i++) {
        judged_column *judged = &job->columns[i];
        if (judged->fate != USED)
            continue;
        judged->alone = ce_measure_signal(judged->categories, job->labels, job->rows, &job->room);
        items[count++] = (ranked_id){~rank_of_number(judged->alone.gain), i};
    }
    catenc_status status = ce_sort_ranked(items, count, error);
    for (size_t i = 0; i < count; i++) {
        job->used[i] = items[i].id;
        job->columns[items[i].id].fate = i < most ? USED : LEFT_OVER_BUDGET;
    }
    job->used_count = MIN(count, most);
    ce_release(items);
    return status;
}

/* Leaves in the residuals what the columns cannot explain by adding up their effects. */
static void explain_by_columns(const choice *job) {
    enum { ROUNDS = 3 };
    for (int round = 0; round < ROUNDS && job->left.width > 0; round++) {
        for (size_t i = 0; i < job->used_count; i++) {
            judged_column *judged = &job->columns[job->used[i]];
            signal_strength now =
                ce_measure_signal(judged->categories, job->left, job->rows, &job->room);
            judged->remaining = round == 0 ? now : judged->remaining;
            if (now.gain > 0 && !judged->follows_folds)
                ce_explain(judged->categories, now.m, round + 1 < ROUNDS ? 0.5 : 1, job->left,
                           job->rows, &job->room);
        }
    }
}

catenc_status ce_judge_columns(choice *job, const uint32_t *order, catenc_error *error) {
    const catenc_survey *survey = job->survey;
    ALLOCATE(job->columns, survey->column_count, error);
    ALLOCATE(job->used, survey->column_count, error);
    for (size_t i = 0; i < survey->column_count; i++) {
        job->columns[i].name = survey->columns[i].name;
        job->columns[i].fate =
            survey->columns[i].typing == TYPED_TIMES ? LEFT_TIMES : LEFT_UNREADABLE;
        if (!survey->columns[i].keys)
            continue;
        TRY(read_column(job, order, i, error));
        measure_column(job, &job->columns[i]);
        if (ce_column_is_target(survey, &survey->columns[i]))
            job->columns[i].fate = LEFT_TARGET;
    }
    dictionary *seen;
    TRY(ce_dictionary_create(&seen, error));
    catenc_status status = drop_repeats(job, seen, job->used, error);
    ce_dictionary_free(seen);
    TRY(status);
    TRY(rank_columns(job, error));
    explain_by_columns(job);
    return CATENC_OK;
}
