#include "model/computed_rows.h"

enum { FEWEST_ROWS_TO_REMEMBER = 256, REMEMBERED_VALUES = 1 << 18, REMEMBERED_BYTES = 1 << 23 };

/* Leaves `*met` NULL unless a row's values follow from its key alone, and the rows are many. */
static catenc_status find_memory(const resolver *bound, const feature_tile *part,
                                 computing_room *room, computed_keys **met, catenc_error *error) {
    const size_t index = (size_t)(part->asked - bound->model->plan->features);
    if (part->asked->part_count > 1 || part->table->folds > 1 ||
        bound->batch->rows < FEWEST_ROWS_TO_REMEMBER)
        return CATENC_OK;
    RESERVE(room->met, index + 1, error);
    room->met_count = MAX(room->met_count, index + 1);
    *met = &room->met[index];
    return (*met)->keys ? CATENC_OK : ce_dictionary_create(&(*met)->keys, error);
}

static catenc_status compute_once(const computed_row *one, computed_keys *met, double *values,
                                  catenc_error *error) {
    const size_t width = one->table->width;
    uint32_t id = dictionary_find(met->keys, one->spelt);
    if (id != NO_ID) {
        memcpy(values, met->values + id * width, width * sizeof *values);
        return CATENC_OK;
    }
    TRY(model_kind_of(one->asked)->compute(one, values, error));
    if (met->keys->size * width >= REMEMBERED_VALUES || met->keys->arena_length >= REMEMBERED_BYTES)
        return CATENC_OK;
    RESERVE_UNSET(met->values, (met->keys->size + 1) * width, error);
    TRY(ce_dictionary_add(met->keys, one->spelt, &id, error));
    memcpy(met->values + id * width, values, width * sizeof *values);
    return CATENC_OK;
}

catenc_status ce_compute_tile(const resolver *bound, const tile *rows, computing_room *room,
                              feature_tile *part, catenc_error *error) {
    const fit_plan *plan = bound->model->plan;
    const feature *asked = part->asked;
    const value_table *table = part->table;
    const vocabulary keys = model_keys(bound->model, asked->vocabulary);
    size_t first = 0;
    while (first < rows->count && !is_computed(table, keys.index, part->ids[first]))
        first++;
    if (first == rows->count)
        return CATENC_OK;
    RESERVE_UNSET(room->values, rows->count * table->width, error);
    part->ready = room->values;
    computed_keys *met = NULL;
    TRY(find_memory(bound, part, room, &met, error));

    const vocabulary_plan *planned = &plan->vocabularies[asked->vocabulary];
    computed_row one = {.asked = asked, .table = table, .keys = &keys, .tokens = &room->tokens};
    for (size_t row = 0; row < rows->count; row++) {
        double *values = room->values + row * table->width;
        one.fold = table->folds > 1 ? part->folds[row] : 0;
        if (!is_computed(table, keys.index, part->ids[row])) {
            const double *held = table_row(table, part->ids[row]) + one.fold * table->width;
            for (size_t output = 0; output < table->width; output++)
                values[output] = held[output];
            continue;
        }
        char printed[CATENC_KEY_BUFFER];
        one.row = batch_row(bound->batch, rows->first + row);
        for (size_t i = 0; i < planned->part_count; i++)
            one.part_ids[i] = rows->ids[planned->parts[i]][row];
        if (planned->part_count == 0)
            one.spelt = ce_column_key(&bound->terms.columns[planned->term].keys, rows->first + row,
                                      plan->options.exact_keys, printed);
        TRY(met ? compute_once(&one, met, values, error)
                : model_kind_of(asked)->compute(&one, values, error));
    }
    return CATENC_OK;
}

void ce_computing_room_clear(computing_room *room) {
    ce_token_list_clear(&room->tokens);
    ce_release(room->values);
    for (size_t i = 0; i < room->met_count; i++) {
        ce_dictionary_free(room->met[i].keys);
        ce_release(room->met[i].values);
    }
    ce_release(room->met);
}
