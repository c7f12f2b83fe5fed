/* A parsed list of features, with the options that they share.
 *
 * A feature is a *kind* of formula, over a *key* (a term, or a cross of terms) and perhaps a
 * *measure* (a column of numbers, of which the target is one). The plan lists each input, term,
 * vocabulary and measure once, however many features use it. */
#ifndef CATENC_PLAN_PLAN_H
#define CATENC_PLAN_PLAN_H

#include <math.h>

#include "base/buffer.h"
#include "dictionary/vocabulary.h"
#include "terms/term.h"

#define NO_INDEX SIZE_MAX

typedef enum {
    RULE_NUMBER,
    RULE_ERROR,
    RULE_RARE,
    RULE_PRIOR,
    RULE_SPELLING,
    RULE_CATEGORY
} rule_kind;

/* What an unseen or a missing key gets. */
typedef struct {
    rule_kind kind;
    double number; /* may be NaN */
} rule;

typedef enum { ORDER_SORTED, ORDER_FIRST, ORDER_COUNT, ORDER_RANDOM, ORDER_LISTED } order_kind;

typedef struct {
    size_t count;
    char **words;     /* as listed */
    dictionary *keys; /* their keys; NULL where there is no list */
} word_list;

typedef struct {
    order_kind kind;
    word_list list; /* for ORDER_LISTED: an id of its keys is a place in it */
} key_order;

typedef enum { DROP_NONE, DROP_FIRST, DROP_IF_BINARY } drop_rule;

typedef struct {
    int128 ticks; /* of seconds if it has a suffix, and else of the time column's own unit */
    bool has_suffix;
    bool is_set;
    char written[16]; /* for names, in which 24h stays 24h */
    uint8_t listed;   /* how many lengths its list had, or 0 if it stood alone */
    uint8_t place;    /* in that list */
} duration;

typedef struct {
    const struct feature_kind *kind;
    char *name;
    size_t part_count;
    key_term *parts[MAX_CROSS_PARTS];
    size_t vocabulary; /* NO_INDEX for a kind that keeps none */
    size_t unit_pairs; /* the vocabulary of (category, unit) pairs, or NO_INDEX */
    size_t measure;    /* or NO_INDEX */

    rule unknown;
    rule missing;
    double min_count; /* 0, like the next two, where there is no such cut */
    double min_frequency;
    int64_t max_categories;
    double dropout; /* as written; what applies is its vocabulary's */
    bool log;
    bool exclude_self;
    key_term *unit;
    char *of; /* the measure's column, or NULL for the target */
    double q; /* NaN until it is given */
    key_order order;
    int64_t start;
    double m;       /* NaN for auto */
    double penalty; /* likewise */
    int drop;       /* a drop_rule */
    int64_t buckets;
    int64_t rank;
    bool is_signed;
    int gives_index;
    duration window;
    duration delay;
    double prior; /* for a history with no labels in sight; may be NaN */
} feature;

/* A feature's options, as bits. */
enum {
    OPTION_LOG = 1 << 0,
    OPTION_UNIT = 1 << 1,
    OPTION_EXCLUDE_SELF = 1 << 2,
    OPTION_ORDER = 1 << 3,
    OPTION_START = 1 << 4,
    OPTION_M = 1 << 5,
    OPTION_DROP = 1 << 6,
    OPTION_BUCKETS = 1 << 7,
    OPTION_SIGNED = 1 << 8,
    OPTION_OUTPUT = 1 << 9,
    OPTION_UNKNOWN = 1 << 10,
    OPTION_MISSING = 1 << 11,
    OPTION_POOLING = 1 << 12,
    OPTION_NAME = 1 << 13,
    OPTION_TIMES = 1 << 14,
    OPTION_PRIOR = 1 << 15,
    OPTION_OF = 1 << 16,
    OPTION_Q = 1 << 17,
    OPTION_COLUMNS = 1 << 18, /* one-hot's order= */
    OPTION_PENALTY = 1 << 19,
    OPTION_RANK = 1 << 20,
    OPTION_DROPOUT = 1 << 21,
    OPTIONS_OF_VOCABULARY =
        OPTION_UNKNOWN | OPTION_MISSING | OPTION_POOLING | OPTION_DROPOUT | OPTION_NAME
};

