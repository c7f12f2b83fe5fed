#include "model/computed.h"

catenc_status ce_compute_tile(const resolver *bound, const tile *rows, computing_room *room,
                              feature_tile *part, catenc_error *error) {
    const spec *plan = bound->model->plan;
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
        TRY(encoding_of(asked)->compute(&one, values, error));
    }
    return CATENC_OK;
}

void ce_computing_room_clear(computing_room *room) {
    ce_token_list_clear(&room->tokens);
    ce_release(room->values);
}
