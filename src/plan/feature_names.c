#include "plan/feature_names.h"

#include "plan/options.h"
#include "plan/output_names.h"

/* What differs among the features that would share a name. Each is a set of bits. */
typedef struct {
    uint32_t options;
    uint32_t parts;      /* of the key */
    uint32_t bin_counts; /* by part too */
    size_t size;
    size_t first; /* the earliest of the features */
} namesakes;

static bool has_edges(const key_step *step) {
    return step->function->reads == READ_NUMBERS && step->number_count > 0;
}

static size_t edge_count(const key_term *term) {
    size_t count = 0;
    for (size_t i = 0; i < term->step_count; i++)
        count += has_edges(&term->steps[i]) ? term->steps[i].number_count : 0;
    return count;
}

/* Edges may come from a sample, so their number makes the steadier name. */
static void label_arguments(const key_term *term, bool counts_bins, byte_buffer *name) {
    ce_buffer_append_string(name, term->column);
    for (const key_step *step = term->steps; step < term->steps + term->step_count; step++) {
        ce_buffer_print(name, "_%s", step->function->name);
        const size_t start = name->length;
        if (counts_bins && has_edges(step))
            ce_buffer_print(name, "_%zu", step->number_count + 1);
        else if (step->function->print)
            step->function->print(step, name);
        ce_keep_words(name, start);
    }
}

static void write_name(const feature *named, const namesakes *group, byte_buffer *name) {
    for (size_t part = 0; part < named->part_count; part++) {
        ce_buffer_append_string(name, part > 0 ? "_x_" : "");
        if (group->parts >> part & 1)
            label_arguments(named->parts[part], group->bin_counts >> part & 1, name);
        else
            ce_term_label(named->parts[part], name);
    }
    if (named->of)
        ce_buffer_print(name, "_%s", named->of);
    ce_buffer_print(name, "_%s", named->kind->name);
}

static void label_listed_window(const feature *named, byte_buffer *name) {
    const size_t start = name->length;
    if (named->window.listed)
        ce_buffer_print(name, "_%s", named->window.written);
    ce_keep_words(name, start);
}

typedef struct {
    fit_plan *plan;
    catenc_error *error;
    dictionary *wanted;   /* names as the user would write them, before any is cleaned */
    namesakes *groups;    /* by their ids */
    uint32_t *group_of;   /* by feature */
    dictionary *meanings; /* of the features that have namesakes */
    size_t *first_meant;  /* by their ids: a feature */
    name_set taken;
    byte_buffer text;
} namer;

static catenc_status add_text(namer *job, dictionary *texts, uint32_t *id) {
    if (job->text.failed)
        return FAIL_MEMORY(job->error);
    return ce_dictionary_add(texts, ce_key_of_bytes(job->text.data, job->text.length), id,
                             job->error);
}

static void note_differences(const feature *first, const feature *other, namesakes *group,
                             byte_buffer *text) {
    group->options |= ce_differing_options(first, other, text);
    for (size_t part = 0; part < MIN(first->part_count, other->part_count); part++) {
        const key_term *one = first->parts[part];
        const key_term *two = other->parts[part];
        group->parts |= (uint32_t)(one->place != two->place) << part;
        group->bin_counts |= (uint32_t)(edge_count(one) != edge_count(two)) << part;
    }
}

static catenc_status join_group(namer *job, size_t index) {
    feature *named = &job->plan->features[index];
    byte_buffer *name = &job->text;
    name->length = 0;
    if (named->name)
        ce_buffer_append_string(name, named->name);
    else
        write_name(named, &(namesakes){0}, name);
    label_listed_window(named, name);
    TRY(add_text(job, job->wanted, &job->group_of[index]));
    if (named->name && named->window.listed) {
        ce_release(named->name);
        if (!(named->name = ce_duplicate_text(name->data, name->length)))
            return FAIL_MEMORY(job->error);
    }
    namesakes *group = &job->groups[job->group_of[index]];
    if (group->size++ == 0) {
        group->first = index;
        return CATENC_OK;
    }
    const feature *first = &job->plan->features[group->first];
    if (first->name || named->name)
        return FAIL(job->error, CATENC_BAD_USAGE,
                    "features %zu and %zu would both be named %s; give one of them another name "
                    "with name=",
                    group->first + 1, index + 1, ce_quote(name->data, name->length).text);
    note_differences(first, named, group, name);
    return CATENC_OK;
}