typedef enum {
    READS_NO_MEASURE,
    READS_NUMBERS,
    READS_LABELS /* whatever it reads is a target, and the fit's own may be classes */
} measure_need;

/* What the language needs to know of a kind. The kinds themselves are in kinds/ and history/. */
typedef struct feature_kind {
    const char *name;
    unsigned options;
    rule unknown; /* the default */
    measure_need reads;
    bool needs_binary_target;
    bool refuses_many_classes; /* though it takes any numbers */
    bool keeps_no_vocabulary;
    bool refuses_members;
    bool is_history;
    bool reads_all_keys; /* of a history's kind: a key's own events do not settle its value */
    bool reads_order;    /* of a history's kind: which of the events of one time came last */
    bool is_in_format_1;
    /* NULL, or what is wrong with the feature's options taken together. May itself be NULL. */
    const char *(*check)(const feature *parsed);
} feature_kind;

typedef enum { TARGET_AUTO, TARGET_CONTINUOUS, TARGET_BINARY, TARGET_MULTICLASS } target_type;

typedef struct {
    /* A history's alone, like all from `time` on. */
    duration lateness;
    duration max_jump;

    int64_t folds;
    uint64_t seed;
    int exact_keys;
    int target_type;
    char *positive;
    double m;          /* for the features that give none */
    char *target;      /* the target's column, where some of= names it too */
    word_list missing; /* keys that stand for a missing one */

    char *time;
    char *label_time;
    char *arrival_time;
    key_term *id;
    double unlabelled; /* or NaN */
    int time_unit;     /* 0 for none, and then s, ms, us and ns */
    int drops_late;
    int ties_by_arrival;
    bool is_history;
} fit_options;

/* Features on one term, or on one cross, share its vocabulary. */
typedef struct {
    char *name;                    /* "shop", "shop*city" */
    size_t term;                   /* NO_INDEX for a cross */
    size_t part_count;             /* 0 but for a cross */
    size_t parts[MAX_CROSS_PARTS]; /* earlier vocabularies */
    /* A label with listed keys has a vocabulary of its own that starts with them, so that each has
     * its code whether or not the pool holds it. NULL for any other vocabulary. */
    const dictionary *listed;
    bool has_members;
    bool is_cross_fitted; /* some feature of it is */
    double dropout;       /* the largest that a feature gives its term, or a part's */
} vocabulary_plan;

typedef struct {
    size_t input;   /* NO_INDEX for the column that has the target's role */
    bool is_target; /* so that training rows get its statistics out of fold */
} measure_plan;

/* The first measure is always the target as labels, whether or not a feature reads it. */
enum { LABELS_MEASURE = 0 };

/* What only fitting needs (for `unit=` and `of=`) comes after what a model serves. Where no term
 * has a function, the served terms are the served inputs. A plan never changes, and is shared by a
 * tally and its models. */
typedef struct {
    fit_options options;
    feature *features;
    size_t feature_count;
    const char **inputs; /* like the terms, borrowed from the features */
    size_t input_count;
    size_t served_input_count;
    key_term **terms;
    size_t term_count;
    size_t served_term_count;
    measure_plan *measures;
    size_t measure_count;
    vocabulary_plan *vocabularies;
    size_t vocabulary_count;
    size_t served_vocabulary_count;
    size_t id_vocabulary; /* of a history's id=, or NO_INDEX */
    bool needs_target;    /* the column with that role */
    bool needs_folds;     /* some feature's measure is a target */
    bool names_target;    /* by target= and of= */
    bool has_functions;
    bool has_members;
    bool has_dropout;
    atomic_size_t owners;
} fit_plan;

/* `kinds` ends with NULL. */
catenc_status ce_plan_parse(const feature_kind *const *kinds, const char *features,
                            const char *options, fit_plan **parsed, catenc_error *error);
/* The same for a survey: it may hold a count of bins, and so cannot be fitted. */
catenc_status ce_plan_parse_draft(const feature_kind *const *kinds, const char *features,
                                  const char *options, fit_plan **parsed, catenc_error *error);
fit_plan *ce_plan_share(fit_plan *shared);
void ce_plan_free(fit_plan *shared);

/* Fails, naming the first difference, unless both ask for the same. `what` is their plural noun.
 * Their missing= may differ, since files from several sources spell a gap in several ways. */
catenc_status ce_plan_compare(const fit_plan *first, const fit_plan *second, const char *what,
                              catenc_error *error);

