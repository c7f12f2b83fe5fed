/* Whether two plans ask for the same thing, and if not, where they differ. */
#include "plan/plan.h"

/* Item 0 is the options, and each later one a feature. */
static void print_item(const fit_plan *plan, size_t item, byte_buffer *text) {
    text->length = 0;
    fit_options compared = plan->options;
    compared.missing = (word_list){0};
    if (item == 0)
        ce_print_fit_options(&compared, text);
    else
        ce_plan_print_feature(&plan->features[item - 1], false, text);
}

#define REMEDY "use the same features and options, in the same order"

catenc_status ce_plan_compare(const fit_plan *first, const fit_plan *second, const char *what,
                              catenc_error *error) {
    byte_buffer one = {0};
    byte_buffer other = {0};
    catenc_status status = CATENC_OK;
    size_t last = first == second ? 0 : MIN(first->feature_count, second->feature_count);
    for (size_t item = 0; status == CATENC_OK && item <= last; item++) {
        print_item(first, item, &one);
        print_item(second, item, &other);
        if (one.failed || other.failed)
            status = FAIL_MEMORY(error);
        else if (strcmp(one.data, other.data) != 0)
            status = FAIL(error, CATENC_BAD_DATA,
                          "the %s differ in %s%s: one has %s, and the other %s; " REMEDY, what,
                          item == 0 ? "their options" : "feature ",
                          item == 0 ? "" : ce_number((double)item).text,
                          ce_quote_name(one.data).text, ce_quote_name(other.data).text);
    }
    if (status == CATENC_OK && first->feature_count != second->feature_count) {
        const fit_plan *longer = first->feature_count > last ? first : second;
        print_item(longer, last + 1, &one);
        status = one.failed ? FAIL_MEMORY(error)
                            : FAIL(error, CATENC_BAD_DATA,
                                   "the %s differ: one has %zu features, and the other only %zu, "
                                   "without %s; " REMEDY,
                                   what, longer->feature_count, last, ce_quote_name(one.data).text);
    }
    ce_release(one.data);
    ce_release(other.data);
    return status;
}
