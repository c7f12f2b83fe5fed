/* Parsing the feature language: the fit's options, then each `kind(key, option=value)`.
 *
 * The parser knows no kind by name: it is given a table of them, a model's or a history's. A
 * feature joins the plan before it is read, so that freeing the plan cleans up after any error. */
#include "plan/feature_names.h"
#include "plan/options.h"
#include "plan/sharing.h"

typedef struct {
    const feature_kind *const *kinds;
    fit_plan *plan;
    scanner input;
} parser;

static catenc_status parse_kind(parser *state, const feature_kind **kind) {
    scanner *input = &state->input;
    TRY(ce_scan_word(input, "a feature, such as count(shop)"));
    suggestion nearest = {.word = input->word.data};
    char names[200] = "";
    for (const feature_kind *const *known = state->kinds; *known; known++) {
        *kind = *known;
        if (ce_scan_is(input, (*known)->name))
            return CATENC_OK;
        ce_suggestion_offer(&nearest, (*known)->name);
        ce_list_word(names, sizeof names, (*known)->name);
    }
    quoted word = ce_quote_name(input->word.data);
    if (!nearest.best && state->plan->options.is_history)
        return FAIL_HERE(input, "%s is not a kind of point-in-time feature; use one of %s",
                         word.text, names);
    if (ce_scan_is(input, "auto"))
        return FAIL_HERE(input,
                         "%s is not a kind of feature; to have the features chosen, use --auto, or "
                         "Encoder(\"auto\") with no list",
                         word.text);
    if (nearest.best)
        return FAIL_HERE(input, "%s is not a kind of feature; did you mean %s?", word.text,
                         nearest.best);
    return FAIL_HERE(input, "%s is not a kind of feature; write kind(column), with one of %s",
                     word.text, names);
}

static bool is_same_term(const key_term *one, const key_term *other) {
    return one->step_count == other->step_count && strcmp(one->name, other->name) == 0;
}

static catenc_status parse_key(scanner *input, feature *parsed) {
    do {
        ce_scan_peek(input);
        const char *start = input->start;
        if (parsed->part_count == MAX_CROSS_PARTS) {
            ce_scan_describe(input, "a cross has a limit of %d columns", MAX_CROSS_PARTS);
            return CATENC_PAST_LIMIT;
        }
        const size_t last = parsed->part_count++;
        TRY(ce_term_parse(input, &parsed->parts[last]));
        input->start = start;
        for (size_t part = 0; part < last; part++)
            if (is_same_term(parsed->parts[part], parsed->parts[last]))
                return FAIL_HERE(input, "this column is in the cross already; name it once");
    } while (ce_scan_mark(input, '*'));
    return CATENC_OK;
}

static catenc_status refuse_members(scanner *input, const feature *parsed) {
    const char *refuser = parsed->kind->is_history        ? "a history"
                          : parsed->part_count > 1        ? "a cross"
                          : parsed->kind->refuses_members ? parsed->kind->name
                                                          : NULL;
    const key_term *refused = NULL;
    for (size_t part = 0; refuser && part < parsed->part_count; part++)
        refused = term_has_members(parsed->parts[part]) ? parsed->parts[part] : refused;
    if (!refused && parsed->unit && term_has_members(parsed->unit)) {
        refused = parsed->unit;
        refuser = "unit";
    }
    if (!refused)
        return CATENC_OK;
    return FAIL_HERE(input,
                     "%s gives several keys a row, and %s needs one; use it alone in a model's "
                     "onehot, hash, count, target or statistic",
                     ce_quote_name(refused->name).text, refuser);
}

static catenc_status index_listed_keys(parser *state, const feature *parsed, word_list *list) {
    scanner *input = &state->input;
    if (parsed->part_count > 1)
        return FAIL_HERE(input, "a cross cannot list its keys; %s",
                         parsed->kind->options & OPTION_ORDER
                             ? "use order=sorted, first, count or random"
                             : "leave order= out");
    if (feature_pools(parsed))
        return FAIL_HERE(input,
                         "listed keys cannot be pooled; drop the list, or the pooling option");
    TRY(ce_dictionary_create(&list->keys, input->error));
    for (size_t i = 0; i < list->count; i++) {
        const char *word = list->words[i];
        key listed = ce_key_of_text(word, strlen(word), state->plan->options.exact_keys);
        uint32_t id;
        TRY(ce_dictionary_add(list->keys, listed, &id, input->error));
        if (id != i)
            return FAIL_HERE(input, "order lists the key %s twice; keep one",
                             ce_key_quote(listed).text);
    }
    return CATENC_OK;
}

