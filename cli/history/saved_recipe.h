/* A history's features and options: from flags to the core, and from a saved state to flags.
 *
 * The rest of a run reads only the completed flags, and so cannot tell which of them were typed. */
#ifndef CATENC_CLI_HISTORY_SAVED_RECIPE_H
#define CATENC_CLI_HISTORY_SAVED_RECIPE_H

#include "catenc/history.h"
#include "program/options.h"

/* Starts as {0}. */
typedef struct {
    arguments flags; /* as if the user had typed those of the state too */
    catenc_table *features;
    byte_buffer options;
} history_recipe;

/* Takes from `saved`, which may be NULL, whatever the flags leave out. */
catenc_status history_recipe_complete(history_recipe *recipe, const arguments *given,
                                      const catenc_history *saved, catenc_error *error);
catenc_status history_recipe_create(const history_recipe *recipe, catenc_history **history,
                                    catenc_error *error);
void history_recipe_free(history_recipe *recipe);

/* A fact of CATENC_FACTS that is text, or NULL; and one that is a count. */
const char *history_fact(const catenc_table *facts, const char *name);
int64_t history_count(const catenc_table *facts, const char *name);

#endif
