/* Models, tallies and histories in files and pipes.
 *
 * Whatever is written here is on the disk before it is put in place. */
#ifndef CATENC_CLI_FILES_SAVED_FILE_H
#define CATENC_CLI_FILES_SAVED_FILE_H

#include "catenc/history.h"
#include "files/output.h"

/* Sets the one of the three that the file holds. Those that are not wanted are NULL, and any other
 * file gets the complaint of the first that is wanted. "-" is standard input. */
catenc_status saved_file_read(const char *path, catenc_model **model, catenc_tally **tally,
                              catenc_history **history, catenc_error *error);

/* As output_open, but refuses a terminal. */
catenc_status model_output_open(output_file *output, const char *path, catenc_error *error);
catenc_status model_write(const catenc_model *model, output_file *output, catenc_error *error);

catenc_status tally_write(const catenc_tally *tally, output_file *output, catenc_error *error);

/* Writes any of the library's files through to the disk, and frees its bytes. */
catenc_status saved_bytes_write(void *bytes, size_t size, output_file *output, catenc_error *error);

#endif
