/* The table of key functions. */
#include "terms/term.h"

/* clang-format off */
#define FUNCTIONS(ROW) \
    ROW(hour)          \
    ROW(weekday)       \
    ROW(day)           \
    ROW(month)         \
    ROW(year)          \
    ROW(bin)           \
    ROW(prefix)        \
    ROW(folded)        \
    ROW(each)          \
    ROW(words)
/* clang-format on */

#define DECLARE(name) extern const key_function ce_function_##name;
#define LIST(name) &ce_function_##name,

FUNCTIONS(DECLARE)

const key_function *const ce_key_functions[] = {FUNCTIONS(LIST) NULL};
