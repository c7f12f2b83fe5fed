/* The table of a model's kinds. ROW(x) stands for the `ce_x` that the kind's own file defines.
 *
 * Files hold a kind by its name, so the order shows only in the message that lists the kinds. */
#include "kinds/kind.h"

/* clang-format off */
#define KINDS(ROW) \
    ROW(count)     \
    ROW(frequency) \
    ROW(label)     \
    ROW(target)    \
    ROW(woe)       \
    ROW(onehot)    \
    ROW(hash)      \
    ROW(sum)       \
    ROW(mean)      \
    ROW(min)       \
    ROW(max)       \
    ROW(median)    \
    ROW(quantile)  \
    ROW(std)       \
    ROW(text)      \
    ROW(affinity)  \
    /* end of the table */
/* clang-format on */

#define DECLARE(name) extern const model_kind ce_##name;
#define LIST(name) &ce_##name.language,

KINDS(DECLARE)

const feature_kind *const ce_kinds[] = {KINDS(LIST) NULL};
