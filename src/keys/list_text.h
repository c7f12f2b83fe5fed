/* A list that is written as text: ["a", "b"] by JSON and polars, ['a', 'b'], ('a',) or {'a'} by
 * Python, ['a' 'b'] by NumPy, [a, b] by Spark and DuckDB, and {a,b} by PostgreSQL.
 *
 * A text is a list as a whole or not at all. One that is nested, cut short by an ellipsis, or holds
 * the repr of an object, is not. */
#ifndef CATENC_KEYS_LIST_TEXT_H
#define CATENC_KEYS_LIST_TEXT_H

#include <stdbool.h>

#include "catenc/catenc.h"

/* The Arrow format of large text in which a front end has written out lists. */
#define WRITTEN_LISTS_FORMAT "_lists"

typedef struct {
    const char *at;
    const char *end;
    bool has_commas; /* or else blanks part the items */
} list_text;

/* Whether the text is a list. Unless it `allows_words`, an item out of quotes must be a number, a
 * boolean or a null, so that a text such as "[draft]" is left alone. */
bool ce_list_text_open(catenc_text text, bool allows_words, list_text *list);

/* Gives the next item, with NULL data for a null, or returns false. `room` is as long as the text,
 * and holds an item that had escapes. */
bool ce_list_text_next(list_text *list, char *room, catenc_text *item);

#endif
