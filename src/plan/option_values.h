/* The types of value that an option can have, each read and written.
 *
 * A field must have the C type that is noted beside its value_type, since it is reached by
 * offset. Equal values print alike, so options are compared by their text. */
#ifndef CATENC_PLAN_OPTION_VALUES_H
#define CATENC_PLAN_OPTION_VALUES_H

#include "base/scanner.h"
#include "plan/plan.h"

typedef enum {
    VALUE_BOOLEAN,        /* bool */
    VALUE_INTEGER,        /* int64_t */
    VALUE_SEED,           /* uint64_t */
    VALUE_NUMBER,         /* double */
    VALUE_NUMBER_OR_AUTO, /* double, NaN for auto */
    VALUE_NUMBER_OR_NAN,  /* double, of either sign */
    VALUE_DURATION,       /* duration */
    VALUE_CHOICE,         /* int: the place among `choices` */
    VALUE_TEXT,           /* char *, owned */
    VALUE_TERM,           /* key_term *, owned */
    VALUE_UNKNOWN_RULE,   /* rule */
    VALUE_MISSING_RULE,   /* rule */
    VALUE_WORDS,          /* word_list */
    VALUE_ORDER           /* key_order */
} value_type;

typedef struct {
    const char *name;
    unsigned bit;
    value_type type;
    size_t offset; /* of its field in the record */
    double usual;  /* the default of a number or a boolean */
    double least;  /* these two bound a number, unless it may be NaN */
    double most;
    const char *const *choices;
    bool optional;    /* a file holds it only where it differs from its default */
    bool may_be_list; /* a duration's: the field's `place` says which of the list to keep */
} option;

catenc_status ce_parse_value(scanner *input, const option *known, void *field);
void ce_print_value(const option *known, const void *field, byte_buffer *text);

#endif
