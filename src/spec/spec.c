#include "spec/spec.h"

#include "spec/names.h"
#include "spec/options.h"
#include "spec/values.h"

typedef struct {
    const feature_kind *const *kinds;
    spec *plan;
    scanner input;
    dictionary *input_names;
    dictionary *vocabulary_keys; /* an input's index as an integer, or a tuple of vocabularies */
} parser;

static catenc_status intern_input(parser *state, const char *name, size_t *index) {
    spec *plan = state->plan;
    catenc_error *error = state->input.error;
    uint32_t id;
    TRY(ce_dictionary_add(state->input_names, ce_key_of_bytes(name, strlen(name)), &id, error));
    *index = id;
    if (id < plan->input_count)
        return CATENC_OK;
    RESERVE(plan->inputs, plan->input_count + 1, error);
    plan->inputs[plan->input_count++] = ce_duplicate_text(name, strlen(name));
    return plan->inputs[id] ? CATENC_OK : FAIL_MEMORY(error);
}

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
    if (nearest.best)
        return FAIL_HERE(input, "%s is not a kind of feature; did you mean %s?", word.text,
                         nearest.best);
    return FAIL_HERE(input, "%s is not a kind of feature; write kind(column), with one of %s",
                     word.text, names);
}

static catenc_status parse_columns(parser *state, feature *parsed) {
    scanner *input = &state->input;
    do {
        size_t index;
        TRY(ce_scan_word(input, "a column's name"));
        TRY(intern_input(state, input->word.data, &index));
        for (size_t part = 0; part < parsed->column_count; part++)
            if (parsed->columns[part] == index)
                return FAIL_HERE(input, "this column is in the cross already; name it once");
        if (parsed->column_count == MAX_CROSS_PARTS) {
            ce_scan_describe(input, "a cross has a limit of %d columns", MAX_CROSS_PARTS);
            return CATENC_PAST_LIMIT;
        }
        parsed->columns[parsed->column_count++] = index;
    } while (ce_scan_mark(input, '*'));
    return CATENC_OK;
}

static catenc_status index_listed_keys(parser *state, label_order *order) {
    scanner *input = &state->input;
    TRY(ce_dictionary_create(&order->keys, input->error));
    for (size_t i = 0; i < order->count; i++) {
        const char *word = order->words[i];
        key listed = ce_key_of_text(word, strlen(word), state->plan->options.exact_keys);
        uint32_t id;
        TRY(ce_dictionary_add(order->keys, listed, &id, input->error));
        if (id != i)
            return FAIL_HERE(input, "order lists the key %s twice; keep one",
                             ce_key_quote(listed).text);
    }
    return CATENC_OK;
}

static catenc_status parse_feature(parser *state) {
    spec *plan = state->plan;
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
    plan->needs_target |= kind->needs_target;

    if (!ce_scan_mark(input, '('))
        return FAIL_HERE(input, "expected ( and a column, as in %s(shop)", kind->name);
    TRY(parse_columns(state, parsed));
    for (uint32_t given = 0; ce_scan_mark(input, ',');)
        TRY(ce_parse_feature_option(input, parsed, &given));
    if (!ce_scan_mark(input, ')'))
        return FAIL_HERE(input, "expected a comma or )%s",
                         *input->at ? "; a name with spaces or marks goes in double quotes" : "");

    input->start = start;
    if (kind->needs_binary_target && plan->options.target_type == TARGET_MULTICLASS)
        return FAIL_HERE(input, "%s needs a binary target; use target for many classes",
                         kind->name);
    const char *fault = kind->check ? kind->check(parsed) : NULL;
    if (fault)
        return FAIL_HERE(input, "%s", fault);
    return parsed->order.kind == ORDER_LISTED ? index_listed_keys(state, &parsed->order)
                                              : CATENC_OK;
}

/* Finds the vocabulary that `wanted` describes, adding it if it is new. */
static catenc_status intern_vocabulary(parser *state, vocabulary_plan wanted, size_t *index) {
    spec *plan = state->plan;
    catenc_error *error = state->input.error;
    key identity = wanted.part_count == 0 ? integer_key((int64_t)wanted.input)
                                          : ce_key_of_bytes((const char *)wanted.parts,
                                                            wanted.part_count * sizeof(size_t));
    if (wanted.listed)
        identity = integer_key(-1 - (int64_t)plan->vocabulary_count);
    uint32_t id;
    TRY(ce_dictionary_add(state->vocabulary_keys, identity, &id, error));
    *index = id;
    if (id < plan->vocabulary_count)
        return CATENC_OK;
    RESERVE(plan->vocabularies, plan->vocabulary_count + 1, error);
    byte_buffer name = {0};
    if (wanted.part_count == 0)
        ce_buffer_append_string(&name, plan->inputs[wanted.input]);
    for (size_t part = 0; part < wanted.part_count; part++)
        ce_buffer_print(&name, "%s%s", part > 0 ? "*" : "",
                        plan->vocabularies[wanted.parts[part]].name);
    TRY(ce_buffer_finish(&name, &wanted.name, error));
    plan->vocabularies[plan->vocabulary_count++] = wanted;
    return CATENC_OK;
}

