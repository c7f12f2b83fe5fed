/* Choosing features from a survey: the columns, their crosses, the fitted kinds, then the words.
 *
 * Each step is a file, and reads what those before it left in the `choice`. The survey is only
 * read, and one thread does all the work, so the same table and seed give the same recipe. */
#ifndef CATENC_SURVEY_CHOICE_H
#define CATENC_SURVEY_CHOICE_H

#include "base/table.h"
#include "survey/signal.h"
#include "survey/survey.h"

typedef enum {
    USED,
    USED_FOR_SPELLING, /* though hardly any value occurs twice */
    LEFT_TARGET,
    LEFT_UNREADABLE,
    LEFT_TIMES,
    LEFT_NUMBERS,
    LEFT_WHOLE_NUMBERS,
    LEFT_NUMBERED_IDS,
    LEFT_CONSTANT,
    LEFT_UNIQUE,
    LEFT_REPEAT,
    LEFT_OVER_BUDGET
} column_fate;

/* A category with so many rows can be learnt from them alone. */
enum { WELL_FILLED_ROWS = 20 };

typedef struct {
    const char *name;
    column_fate fate;
    size_t original; /* for a repeat */
    partition categories;
    double pairs;              /* of rows that share a category */
    double once;               /* the share of rows whose key is in no other, or less in a sample */
    uint32_t filled;           /* categories that are well filled */
    bool is_well_filled;       /* nearly all of the rows are in those */
    bool follows_folds;        /* so it has no out-of-fold mean */
    signal_strength alone;     /* about the labels */
    signal_strength remaining; /* about what the stronger columns leave of them */
    double spelling_gain;      /* a share of the variance; 0 unless text pays */
} judged_column;

enum { MOST_PARTS = 4 };

typedef struct {
    uint32_t parts[MOST_PARTS]; /* columns, in order */
    uint32_t part_count;
    uint32_t category_count;
    double dependence; /* pairs of rows that share a category, over as many as chance would give */
    signal_strength remaining;
    double affinity_gain; /* a share of the variance; 0 unless affinity pays */
    bool is_fresh;        /* whether `remaining` is about the residuals as they now are */
    bool follows_folds;
    bool is_chosen;
    bool adds_signal;
} candidate_cross;

typedef struct {
    const catenc_survey *survey;
    size_t rows;    /* the sample's, here in the order of their hashes: a start is a sample too */
    size_t classes; /* the outputs of each target feature */
    judged_column *columns;
    uint32_t *used; /* the columns in use, the strongest first */
    size_t used_count;
    residuals labels; /* of width 0 with no target */
    residuals left;
    uint8_t *folds; /* NULL unless they come from a column */
    candidate_cross *crosses;
    size_t cross_count;
    signal_room room;
    partition scratch;
} choice;

/* The z that one of so many useless candidates seldom reaches. */
static inline double least_z(size_t candidates) {
    return fmax(2.5, sqrt(2 * log((double)candidates + 1)));
}

/* Why a column that the user did not name is no category, or USED. `counts` has each key's rows. */
column_fate ce_judge_type(const surveyed_column *surveyed, const uint32_t *counts);

bool ce_column_is_target(const catenc_survey *survey, const surveyed_column *surveyed);
catenc_status ce_find_folds(choice *job, const uint32_t *order, catenc_error *error);
/* `missing` is the missing key's category, or NO_ID. */
bool ce_categories_follow_folds(const choice *job, partition split, uint32_t missing);

catenc_status ce_judge_columns(choice *job, const uint32_t *order, catenc_error *error);
catenc_status ce_choose_crosses(choice *job, catenc_error *error);
catenc_status ce_try_kinds(choice *job, const uint32_t *order, catenc_error *error);
catenc_status ce_write_choice(const choice *job, catenc_table **result, catenc_error *error);

#endif
