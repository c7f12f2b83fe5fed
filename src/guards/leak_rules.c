#include "guards/leak_rules.h"

#include <assert.h>

#include "measures/labels.h"

/* Odds against chance. A match of folds and keys is looked for in crosses too, so it needs more. */
#define TARGET_ODDS 1e3
#define FOLD_ODDS 1e4

#define NEARLY_ALL 0.9

/* With fewer rows a key, ids pair off with amounts merely because some rows are duplicates. */
enum { ROWS_A_SPELLING = 4 };

bool ce_is_same_label(double first, double second) {
    return fabs(first - second) <= 1e-13 * fabs(first);
}

bool ce_note_label(key_labels *seen, const dictionary *keys, uint32_t id, double label,
                   double rows) {
    assert(id < JUDGED_KEYS);
    if (seen->rows[id] == 0)
        seen->label[id] = label;
    seen->rows[id] += rows;
    const bool agrees = ce_is_same_label(seen->label[id], label);
    seen->is_missing_mixed |= !agrees && id == keys->missing_id;
    return agrees || id == keys->missing_id;
}

/* Stirling's form, since lgamma writes to a global. The constant is log(2 pi) / 2. */
static double log_factorial(double n) {
    return n <= 1 ? 0 : (n + 0.5) * log(n) - n + 0.9189385 + 1 / (12 * n);
}

static bool spells_label(key value, double label) {
    double number;
    return ce_key_number(value, &number) &&
           (ce_is_same_label(number, label) ||
            (fabs(number) < 1e38 && ce_is_same_label((float)number, label)));
}

/* Yes and yes are one class of a target, so they are one key of its copy. */
static bool shares_a_label(const key_labels *seen, const dictionary *keys, uint32_t size,
                           uint32_t gaps) {
    for (uint32_t id = 1; id < size; id++) {
        const int answer = ce_answer_of(dictionary_key(keys, id));
        for (uint32_t other = 0; id != gaps && seen->rows[id] > 0 && other < id; other++)
            if (ce_is_same_label(seen->label[id], seen->label[other]) && seen->rows[other] > 0 &&
                other != gaps && (!answer || answer != ce_answer_of(dictionary_key(keys, other))))
                return true;
    }
    return false;
}

bool ce_is_the_target(const key_labels *seen, const dictionary *keys, bool labels_are_numbers) {
    const uint32_t size = MIN(keys->size, JUDGED_KEYS);
    /* Beside a lone key, missing is the other answer, as in a column of ticks. */
    const uint32_t gaps = keys->size > 2 ? keys->missing_id : NO_ID;
    if (seen->is_missing_mixed && gaps == NO_ID)
        return false;
    double rows = 0;
    double count = 0;
    double log_orders = 0; /* of the ways to deal the labels out to the rows */
    double first = NAN;
    bool varies = false;
    bool is_literal = labels_are_numbers;
    for (uint32_t id = 0; id < size; id++) {
        if (id == gaps || seen->rows[id] == 0)
            continue;
        first = count++ == 0 ? seen->label[id] : first;
        varies |= !ce_is_same_label(first, seen->label[id]);
        rows += seen->rows[id];
        log_orders -= log_factorial(seen->rows[id]);
        is_literal = is_literal && spells_label(dictionary_key(keys, id), seen->label[id]);
    }
    log_orders += log_factorial(rows);
    if (!varies || (gaps < size && seen->rows[gaps] > rows))
        return false;
    if (is_literal)
        return log_orders > log(TARGET_ODDS);
    return rows >= ROWS_A_SPELLING * count &&
           log_orders - log_factorial(count) > log(TARGET_ODDS) &&
           !shares_a_label(seen, keys, size, gaps);
}

/* By chance, each further row of a key joins its first with a probability of at most the largest
 * fold's share. Against that stand the ways to pick the keys that are not confined. A few large
 * keys that span the folds are enough to make a feature useful, so the rows count too. */
bool ce_folds_follow(repeated_keys seen, const double *fold_sizes, size_t folds) {
    if (seen.keys == 0 || seen.confined_keys < NEARLY_ALL * seen.keys ||
        seen.confined_rows < seen.rows / 2)
        return false;
    double total = 0;
    double largest = 0;
    for (size_t fold = 0; fold < folds; fold++) {
        total += fold_sizes[fold];
        largest = fmax(largest, fold_sizes[fold]);
    }
    const double log_picks = log_factorial(seen.keys) - log_factorial(seen.confined_keys) -
                             log_factorial(seen.keys - seen.confined_keys);
    return (seen.confined_rows - seen.confined_keys) * log(total / largest) - log_picks >
           log(FOLD_ODDS);
}
