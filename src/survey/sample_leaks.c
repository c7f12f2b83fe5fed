/* What the sample shows of the target among the columns, and of folds that follow a key. */
#include "guards/leak_rules.h"
#include "survey/choice.h"
#include "tally/lone_fold.h"

bool ce_column_is_target(const catenc_survey *survey, const surveyed_column *surveyed) {
    if (!survey->has_target)
        return false;
    key_labels seen = {0};
    for (size_t row = 0; row < survey->rows; row++)
        if (surveyed->ids[row] < JUDGED_KEYS &&
            !ce_note_label(&seen, surveyed->keys, surveyed->ids[row], survey->labels[row], 1))
            return false;
    return ce_is_the_target(&seen, surveyed->keys, survey->target.form != LABELS_CLASSES);
}

/* As a tally of these rows would have them. Seeded folds are unrelated to any key. */
catenc_status ce_find_folds(choice *job, const uint32_t *order, catenc_error *error) {
    const catenc_survey *survey = job->survey;
    if (survey->folds == FOLDS_NONE || survey->folds == FOLDS_SEEDED)
        return CATENC_OK;
    const fit_options *options = &survey->plan->options;
    const uint64_t *keys = survey->fold_keys;
    lone_fold lone = {.first = keys[0]};
    for (size_t row = 0; row < job->rows; row++) {
        lone.differing |= keys[row] ^ keys[0];
        lone.is_over |= hashed_fold(options, keys[row]) != hashed_fold(options, keys[0]);
    }
    const hash_split split = lone_fold_split(lone);
    ALLOCATE(job->folds, job->rows, error);
    for (size_t row = 0; row < job->rows; row++)
        job->folds[row] =
            (uint8_t)(survey->folds == FOLDS_GIVEN ? keys[order[row]]
                                                   : split_fold(options, split, keys[order[row]]));
    return CATENC_OK;
}

bool ce_categories_follow_folds(const choice *job, partition split, uint32_t missing) {
    enum { SEVERAL = MAX_FOLDS + 1 };
    if (!job->folds)
        return false;
    uint32_t *fold_of = job->room.marks; /* plus one */
    double fold_sizes[MAX_FOLDS] = {0};
    ce_count_categories(split, job->rows, &job->room);
    memset(fold_of, 0, split.count * sizeof *fold_of);
    for (size_t row = 0; row < job->rows; row++) {
        const uint32_t id = split.ids[row];
        const uint32_t fold = job->folds[row] + 1U;
        fold_of[id] = fold_of[id] == 0 || fold_of[id] == fold ? fold : SEVERAL;
        fold_sizes[fold - 1] += job->room.sizes[id] > 1;
    }
    repeated_keys seen = {0};
    for (uint32_t id = 0; id < split.count; id++)
        if (job->room.sizes[id] > 1 && id != missing)
            note_repeated_key(&seen, job->room.sizes[id], fold_of[id] != SEVERAL);
    return ce_folds_follow(seen, fold_sizes, MAX_FOLDS);
}
