/* The container that every catenc file uses. docs/file-format.md describes the bytes.
 *
 * Numbers are written as they lie in memory, which is little-endian (base/hash.h). A reader borrows
 * its bytes and never goes past its end. A checksum shows damage but not intent, so what is read is
 * checked all the same, and never merely asserted. */
#ifndef CATENC_FORMAT_CONTAINER_H
#define CATENC_FORMAT_CONTAINER_H

#include "base/buffer.h"
#include "base/error.h"

typedef enum { FILE_MODEL, FILE_TALLY, FILE_HISTORY } file_kind;

/* ---- Writing. As in any byte_buffer, running out of memory shows at the end. ---- */

void ce_file_begin(byte_buffer *file, file_kind kind);
/* Returns a mark for ce_section_end. A tag is four characters. */
size_t ce_section_begin(byte_buffer *file, const char *tag);
/* The same for one that only some files have, and that format 1 lacks. */
size_t ce_optional_section_begin(byte_buffer *file, const char *tag);
/* Marks the file as one that format 1 cannot hold. */
void ce_file_needs_format_2(byte_buffer *file);
void ce_section_end(byte_buffer *file, size_t mark);
/* Seals the file and hands its bytes over, or frees them. */
catenc_status ce_file_finish(byte_buffer *file, void **bytes, size_t *size, catenc_error *error);

void ce_put_integer(byte_buffer *file, uint64_t value);
void ce_put_numbers(byte_buffer *file, const double *values, size_t count);

/* ---- Reading. A read past the end gives zeros, and marks the reader as failed. ---- */

typedef struct {
    const char *at;
    const char *end;
    bool failed;
} reader;

/* Checks the header and the checksum, and leaves `file` at the first section. */
catenc_status ce_file_open(const void *bytes, size_t size, file_kind kind, reader *file,
                           catenc_error *error);
/* The next section, which must have this tag. */
reader ce_get_section(reader *file, const char *tag);
bool ce_comes_next(reader file, const char *tag);

const char *ce_get_bytes(reader *section, size_t count, size_t size);
/* A value past `most` fails the reader. */
uint64_t ce_get_integer(reader *section, uint64_t most);
double ce_get_number(reader *section);
catenc_status ce_get_numbers(reader *section, size_t count, double **values, catenc_error *error);

/* Fails unless the reader has been read exactly to its end, and `is_sound`. */
catenc_status ce_reader_close(const reader *section, bool is_sound, catenc_error *error);
/* The same for a whole file. It names a section that is left over. */
catenc_status ce_file_close(const reader *file, bool is_sound, catenc_error *error);

#define FAIL_MALFORMED(error)                                                                      \
    FAIL(error, CATENC_BAD_FILE,                                                                   \
         "the file is damaged: its contents do not fit together; restore it, or make it again")

/* Whether these first bytes could be a catenc file's. */
bool ce_has_magic(const void *bytes, size_t size);

#endif
