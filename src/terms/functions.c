/* The table of key functions. */
#include "terms/term.h"

#define FUNCTIONS(ROW)

#define DECLARE(name) extern const key_function ce_function_##name;
#define LIST(name) &ce_function_##name,

FUNCTIONS(DECLARE)

const key_function *const ce_key_functions[] = {FUNCTIONS(LIST) NULL};
