#include "survey/edges.h"

#include "measures/labels.h"
#include "report/report.h"
#include "survey/histogram.h"
#include "terms/binding.h"
#include "terms/bins.h"

/* A place in the text where a count stands. Those of equal terms share the first one's histogram.
 */
typedef struct {
    const key_term *term;
    const key_step *step;
    size_t first; /* among the drafts */
    histogram numbers;
} draft;

struct edge_survey {
    fit_plan *plan;
    char *features;
    draft *drafts; /* in the order of the text */
    size_t count;
};

void ce_edges_free(edge_survey *edges) {
    if (!edges)
        return;
    for (size_t i = 0; i < edges->count; i++)
        ce_histogram_clear(&edges->drafts[i].numbers);
    ce_release(edges->features);
    ce_release(edges->drafts);
    ce_plan_free(edges->plan);
    ce_release(edges);
}

/* `firsts` has each distinct term's first draft, plus one. */
static catenc_status note_term(edge_survey *edges, const key_term *term, size_t *firsts,
                               catenc_error *error) {
    const size_t before = edges->count;
    for (const key_step *step = term->steps; step < term->steps + term->step_count; step++) {
        if (step->draft.bins == 0)
            continue;
        if (edges->count > before)
            return FAIL(error, CATENC_BAD_USAGE, "%s counts bins of bins; keep one of the two",
                        ce_quote_name(term->name).text);
        RESERVE(edges->drafts, edges->count + 1, error);
        if (firsts[term->place] == 0)
            firsts[term->place] = edges->count + 1;
        edges->drafts[edges->count++] =
            (draft){term, step, firsts[term->place] - 1, {.bins = step->draft.bins}};
    }
    return CATENC_OK;
}

static catenc_status note_terms(edge_survey *edges, const fit_plan *plan, size_t *firsts,
                                catenc_error *error) {
    for (const feature *own = plan->features; own < plan->features + plan->feature_count; own++) {
        for (size_t part = 0; part < own->part_count; part++)
            TRY(note_term(edges, own->parts[part], firsts, error));
        if (own->unit)
            TRY(note_term(edges, own->unit, firsts, error));
    }
    return CATENC_OK;
}

catenc_status ce_edges_create(const char *features, const char *options, edge_survey **created,
                              catenc_table **inputs, catenc_error *error) {
    ALLOCATE(*created, 1, error);
    edge_survey *edges = *created;
    TRY(ce_plan_parse_draft(ce_kinds, features, options, &edges->plan, error));
    edges->features = ce_duplicate_text(features, strlen(features));
    size_t *firsts = ce_allocate(edges->plan->term_count, sizeof *firsts);
    const catenc_status status = firsts && edges->features
                                     ? note_terms(edges, edges->plan, firsts, error)
                                     : FAIL_MEMORY(error);
    ce_release(firsts);
    TRY(status);
    return edges->count > 0 ? ce_report_inputs(edges->plan, inputs, error) : CATENC_OK;
}

static catenc_status count_numbers(draft *own, const column *source, const term_rules *rules,
                                   const double *weights, catenc_error *error) {
    const column *values = column_values(source);
    const bool are_singles = values->type == TYPE_FLOAT && values->width == sizeof(float);
    column_run run;
    for (size_t first = 0; first < source->rows; first += run.count) {
        double numbers[KEY_BLOCK];
        bucket added[KEY_BLOCK];
        size_t count = 0;
        run = column_run_at(source, first, KEY_BLOCK);
        TRY(ce_read_binned(own->step, source, first, run.count, rules, numbers, error));
        for (size_t i = 0; i < run.count; i++) {
            added[count] = (bucket){numbers[i], numbers[i], 1};
            count += !isnan(numbers[i]) && (!weights || weights[first + i] > 0);
        }
        own->numbers.has_doubles |= count > 0 && !are_singles;
        TRY(ce_histogram_add(&own->numbers, added, count, error));
    }
    return CATENC_OK;
}

static catenc_status add_draft(const fit_plan *plan, draft *own, const catenc_batch *batch,
                               const double *weights, catenc_error *error) {
    key_term inner = *own->term;
    inner.step_count = (size_t)(own->step - own->term->steps);
    inner.name = inner.column;
    term_rules rules = plan_term_rules(plan, batch->first_row, 1);
    bound_terms bound = {0};
    catenc_status status = ce_bind_terms((key_term *[]){&inner}, 1, batch, &rules, &bound, error);
    rules.missing_keys = term_missing_keys(plan, &inner);
    if (status == CATENC_OK)
        status = count_numbers(own, &bound.columns->keys, &rules, weights, error);
    ce_bound_terms_clear(&bound);
    return status;
}

catenc_status ce_edges_add(edge_survey *edges, const catenc_batch *batch, catenc_error *error) {
    draft *drafts = edges->drafts;
    number_list weights = {0};
    catenc_status status = ce_read_weights(batch, &weights, error);
    for (size_t i = 0; status == CATENC_OK && i < edges->count; i++)
        if (drafts[i].first == i)
            status = add_draft(edges->plan, &drafts[i], batch, weights.values, error);
    ce_release(weights.owned);
    return status;
}

catenc_status ce_edges_choose(const edge_survey *edges, catenc_table **result,
                              catenc_error *error) {
    catenc_table table = TABLE_OF("features");
    byte_buffer text = {0};
    catenc_status status = CATENC_OK;
    size_t copied = 0;
    for (size_t i = 0; status == CATENC_OK && i < edges->count; i++) {
        const draft *own = &edges->drafts[i];
        ce_buffer_append(&text, edges->features + copied, own->step->draft.start - copied);
        status = ce_histogram_cut(&edges->drafts[own->first].numbers, &text, error);
        copied = own->step->draft.end;
    }
    ce_buffer_append_string(&text, edges->features + copied);
    ce_table_take(&table, &text);
    ce_release(text.data);
    return ce_table_finish(&table, status, result, error);
}

typedef struct {
    uint64_t shift;
    uint64_t has_doubles;
    uint64_t size; /* of the buckets that follow */
} part_header;

void ce_edges_export(const edge_survey *edges, byte_buffer *bytes) {
    for (size_t i = 0; edges && i < edges->count; i++) {
        const histogram *own = &edges->drafts[i].numbers;
        const part_header header = {own->shift, own->has_doubles, histogram_size(own)};
        ce_buffer_append(bytes, &header, sizeof header);
        if (header.size > 0)
            ce_buffer_append(bytes, own->buckets, header.size * sizeof *own->buckets);
    }
}

catenc_status ce_edges_absorb(edge_survey *edges, const char *bytes, size_t length,
                              catenc_error *error) {
    const char *end = bytes + length;
    for (size_t i = 0; edges && i < edges->count; i++) {
        histogram *own = &edges->drafts[i].numbers;
        part_header header = {.size = UINT64_MAX};
        if ((size_t)(end - bytes) >= sizeof header) {
            memcpy(&header, bytes, sizeof header);
            bytes += sizeof header;
        }
        if (header.shift >= 64 || header.size > (size_t)(end - bytes) / sizeof(bucket))
            return FAIL(error, CATENC_BAD_DATA,
                        "a part was surveyed for other features, or by another version of catenc; "
                        "install the same on every machine");
        own->has_doubles |= header.has_doubles;
        TRY(ce_histogram_coarsen(own, header.shift, error));
        for (; header.size > 0; header.size--, bytes += sizeof(bucket)) {
            bucket added;
            memcpy(&added, bytes, sizeof added);
            TRY(ce_histogram_add(own, &added, 1, error));
        }
    }
    return CATENC_OK;
}
