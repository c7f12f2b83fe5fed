/* A growing list of strings, such as the names of columns. It borrows every one of them. */
#ifndef CATENC_CLI_CSV_STRING_LIST_H
#define CATENC_CLI_CSV_STRING_LIST_H

#include <string.h>

#include "base/memory.h"

/* Starts as {0}; release `items` with ce_release. */
typedef struct {
    const char **items;
    size_t count;
} string_list;

static inline catenc_status string_list_add(string_list *list, const char *string,
                                            catenc_error *error) {
    RESERVE(list->items, list->count + 1, error);
    list->items[list->count++] = string;
    return CATENC_OK;
}

static inline bool string_list_has(const string_list *list, const char *string) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], string) == 0)
            return true;
    return false;
}

#endif
