/* Counting new rows, by the model's ids. */
#include "audit/audit.h"
#include "model/resolve.h"

/* The commonest unseen keys are nearly always among the first, and memory stays bounded. */
enum { MOST_UNSEEN_KEYS = 100000, MOST_UNSEEN_BYTES = 16 << 20, TILE_ROWS = 1024 };

void catenc_audit_free(catenc_audit *audit) {
    if (!audit)
        return;
    for (size_t i = 0; audit->met && i < audit->model->plan->served_vocabulary_count; i++) {
        ce_release(audit->met[i].counts);
        ce_dictionary_free(audit->met[i].unseen);
        ce_release(audit->met[i].unseen_counts);
    }
    ce_release(audit->met);
    ce_release(audit);
}

static catenc_status allocate_counts(catenc_audit *audit, catenc_error *error) {
    const fit_plan *plan = audit->model->plan;
    ALLOCATE(audit->met, plan->served_vocabulary_count, error);
    for (size_t i = 0; i < plan->served_vocabulary_count; i++) {
        ALLOCATE(audit->met[i].counts, (size_t)audit->model->dictionaries[i]->size + EXTRA_IDS,
                 error);
        if (plan->vocabularies[i].part_count == 0)
            TRY(ce_dictionary_create(&audit->met[i].unseen, error));
    }
    return CATENC_OK;
}

catenc_status catenc_audit_create(const catenc_model *model, catenc_audit **audit,
                                  catenc_error *error) {
    ALLOCATE(*audit, 1, error);
    (*audit)->model = model;
    catenc_status status = allocate_counts(*audit, error);
    if (status != CATENC_OK) {
        catenc_audit_free(*audit);
        *audit = NULL;
    }
    return status;
}

static catenc_status count_unseen(new_counts *met, const lookup *search, size_t row,
                                  catenc_error *error) {
    char printed[CATENC_KEY_BUFFER];
    key value = ce_column_key(search->source, row, search->exact, printed);
    uint32_t id = dictionary_find(met->unseen, value);
    if (id == NO_ID &&
        (met->unseen->size == MOST_UNSEEN_KEYS || met->unseen->arena_length > MOST_UNSEEN_BYTES)) {
        met->has_more_unseen = true;
        return CATENC_OK;
    }
    if (id == NO_ID) {
        RESERVE(met->unseen_counts, met->unseen->size + 1, error);
        TRY(ce_dictionary_add(met->unseen, value, &id, error));
    }
    met->unseen_counts[id]++;
    return CATENC_OK;
}

static catenc_status count_tiles(catenc_audit *audit, const resolver *bound, uint32_t **ids,
                                 uint32_t **room, catenc_error *error) {
    const catenc_model *model = audit->model;
    for (size_t first = 0; first < bound->batch->rows; first += TILE_ROWS) {
        tile rows = {&model->strands.whole, first, MIN(TILE_ROWS, bound->batch->rows - first), ids};
        TRY(ce_tile_make_room(bound, &rows, 0, room, error));
        TRY(ce_resolve(bound, &rows, 0, NULL, error));
        for (size_t i = 0; i < model->plan->served_vocabulary_count; i++) {
            new_counts *met = &audit->met[i];
            const key_span span = tile_keys(bound, &rows, i);
            met->keys += (double)span.count;
            for (size_t row = 0; row < span.count; row++) {
                met->counts[ids[i][row]]++;
                if (ids[i][row] == unseen_id(model->dictionaries[i]) && met->unseen)
                    TRY(count_unseen(met, &bound->searches[i], span.first + row, error));
            }
        }
        audit->rows += (int64_t)rows.count;
    }
    return CATENC_OK;
}

catenc_status catenc_audit_add(catenc_audit *audit, const catenc_batch *batch,
                               catenc_error *error) {
    uint32_t *room = NULL;
    uint32_t **ids = (uint32_t **)ce_allocate(audit->model->list_count, sizeof *ids);
    resolver bound = {0};
    catenc_status status =
        ids ? ce_resolver_bind(&bound, audit->model, batch, NULL, 1, error) : FAIL_MEMORY(error);
    if (status == CATENC_OK)
        status = ce_resolver_prepare(&bound, 1, error);
    if (status == CATENC_OK)
        status = count_tiles(audit, &bound, ids, &room, error);
    ce_resolver_clear(&bound);
    ce_release((void *)ids);
    ce_release(room);
    return status;
}
