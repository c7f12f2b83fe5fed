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

#define DECLARE(name) extern const encoding ce_##name;
#define LIST(name) &ce_##name.language,

KINDS(DECLARE)

const feature_kind *const ce_kinds[] = {KINDS(LIST) NULL};