/* In full, every default is written out. Otherwise only what differs from the defaults is. */
void ce_plan_print_feature(const feature *printed, bool in_full, byte_buffer *text);
void ce_print_fit_options(const fit_options *options, byte_buffer *text);
void ce_print_rule(rule printed, byte_buffer *text);

/* The feature's name, for messages. */
static inline quoted feature_quote(const feature *named) {
    return ce_quote_name(named->name);
}

static inline bool feature_is_cross_fitted(const fit_plan *plan, const feature *asked) {
    return asked->measure != NO_INDEX && plan->measures[asked->measure].is_target;
}

static inline bool have_same_key(const feature *one, const feature *other) {
    bool same = one->part_count == other->part_count;
    for (size_t part = 0; same && part < one->part_count; part++)
        same = one->parts[part]->place == other->parts[part]->place;
    return same;
}

static inline term_rules plan_term_rules(const fit_plan *plan, int64_t first_row, int threads) {
    return (term_rules){plan->options.exact_keys, plan->options.missing.keys, first_row, threads};
}

/* A function has met missing=[...] in its column, so its own keys are spared: the hour 0 is no gap.
 */
static inline const dictionary *term_missing_keys(const fit_plan *plan, const key_term *term) {
    return term->step_count == 0 ? plan->options.missing.keys : NULL;
}

static inline const dictionary *plan_missing_keys(const fit_plan *plan, size_t index) {
    const size_t term = plan->vocabularies[index].term;
    return term == NO_INDEX ? NULL : term_missing_keys(plan, plan->terms[term]);
}

/* Whether a history has any of the options for streams that come late, twice or with bad clocks. */
static inline bool has_stream_options(const fit_options *options) {
    return options->lateness.is_set || options->drops_late || options->arrival_time ||
           options->ties_by_arrival || options->id || !isnan(options->unlabelled) ||
           options->max_jump.is_set;
}

/* Whether release 0.1.0 has every word of the features and options. */
bool ce_plan_is_in_format_1(const fit_plan *plan);

static inline bool feature_pools(const feature *asked) {
    return asked->min_count > 0 || asked->min_frequency > 0 || asked->max_categories > 0;
}

/* Whether each class gets an output of its own, rather than one for the positive class. */
static inline bool plan_is_multiclass(const fit_plan *plan, size_t class_count) {
    return class_count > 2 || plan->options.target_type == TARGET_MULTICLASS;
}

/* Whether the key at one place of a vocabulary's list of ids, or any part of it, is missing. `ids`
 * has such a list for each vocabulary. */
static inline bool place_is_missing(const fit_plan *plan, dictionary *const *dictionaries,
                                    uint32_t *const *ids, size_t index, size_t place) {
    const vocabulary_plan *planned = &plan->vocabularies[index];
    bool is_missing = false;
    for (size_t part = 0; part < MAX(planned->part_count, 1); part++) {
        const size_t own = planned->part_count > 0 ? planned->parts[part] : index;
        is_missing |= id_is_missing(dictionaries[own], ids[own][place]);
    }
    return is_missing;
}

/* The key of an id for a dictionary in which the parts of a cross have `new_ids`, which is by
 * vocabulary. It may lie in `tuple`. */
static inline key renumbered_key(const vocabulary_plan *planned, const dictionary *keys,
                                 uint32_t id, uint32_t *const *new_ids,
                                 uint32_t tuple[MAX_CROSS_PARTS]) {
    for (size_t part = 0; part < planned->part_count; part++)
        tuple[part] = new_ids[planned->parts[part]][dictionary_part(keys, id, part)];
    return planned->part_count > 0
               ? ce_key_of_bytes((const char *)tuple, planned->part_count * sizeof *tuple)
               : dictionary_key(keys, id);
}

/* Joins a plan with its dictionaries, which are indexed like `plan->vocabularies`. */
static inline vocabulary plan_vocabulary(const fit_plan *plan, dictionary *const *dictionaries,
                                         size_t index) {
    const vocabulary_plan *planned = &plan->vocabularies[index];
    vocabulary keys = {dictionaries[index], MAX(planned->part_count, 1), {dictionaries[index]}};
    for (size_t part = 0; part < planned->part_count; part++)
        keys.parts[part] = dictionaries[planned->parts[part]];
    return keys;
}

#endif
