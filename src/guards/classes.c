/* A target whose texts are not really classes: amounts such as $12, or a word for a gap. */
#include "guards/classes.h"

#include <stdio.h>

#include "base/amount.h"
#include "guards/guards.h"

/* How programs write a missing value. Each list ends with NULL. */
static const char *const gaps[] = {"NA",   "N/A",  "n/a",  "N.A.", "n.a.", "#N/A", "<NA>", "<null>",
                                   "NULL", "null", "Null", "\\N",  "NaT",  "?",    NULL};
static const char *const printed_nans[] = {"nan", "NaN", NULL};
/* These are also honest classes, as in None, Mild and Severe, but not beside answers or numbers. */
static const char *const weak_gaps[] = {"None", "none", "na", "-", "--", ".", "missing", NULL};
/* Beside these, NA is North America or Namibia. */
static const char *const places[] = {"EU", "EMEA", "APAC", "LATAM", "SA", "US", "ZA", NULL};

static bool is_gap_word(key name) {
    return key_is_among(name, gaps) || key_is_among(name, printed_nans) ||
           key_is_among(name, weak_gaps);
}

static bool is_amount(catenc_text text) {
    amount number;
    return ce_amount_read(text, '.', &number) || ce_amount_read(text, ',', &number);
}

/* What the classes are, gap words aside. */
typedef struct {
    uint32_t count;
    uint32_t values; /* numbers and answers */
    bool has_places;
} company;

static company company_of(const dictionary *classes) {
    static const char *const booleans[] = {"true", "false", NULL};
    company found = {0};
    for (uint32_t id = 0; id < classes->size; id++) {
        char digits[NUMBER_TEXT];
        const key name = dictionary_key(classes, id);
        found.count += !is_gap_word(name);
        found.values += ce_answer_of(name) != 0 || key_is_among(name, booleans) ||
                        is_amount(ce_key_text(name, digits));
        found.has_places |= key_is_among(name, places);
    }
    return found;
}

/* A stated target_type vouches for a word among words. Numbers need one in any case. */
static bool stands_for_gap(const fit_plan *plan, const dictionary *classes, uint32_t id) {
    const key name = dictionary_key(classes, id);
    if (!is_gap_word(name) ||
        (plan->options.positive && ce_find_class(classes, ce_positive_key(plan)) == id))
        return false;
    const company others = company_of(classes);
    if (key_is_among(name, printed_nans) || (others.count > 0 && others.values == others.count))
        return true;
    return key_is_among(name, gaps) && plan->options.target_type < TARGET_BINARY &&
           !(others.has_places && keys_are_equal(name, name_key("NA")));
}

typedef struct {
    char text[sizeof(quoted) + 32];
} subject;

/* Starts a row, and returns how its warning names the target. */
static subject begin_warning(const target_name *target, catenc_table *warnings) {
    subject named = {"the target"};
    ce_table_add_string(warnings, target->text[0] ? target->text : NULL);
    if (target->text[0])
        snprintf(named.text, sizeof named.text, "the target in column %s",
                 ce_quote_name(target->text).text);
    return named;
}

void ce_warn_of_gaps(const fit_plan *plan, const dictionary *classes, const target_name *target,
                     catenc_table *warnings) {
    for (uint32_t id = 0; id < classes->size; id++) {
        if (!stands_for_gap(plan, classes, id))
            continue;
        const subject named = begin_warning(target, warnings);
        ce_table_print(warnings,
                       "%s has the class %s, which looks like a missing value but counts as an "
                       "outcome in every mean; drop or fill those rows or, if it is a real class, "
                       "rename it",
                       named.text, ce_key_quote(dictionary_key(classes, id)).text);
        return;
    }
}

/* Most classes must be amounts, so that a stray Free does not hide them. Units count only if they
 * are all one: "1 star" and "2 stars", or "1 - poor" and "2 - fair", are names. */
static uint32_t find_amount(const dictionary *classes) {
    char first_digits[NUMBER_TEXT];
    catenc_text first_unit = {0};
    uint32_t amounts = 0;
    uint32_t example = NO_ID;
    for (uint32_t id = 0; id < classes->size; id++) {
        char digits[NUMBER_TEXT];
        const catenc_text text =
            ce_key_text(dictionary_key(classes, id), first_unit.data ? digits : first_digits);
        const catenc_text unit = is_amount(text) ? (catenc_text){0} : ce_amount_unit(text);
        if (unit.data && !first_unit.data)
            first_unit = unit;
        if (unit.data && (unit.length != first_unit.length ||
                          memcmp(unit.data, first_unit.data, unit.length) != 0))
            return NO_ID;
        if (unit.data || is_amount(text)) {
            amounts++;
            example = MIN(example, id);
        }
    }
    return 2 * amounts > company_of(classes).count ? example : NO_ID;
}

catenc_status ce_guard_classes(const fit_facts *fit, catenc_table *warnings, catenc_error *error) {
    (void)error;
    const fit_plan *plan = fit->tally->plan;
    const label_state *labels = &fit->tally->labels;
    const bool is_stated = plan->options.positive || plan->options.target_type >= TARGET_BINARY;
    const uint32_t example = is_stated ? NO_ID : find_amount(labels->classes);
    if (example != NO_ID) {
        const subject named = begin_warning(&labels->name, warnings);
        ce_table_print(warnings,
                       "%s holds amounts written as text, such as %s, so each is a class and none "
                       "is averaged; convert them to plain numbers or, if they are classes, set "
                       "target_type=%s",
                       named.text, ce_key_quote(dictionary_key(labels->classes, example)).text,
                       labels->classes->size > 2 ? "multiclass" : "binary");
    }
    ce_warn_of_gaps(plan, labels->classes, &labels->name, warnings);
    return CATENC_OK;
}
