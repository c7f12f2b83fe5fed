/* The words and marks of the feature language, and errors that point at the place.
 *
 * The text is borrowed and ends with a zero. Only `word` is owned, and its user releases it. */
#ifndef CATENC_BASE_SCANNER_H
#define CATENC_BASE_SCANNER_H

#include "base/buffer.h"
#include "base/error.h"

typedef struct {
    const char *text;
    const char *at;
    const char *start;  /* of the last word or mark that was looked at */
    const char *option; /* the start of the option of a whole fit that is being read, or NULL */
    byte_buffer word;   /* the last word, unquoted and terminated */
    bool was_quoted;
    bool allows_drafts; /* such as bin(x, 10), which only a survey can read */
    catenc_error *error;
} scanner;

/* The next character after blanks and comments, or 0 at the end. */
char ce_scan_peek(scanner *input);
/* Takes the mark if it is next. */
bool ce_scan_mark(scanner *input, char mark);
/* Takes a word into `word`: plain, "quoted", or e"quoted" with \xNN for a byte. `wanted` completes
 * "expected ...". */
catenc_status ce_scan_word(scanner *input, const char *wanted);
/* Whether the last word is this keyword. */
bool ce_scan_is(const scanner *input, const char *keyword);
/* Allocates a copy of the last word. */
catenc_status ce_scan_copy(const scanner *input, char **copy);

/* Describes a fault at `start`, showing its line with a caret under it. Within an `option`
 * it shows that alone, since a front end wrote the line from its own arguments. */
void ce_scan_describe(const scanner *input, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define FAIL_HERE(input, ...) (ce_scan_describe(input, __VA_ARGS__), CATENC_BAD_USAGE)

/* Writes a word so that it reads back the same. */
void ce_print_word(byte_buffer *text, const char *word);

/* Writes a printed feature so that it reads back the same, and is also safe on a terminal. Files
 * keep the form without escapes, which every release reads. */
void ce_print_escaped(byte_buffer *text, const char *printed);

/* Adds to a list for a message: "a, b, c". */
void ce_list_word(char *list, size_t room, const char *word);

#endif
