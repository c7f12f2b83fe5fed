/* The one way in which a command writes rows: the input's columns and then the features, as CSV or
 * as Parquet.
 *
 * A block goes through `format`, on any thread, and then through `write`, in order. Nothing is
 * written before the first block, so that an early failure leaves a pipe empty. */
#ifndef CATENC_CLI_TABLE_SINK_H
#define CATENC_CLI_TABLE_SINK_H

#include "files/output.h"
#include "table/pipeline.h"

/* All of it is borrowed until the sink is freed. */
typedef struct {
    const table_source *source;
    position_list kept; /* the input's columns to copy */
    bool keeps_all;
    string_list outputs; /* the features' columns */
    output_file *output;
} sink_shape;

typedef struct {
    /* Tells `plan` what the source must give. Free the sink even on failure. */
    catenc_status (*create)(const sink_shape *shape, pipeline *plan, void **sink,
                            catenc_error *error);
    catenc_status (*format)(void *sink, const row_block *block, const double *values,
                            catenc_error *error);
    catenc_status (*write)(void *sink, const row_block *block, catenc_error *error);
    catenc_status (*finish)(void *sink, catenc_error *error);
    void (*release)(void *sink);
    bool by_column; /* how `values` lie; or else row after row */
} sink_format;

extern const sink_format csv_sink, parquet_sink;

#endif
