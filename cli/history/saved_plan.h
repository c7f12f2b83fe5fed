/* A history's features and options: from flags to the core, and from a saved state to flags.
 *
 * The rest of a run reads only the completed flags, and so cannot tell which of them were typed. */
#ifndef CATENC_CLI_HISTORY_SAVED_PLAN_H
#define CATENC_CLI_HISTORY_SAVED_PLAN_H

#include "catenc/history.h"
#include "program/flags.h"

/* Starts as {0}. */
typedef struct {
    arguments flags; /* as if the user had typed those of the state too */
    catenc_table *features;
    byte_buffer options;
} history_plan;

/* Takes from `saved`, which may be NULL, whatever the flags leave out. */
catenc_status history_plan_complete(history_plan *plan, const arguments *given,
                                    const catenc_history *saved, catenc_error *error);
catenc_status history_plan_create(const history_plan *plan, catenc_history **history,
                                  catenc_error *error);
void history_plan_free(history_plan *plan);

/* A fact of CATENC_FACTS that is text, or NULL; and one that is a count. */
const char *history_fact(const catenc_table *facts, const char *name);
int64_t history_count(const catenc_table *facts, const char *name);

#endif