static catenc_status refuse_repeat(namer *job, size_t index) {
    const feature *named = &job->plan->features[index];
    job->text.length = 0;
    ce_buffer_append_string(&job->text, named->kind->name);
    for (size_t part = 0; part < named->part_count; part++)
        ce_buffer_print(&job->text, " %zu", named->parts[part]->place);
    ce_print_feature_options(named, false, &job->text);
    if (job->text.length > MAX_KEY_BYTES) /* too long to look up; its name gets a number */
        return CATENC_OK;
    const uint32_t count = job->meanings->size;
    uint32_t id;
    TRY(add_text(job, job->meanings, &id));
    if (id < count)
        return FAIL(
            job->error, CATENC_BAD_USAGE,
            "features %zu and %zu are the same; drop one, or give it another name with name=",
            job->first_meant[id] + 1, index + 1);
    job->first_meant[id] = index;
    return CATENC_OK;
}

static catenc_status name_feature(namer *job, size_t index) {
    feature *named = &job->plan->features[index];
    const namesakes *group = &job->groups[job->group_of[index]];
    byte_buffer *name = &job->text;
    if (group->size > 1)
        TRY(refuse_repeat(job, index));
    name->length = 0;
    write_name(named, group, name);
    label_listed_window(named, name);
    ce_label_options(named, group->options, job->plan->options.m, name);
    ce_clean_name(name, 0);
    TRY(ce_claim_name(&job->taken, name, job->error));
    if (name->length > MAX_KEY_BYTES)
        return FAIL(job->error, CATENC_PAST_LIMIT,
                    "feature %zu's name is longer than the limit of 1 MiB; use name=", index + 1);
    return ce_buffer_finish(name, &named->name, job->error);
}

/* The user's names are claimed first, and stay as they were given. */
static catenc_status name_all(namer *job) {
    const fit_plan *plan = job->plan;
    TRY(ce_dictionary_create(&job->wanted, job->error));
    TRY(ce_dictionary_create(&job->meanings, job->error));
    ALLOCATE(job->groups, plan->feature_count, job->error);
    ALLOCATE(job->group_of, plan->feature_count, job->error);
    ALLOCATE(job->first_meant, plan->feature_count, job->error);
    for (size_t i = 0; i < plan->feature_count; i++) {
        TRY(join_group(job, i));
        if (plan->features[i].name)
            TRY(ce_claim_name(&job->taken, &job->text, job->error));
    }
    for (size_t i = 0; i < plan->feature_count; i++)
        if (!plan->features[i].name)
            TRY(name_feature(job, i));
    return CATENC_OK;
}

catenc_status ce_name_features(fit_plan *plan, catenc_error *error) {
    namer job = {.plan = plan, .error = error};
    const catenc_status status = name_all(&job);
    ce_dictionary_free(job.wanted);
    ce_dictionary_free(job.meanings);
    ce_release(job.groups);
    ce_release(job.group_of);
    ce_release(job.first_meant);
    ce_name_set_clear(&job.taken);
    ce_release(job.text.data);
    return status;
}

void ce_plan_print_feature(const feature *printed, bool in_full, byte_buffer *text) {
    size_t start = text->length;
    write_name(printed, &(namesakes){0}, text);
    ce_clean_name(text, start);
    bool has_own_name = !text->failed && strcmp(text->data + start, printed->name) != 0;
    text->length = start;

    ce_buffer_append_string(text, printed->kind->name);
    for (size_t part = 0; part < printed->part_count; part++) {
        ce_buffer_append_string(text, part == 0 ? "(" : "*");
        ce_term_print(printed->parts[part], text);
    }
    ce_print_feature_options(printed, in_full, text);
    if (in_full || has_own_name) {
        ce_buffer_append_string(text, ", name=");
        ce_print_word(text, printed->name);
    }
    ce_buffer_append_string(text, ")");
}
