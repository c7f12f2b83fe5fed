/* When a column is the target, and when folds follow a key. A tally and a survey gather the facts
 * in their own ways, and are judged here alike.
 *
 * Either can happen by chance in a small table, so neither is believed until chance is ruled out.
 */
#ifndef CATENC_GUARDS_LEAK_RULES_H
#define CATENC_GUARDS_LEAK_RULES_H

#include "dictionary/dictionary.h"

/* A column is judged by its first keys, which are more than a target may have classes. */
enum { JUDGED_KEYS = 1024 };

/* Starts as {0}. A label is a number, or the id of a class. */
typedef struct {
    double label[JUDGED_KEYS];
    double rows[JUDGED_KEYS];
    bool is_missing_mixed;
} key_labels;

/* Notes that rows of a key below JUDGED_KEYS have this label, or for NaN several. Returns false as
 * soon as the column cannot be the target. */
bool ce_note_label(key_labels *seen, const dictionary *keys, uint32_t id, double label,
                   double rows);

/* Whether keys and labels pair off one to one, so that the column is the target in some spelling.
 * Gaps in the column do not hide that. */
bool ce_is_the_target(const key_labels *seen, const dictionary *keys, bool labels_are_numbers);

/* Whether two means are the same but for rounding. */
bool ce_is_same_label(double first, double second);

/* The keys that occur more than once, and those of them that are confined to one fold. */
typedef struct {
    double keys, rows;
    double confined_keys, confined_rows;
} repeated_keys;

static inline void note_repeated_key(repeated_keys *seen, double rows, bool is_confined) {
    seen->keys++;
    seen->rows += rows;
    seen->confined_keys += is_confined;
    seen->confined_rows += is_confined ? rows : 0;
}

/* `fold_sizes` are in any unit. */
bool ce_folds_follow(repeated_keys seen, const double *fold_sizes, size_t folds);

#endif
