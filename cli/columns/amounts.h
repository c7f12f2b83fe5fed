/* Columns of numbers or labels, from the way that people write them to the way the core reads them.
 *
 * A column has one decimal mark, which the first value that shows it settles. A value that could be
 * read in two ways is refused, never guessed. */
#ifndef CATENC_CLI_COLUMNS_AMOUNTS_H
#define CATENC_CLI_COLUMNS_AMOUNTS_H

#include "table/source.h"

typedef enum {
    MEASURE_WEIGHT,
    MEASURE_NUMBER, /* of any other column */
    MEASURE_KEY,    /* numbers that are keys too, so that a yes must stay a yes */
    MEASURE_TARGET, /* numbers or classes */
    MEASURE_BINARY, /* two classes, which may be numbers */
    MEASURE_CLASSES /* taken as they are written */
} measure_kind;

/* What a column's values have shown of its spelling. */
typedef struct {
    const char *name;
    size_t place;  /* among the requested columns */
    bool is_typed; /* and not text, so that it has no spelling */
    measure_kind kind;
    char decimal;          /* '.' or ',', or 0 until a value settles it */
    bool points_may_group; /* 1.234 is then no evidence of a decimal point */
    char currency[8];      /* the first that was written in letters */
} measure_column;

/* Given --target-type and --positive, each of which may be NULL. */
measure_kind target_measure(const char *type, const char *positive);

/* For one of the columns that the open `source` was asked for. */
measure_column measure_column_of(const table_source *source, size_t place, measure_kind kind);

/* Rewrites numbers in plain form, and a weight's yes or no as 1 or 0, keeping new text in `room`.
 * Rows must come in order, as `column` learns from them. */
catenc_status measure_rewrite(measure_column *column, const row_block *block, byte_buffer *room,
                              catenc_error *error);

#endif
