/* What the commands ask of the library that knows the Parquet format.
 *
 * That library is pyarrow, whose C++ interface changes with each release. So the program links to
 * none: it hands its words to the Python package, which runs the same commands and gives them these
 * calls (python/commands/). Any thread may make them, but only one at a time for each handle. */
#ifndef CATENC_CLI_PARQUET_LIBRARY_H
#define CATENC_CLI_PARQUET_LIBRARY_H

#include <stdbool.h>

#include "base/buffer.h"

/* Places among a table's columns. One may be there twice. */
typedef struct {
    const size_t *items;
    size_t count;
} position_list;

/* One pass over a table. Its batches have the columns of `read`, and then those of `printed`. */
typedef struct {
    position_list read;
    const bool *as_text;   /* for each of `read` */
    position_list printed; /* as text, for a CSV file */
    position_list held;    /* never cross into C: they wait, in order, for a writer */
    size_t batch_rows;     /* at most */
} parquet_scan;

/* Rows of one column, in Arrow's layout: float64, or else text with 32-bit offsets. */
typedef struct {
    const char *name;
    bool is_text;
    const void *values;
    const int32_t *offsets;
    const uint8_t *validity; /* of text */
} made_column;

typedef struct {
    /* Opens a file or a folder of parts. The caller releases `schema`. */
    catenc_status (*open)(const char *path, void **table, struct ArrowSchema *schema, int64_t *rows,
                          catenc_error *error);
    catenc_status (*scan)(void *table, const parquet_scan *scan, struct ArrowSchema *schema,
                          catenc_error *error);
    /* Gives a batch that has rows or, at the end, one with no `release`. */
    catenc_status (*next)(void *table, struct ArrowArray *batch, catenc_error *error);
    /* Appends the name of the part that holds `*row`, which then counts from that part's start. */
    void (*locate)(void *table, int64_t *row, byte_buffer *part);
    bool (*has_changed)(void *table);

    /* Starts a file of the `held` columns of `table`, which may be NULL, and then of `columns`,
     * whose names and types alone are read. `name` is for messages. */
    catenc_status (*create)(int descriptor, const char *name, void *table, position_list held,
                            const made_column *columns, size_t count, void **writer,
                            catenc_error *error);
    catenc_status (*write)(void *writer, const made_column *columns, size_t count, size_t rows,
                           catenc_error *error);
    /* Until this succeeds the file has no footer, so no reader takes it for whole. */
    catenc_status (*finish)(void *writer, catenc_error *error);

    /* Of a table or a writer. NULL is harmless. */
    void (*release)(void *handle);
} parquet_library;

#endif