static catenc_status parse_feature(parser *state, uint8_t window_place) {
    fit_plan *plan = state->plan;
    scanner *input = &state->input;
    if (plan->feature_count == MAX_FEATURES)
        return FAIL(input->error, CATENC_PAST_LIMIT,
                    "there are more features than the limit of 10,000; split them between models");
    const feature_kind *kind = NULL;
    TRY(parse_kind(state, &kind));
    const char *start = input->start;
    RESERVE(plan->features, plan->feature_count + 1, input->error);
    feature *parsed = &plan->features[plan->feature_count++];
    *parsed = ce_default_feature(kind);
    parsed->window.place = window_place;
    if (kind->options & OPTION_M && !kind->is_history)
        parsed->m = plan->options.m;

    if (!ce_scan_mark(input, '('))
        return FAIL_HERE(input, "expected ( and a column, as in %s(shop)", kind->name);
    TRY(parse_key(input, parsed));
    for (uint32_t given = 0; ce_scan_mark(input, ',');)
        TRY(ce_parse_feature_option(input, parsed, &given));
    if (!ce_scan_mark(input, ')'))
        return FAIL_HERE(input, "expected a comma or )%s",
                         *input->at ? "; a name with spaces or marks goes in double quotes" : "");

    input->start = start;
    TRY(refuse_members(input, parsed));
    if (kind->needs_binary_target && !parsed->of && plan->options.target_type == TARGET_MULTICLASS)
        return FAIL_HERE(input, "%s needs a binary target; use target for many classes",
                         kind->name);
    if (kind->refuses_many_classes && !parsed->of && plan->options.target_type == TARGET_MULTICLASS)
        return FAIL_HERE(input, "%s needs numbers or a binary target; use target for many classes",
                         kind->name);
    const char *fault = kind->check ? kind->check(parsed) : NULL;
    if (fault)
        return FAIL_HERE(input, "%s", fault);
    return parsed->order.kind == ORDER_LISTED
               ? index_listed_keys(state, parsed, &parsed->order.list)
               : CATENC_OK;
}

/* A feature with a list of windows is read again for each, so that each owns its terms. */
static catenc_status parse_for_each_window(parser *state) {
    const fit_plan *plan = state->plan;
    const char *start = state->input.at;
    uint8_t place = 0;
    do {
        state->input.at = start;
        TRY(parse_feature(state, place));
    } while (++place < plan->features[plan->feature_count - 1].window.listed);
    return CATENC_OK;
}

static catenc_status parse_all(parser *state, const char *features) {
    fit_plan *plan = state->plan;
    scanner *input = &state->input;
    TRY(ce_parse_fit_options(input, state->kinds[0]->is_history, &plan->options));

    input->text = input->at = features;
    while (ce_scan_peek(input)) {
        TRY(parse_for_each_window(state));
        if (!ce_scan_mark(input, ','))
            ce_scan_mark(input, ';');
    }
    if (plan->feature_count == 0)
        return FAIL(input->error, CATENC_BAD_USAGE,
                    "there are no features; give at least one, such as count(shop)");

    TRY(ce_plan_features(plan, input->error));
    TRY(ce_name_features(plan, input->error));
    plan->options.m = NAN; /* the features hold it now */
    return CATENC_OK;
}

static catenc_status parse(const feature_kind *const *kinds, const char *features,
                           const char *options, bool allows_drafts, fit_plan **parsed,
                           catenc_error *error) {
    *parsed = NULL;
    options = options ? options : "";
    parser state = {.kinds = kinds, .input = {.text = options, .at = options, .error = error}};
    state.input.allows_drafts = allows_drafts;
    ALLOCATE(state.plan, 1, error);
    atomic_init(&state.plan->owners, 1);
    catenc_status status = parse_all(&state, features ? features : "");
    ce_release(state.input.word.data);
    if (status == CATENC_OK)
        *parsed = state.plan;
    else
        ce_plan_free(state.plan);
    return status;
}

catenc_status ce_plan_parse(const feature_kind *const *kinds, const char *features,
                            const char *options, fit_plan **parsed, catenc_error *error) {
    return parse(kinds, features, options, false, parsed, error);
}

catenc_status ce_plan_parse_draft(const feature_kind *const *kinds, const char *features,
                                  const char *options, fit_plan **parsed, catenc_error *error) {
    return parse(kinds, features, options, true, parsed, error);
}
