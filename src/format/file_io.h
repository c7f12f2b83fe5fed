/* Whole files to and from the file system. A save that fails leaves what was at the path. */
#ifndef CATENC_FORMAT_FILE_IO_H
#define CATENC_FORMAT_FILE_IO_H

#include "catenc/catenc.h"

/* Writes beside the path and renames. Frees `bytes`. */
catenc_status ce_file_save(void *bytes, size_t size, const char *path, catenc_error *error);

/* Reads a whole file and parses it; a complaint about its contents then names the path. */
typedef catenc_status (*file_parser)(const void *bytes, size_t size, void *result,
                                     catenc_error *error);
catenc_status ce_file_load(const char *path, file_parser parse, void *result, catenc_error *error);

#endif
