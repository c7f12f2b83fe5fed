/* Filling a catenc_error, and quoting users' text safely inside one.
 *
 * Wherever an error is filled, it may be NULL. Nothing here allocates, and a message that is too
 * long is cut. */
#ifndef CATENC_BASE_ERROR_H
#define CATENC_BASE_ERROR_H

#include "catenc/catenc.h"

/* Returns from the calling function unless the call succeeds. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        catenc_status tried = (call);                                                              \
        if (tried != CATENC_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

/* `row` is -1 where no row is at fault. */
void ce_describe(catenc_error *error, int64_t row, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));
void ce_describe_system(catenc_error *error, const char *action, const char *path);

/* Adds to a message, as far as there is room. */
void ce_advise(catenc_error *error, const char *advice);

/* Each describes a failure and yields its status. Macros, so that analysers see the status. */
#define FAIL(error, status, ...) (ce_describe(error, -1, __VA_ARGS__), status)
#define FAIL_AT(error, row, status, ...) (ce_describe(error, row, __VA_ARGS__), status)
#define FAIL_MEMORY(error) FAIL(error, CATENC_NO_MEMORY, "out of memory")
#define FAIL_SYSTEM(error, action, path) (ce_describe_system(error, action, path), CATENC_IO_ERROR)

/* The row to name in an error. `first_row` is -1 for a lone row, which has no number. */
static inline int64_t row_in_table(int64_t first_row, size_t row) {
    return first_row < 0 ? -1 : first_row + (int64_t)row;
}

/* Users' text in double quotes, cut to fit, with control characters and bad UTF-8 escaped. */
typedef struct {
    char text[120];
} quoted;

quoted ce_quote(const char *data, size_t length);
quoted ce_quote_name(const char *name);

/* Writes as much of `data` as fits, with \xNN for each byte that is not printable. Returns the
 * bytes written, which are not terminated. Room for 4 * length + 1 takes it all. */
size_t ce_escape(const char *data, size_t length, char *shown, size_t room, size_t *read);

/* The bytes in the first character of `data` if that is UTF-8 and safe on a terminal, else 0. */
size_t ce_printable_length(const char *data, size_t length);

/* The likeliest meaning of a misspelt word: start with {.word = ...}, offer each candidate, and
 * read `best`, which stays NULL when none is near. */
typedef struct {
    const char *word;
    const char *best;
    size_t distance;
} suggestion;

void ce_suggestion_offer(suggestion *search, const char *candidate);

#endif
