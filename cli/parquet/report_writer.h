/* One of the core's report tables as a Parquet file.
 *
 * The table is written in one call. The output stays the caller's to commit. */
#ifndef CATENC_CLI_PARQUET_REPORT_WRITER_H
#define CATENC_CLI_PARQUET_REPORT_WRITER_H

#include "files/output.h"
#include "parquet/library.h"

/* A column is float64 if it has numbers and no text. Any other is text. */
catenc_status parquet_write_report(const parquet_library *library, const catenc_table *table,
                                   output_file *output, catenc_error *error);

#endif