static catenc_status plan_vocabulary(parser *state, feature *planned) {
    vocabulary_plan cross = {.input = NO_INDEX, .part_count = planned->column_count};
    for (size_t part = 0; part < planned->column_count; part++) {
        vocabulary_plan single = {.input = planned->columns[part], .listed = planned->order.keys};
        TRY(intern_vocabulary(state, single, &cross.parts[part]));
    }
    planned->vocabulary = cross.parts[0];
    if (planned->column_count > 1)
        TRY(intern_vocabulary(state, cross, &planned->vocabulary));
    if (planned->kind->needs_target) {
        vocabulary_plan *shared = &state->plan->vocabularies[planned->vocabulary];
        shared->sums_target = true;
        shared->excuses_missing |= planned->missing.kind != RULE_CATEGORY;
        state->plan->estimates_m |= isnan(planned->m);
    }
    return CATENC_OK;
}

static catenc_status plan_unit(parser *state, feature *planned) {
    vocabulary_plan unit = {0};
    vocabulary_plan pairs = {.input = NO_INDEX, .part_count = 2, .parts = {planned->vocabulary}};
    TRY(intern_input(state, planned->unit, &unit.input));
    TRY(intern_vocabulary(state, unit, &pairs.parts[1]));
    return intern_vocabulary(state, pairs, &planned->unit_pairs);
}

static catenc_status parse_all(parser *state, const char *features) {
    spec *plan = state->plan;
    scanner *input = &state->input;
    TRY(ce_parse_fit_options(input, state->kinds[0]->is_history, &plan->options));
    TRY(ce_dictionary_create(&state->input_names, input->error));
    TRY(ce_dictionary_create(&state->vocabulary_keys, input->error));

    input->text = input->at = features;
    while (ce_scan_peek(input)) {
        TRY(parse_feature(state));
        if (!ce_scan_mark(input, ','))
            ce_scan_mark(input, ';');
    }
    if (plan->feature_count == 0)
        return FAIL(input->error, CATENC_BAD_USAGE,
                    "there are no features; give at least one, such as count(shop)");

    for (size_t i = 0; i < plan->feature_count; i++)
        if (!plan->features[i].kind->keeps_no_vocabulary)
            TRY(plan_vocabulary(state, &plan->features[i]));
    plan->served_input_count = plan->input_count;
    plan->served_vocabulary_count = plan->vocabulary_count;
    for (size_t i = 0; i < plan->feature_count; i++)
        if (plan->features[i].unit)
            TRY(plan_unit(state, &plan->features[i]));
    return ce_name_features(plan, input->error);
}

catenc_status ce_spec_parse(const feature_kind *const *kinds, const char *features,
                            const char *options, spec **parsed, catenc_error *error) {
    *parsed = NULL;
    options = options ? options : "";
    parser state = {.kinds = kinds, .input = {.text = options, .at = options, .error = error}};
    ALLOCATE(state.plan, 1, error);
    atomic_init(&state.plan->owners, 1);
    catenc_status status = parse_all(&state, features ? features : "");
    ce_release(state.input.word.data);
    ce_dictionary_free(state.input_names);
    ce_dictionary_free(state.vocabulary_keys);
    if (status == CATENC_OK)
        *parsed = state.plan;
    else
        ce_spec_free(state.plan);
    return status;
}

spec *ce_spec_share(spec *shared) {
    shared->owners++;
    return shared;
}

void ce_spec_free(spec *shared) {
    if (!shared || --shared->owners > 0)
        return;
    for (size_t i = 0; i < shared->feature_count; i++)
        ce_feature_clear(&shared->features[i]);
    for (size_t i = 0; i < shared->input_count; i++)
        ce_release(shared->inputs[i]);
    for (size_t i = 0; i < shared->vocabulary_count; i++)
        ce_release(shared->vocabularies[i].name);
    ce_release(shared->features);
    ce_release((void *)shared->inputs);
    ce_release(shared->vocabularies);
    for (size_t i = 0; i < shared->options.missing.count; i++)
        ce_release(shared->options.missing.words[i]);
    ce_release((void *)shared->options.missing.words);
    ce_dictionary_free(shared->options.missing.keys);
    ce_release(shared->options.positive);
    ce_release(shared->options.time);
    ce_release(shared->options.label_time);
    ce_release(shared);
}

void ce_spec_print_feature(const spec *plan, const feature *printed, bool in_full,
                           byte_buffer *text) {
    size_t start = text->length;
    ce_default_name(plan, printed, text);
    ce_clean_name(text, start);
    bool has_own_name = !text->failed && strcmp(text->data + start, printed->name) != 0;
    text->length = start;

    ce_buffer_append_string(text, printed->kind->name);
    for (size_t part = 0; part < printed->column_count; part++) {
        ce_buffer_append_string(text, part == 0 ? "(" : "*");
        ce_print_word(text, plan->inputs[printed->columns[part]]);
    }
    ce_print_feature_options(printed, in_full, text);
    if (in_full || has_own_name) {
        ce_buffer_append_string(text, ", name=");
        ce_print_word(text, printed->name);
    }
    ce_buffer_append_string(text, ")");
}
