/* A term is what stands for a column in a feature: the column itself, or functions of it, as in
 * prefix(folded(name), 3). A feature's key is one term, or a cross of several.
 *
 * A function turns a column into another, which then meets the key rule like any column. So nothing
 * past this folder knows of functions. It works on a whole column and on one text, and the two must
 * give the same keys. To add one, write its file and list it in functions.c. */
#ifndef CATENC_TERMS_TERM_H
#define CATENC_TERMS_TERM_H

#include "base/scanner.h"
#include "dictionary/dictionary.h"

/* What a column is read as. CATENC_INPUTS tells front ends, some of which must prepare it. */
typedef enum { READ_KEYS, READ_NUMBERS, READ_TIMES, READ_LISTS } column_use;

/* A count of bins, which a survey replaces by edges in the features' text before any fit. */
typedef struct {
    size_t bins; /* 0 for any other step */
    size_t start;
    size_t end;
} step_draft;

/* A function, with the arguments that follow its column. */
typedef struct {
    const struct key_function *function;
    double *numbers; /* owned, like the text */
    size_t number_count;
    char *text;
    step_draft draft;
} key_step;

typedef struct {
    char *column;
    key_step steps[MAX_STEPS]; /* the innermost first */
    size_t step_count;
    char *name; /* for people: the column's bare name, or else the term as it is written */
    /* Set by the plan: its column among the inputs, and itself among the distinct terms. */
    size_t input;
    size_t place;
} key_term;

/* What a function needs to know besides its column. */
typedef struct {
    bool exact;                     /* keys=exact */
    const dictionary *missing_keys; /* those of missing=[...], or NULL */
    int64_t first_row;              /* of the batch, for messages; -1 for a lone row */
    int threads;
} term_rules;

enum { OWNED_BLOCKS = 3 };

/* A term's keys in a batch. */
typedef struct {
    column keys;
    /* NULL where each row has one key. Otherwise row r has the *members* from starts[r] up to
     * starts[r + 1]. No two are the same key, and a row with none has the missing key alone. */
    const size_t *starts;
    void *owned[OWNED_BLOCKS]; /* what the above point into; released with the column */
    void **pieces;             /* NULL, or more such blocks; the array is owned too */
    size_t piece_count;
} derived_column;

void ce_derived_column_clear(derived_column *derived);

typedef struct key_function {
    const char *name;
    column_use reads;
    bool has_members; /* then members.h applies it, and it has neither `derive` */
    /* Each of these two may be NULL. They cover all between the column and the closing bracket. */
    catenc_status (*parse)(scanner *input, key_step *step);
    void (*print)(const key_step *step, byte_buffer *text);
    /* `result` starts as zeros, and is cleared whatever the outcome. It may borrow from `source`.
     */
    catenc_status (*derive)(const key_step *step, const column *source, const term_rules *rules,
                            derived_column *result, catenc_error *error);
    /* For a lone row, with no allocation: replaces `text`, perhaps by one in `room`, which has
     * `room_bytes`. `name` is the column's. */
    catenc_status (*derive_text)(const key_step *step, const char *name, const term_rules *rules,
                                 catenc_text *text, char *room, catenc_error *error);
    size_t room_bytes;
} key_function;

/* Free the term whatever the outcome. */
catenc_status ce_term_parse(scanner *input, key_term **parsed);
void ce_term_free(key_term *term);

/* As it would be written, so that it reads back the same. */
void ce_term_print(const key_term *term, byte_buffer *text);
/* Its part of an output's name: ts_hour. */
void ce_term_label(const key_term *term, byte_buffer *text);

static inline bool term_has_members(const key_term *term) {
    return term->step_count > 0 && term->steps[term->step_count - 1].function->has_members;
}

static inline column_use term_use(const key_term *term) {
    return term_has_members(term) ? READ_LISTS
           : term->step_count > 0 ? term->steps[0].function->reads
                                  : READ_KEYS;
}

/* Only the column itself can hold a text that stands for missing. */
static inline term_rules rules_of_step(term_rules rules, size_t step) {
    rules.missing_keys = step == 0 ? rules.missing_keys : NULL;
    return rules;
}

/* The bytes that ce_apply_steps needs. */
static inline size_t term_room(const key_term *term) {
    size_t bytes = 0;
    for (size_t step = 0; step < term->step_count; step++)
        bytes += term->steps[step].function->room_bytes;
    return bytes;
}

/* Applies a term's functions, but for one with members, to a text. */
catenc_status ce_apply_steps(const key_term *term, const term_rules *rules, char *room,
                             catenc_text *text, catenc_error *error);

#endif
