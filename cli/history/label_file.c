#include "history/label_file.h"

#include "base/memory.h"
#include "history/saved_plan.h"

/* Free the batch even on failure. */
static catenc_status batch_of_ids(const row_block *block, size_t place, catenc_batch **batch,
                                  catenc_error *error) {
    TRY(catenc_batch_create(block->first_row, (int64_t)block->count, batch, error));
    return block_lend(block, place, "id", *batch, error);
}

static catenc_status count_ids(void *context, const row_block *block, catenc_error *error) {
    label_file *labels = context;
    catenc_batch *batch = NULL;
    catenc_status status = batch_of_ids(block, labels->rows.id_place, &batch, error);
    if (status == CATENC_OK)
        status = catenc_tally_add(labels->tally, batch, 1, error);
    catenc_batch_free(batch);
    return status;
}

catenc_status label_file_survey(label_file *labels, const catenc_table *facts, bool joins,
                                catenc_error *error) {
    event_rows *rows = &labels->rows;
    labels->has_old_events = history_fact(facts, "newest") != NULL;
    if (!joins)
        return event_rows_survey(rows, facts, (pipeline_stage){0}, error);
    const char *keys = flag_value(rows->given, FLAG_KEYS);
    TRY(catenc_tally_create("label(id, order=first, unknown=-1, missing=-1)",
                            keys && strcmp(keys, "exact") == 0 ? "keys=exact" : NULL,
                            &labels->tally, error));
    TRY(event_rows_survey(rows, facts, (pipeline_stage){count_ids, labels, true}, error));
    if (rows->surveyed == 0)
        return CATENC_OK;
    ALLOCATE(labels->joined, (size_t)rows->surveyed, error);
    TRY(catenc_tally_freeze(labels->tally, rows->given->threads, &labels->model, NULL, error));
    return catenc_encoder_create(labels->model, &labels->encoder, error);
}

static catenc_status number_ids(label_file *labels, const row_block *block, size_t place,
                                catenc_error *error) {
    if (!labels->encoder)
        return CATENC_OK;
    RESERVE(labels->numbers, block->count, error);
    const catenc_matrix matrix = {.values = labels->numbers, .row_stride = 1, .column_stride = 1};
    catenc_batch *batch = NULL;
    catenc_status status = batch_of_ids(block, place, &batch, error);
    if (status == CATENC_OK)
        status = catenc_encoder_transform(labels->encoder, batch, 1, &matrix, error);
    catenc_batch_free(batch);
    return status;
}

/* For a row of the block that was numbered last, or NULL. */
static joined_label *label_of(const label_file *labels, size_t row) {
    return labels->encoder && labels->numbers[row] >= 0
               ? &labels->joined[(size_t)labels->numbers[row]]
               : NULL;
}

static catenc_status match_block(void *context, const row_block *block, catenc_error *error) {
    label_file *labels = context;
    TRY(number_ids(labels, block, labels->event_id_place, error));
    for (size_t row = 0; row < block->count; row++)
        if (label_of(labels, row))
            label_of(labels, row)->has_event = true;
    return CATENC_OK;
}

pipeline_stage label_file_matcher(label_file *labels, const event_rows *events) {
    labels->event_id_place = events->id_place;
    return (pipeline_stage){labels->encoder ? match_block : NULL, labels, true};
}

static catenc_text kept_text(const label_file *labels, const joined_label *own, size_t part) {
    return (catenc_text){labels->texts.data + own->starts[part],
                         own->starts[part + 1] - own->starts[part]};
}

/* The label time is the first of the times, since there is an id. */
static catenc_status keep(label_file *labels, const row_block *row, joined_label *own,
                          catenc_error *error) {
    const event_rows *rows = &labels->rows;
    TRY(block_spell(row, rows->key_end, error));
    TRY(block_spell(row, rows->id_place, error));
    const catenc_text parts[] = {*block_column(row, rows->key_end),
                                 *block_column(row, rows->times[0].first)};
    for (size_t part = 0; !own->is_read && part < COUNT_OF(parts); part++) {
        own->starts[part] = labels->texts.length;
        ce_buffer_append(&labels->texts, parts[part].data, parts[part].length);
        own->starts[part + 1] = labels->texts.length;
    }
    own->is_read = true;
    if (labels->texts.failed)
        return FAIL_MEMORY(error);
    for (size_t part = 0; part < COUNT_OF(parts); part++) {
        const catenc_text kept = kept_text(labels, own, part);
        const catenc_text id = *block_column(row, rows->id_place);
        if (kept.length != parts[part].length ||
            (kept.length > 0 && memcmp(kept.data, parts[part].data, kept.length) != 0))
            return FAIL_AT(error, row->first_row, CATENC_BAD_DATA,
                           "the event %s already has another label, and one run can give a new "
                           "event only one; keep one, or give this one in a later run",
                           ce_quote(id.data, id.length).text);
    }
    return CATENC_OK;
}

static catenc_status record(const label_file *labels, catenc_history *history, row_block block,
                            catenc_error *error) {
    catenc_batch *batch = NULL;
    if (block.count == 0)
        return CATENC_OK;
    catenc_status status = event_rows_batch(&labels->rows, &block, &batch, error);
    if (status == CATENC_OK)
        status = catenc_history_record_labels(history, batch, 1, error);
    catenc_batch_free(batch);
    return status;
}

static catenc_status count_late(const catenc_history *history, int64_t *late, catenc_error *error) {
    catenc_table *facts;
    TRY(catenc_history_report(history, CATENC_FACTS, &facts, error));
    *late = history_count(facts, "late");
    catenc_table_free(facts);
    return CATENC_OK;
}

/* The run's event may be a repeat, whose row will be passed over. Only a label can ask whether an
 * id is recorded, and one that misses may be counted as late, so a copy is asked. */
static catenc_status label_if_recorded(label_file *labels, row_block row, catenc_error *error) {
    int64_t before;
    int64_t after;
    if (!labels->has_old_events)
        return CATENC_OK;
    if (!labels->copy) {
        void *bytes;
        size_t size;
        TRY(catenc_history_to_bytes(labels->history, &bytes, &size, error));
        const catenc_status copied = catenc_history_from_bytes(bytes, size, &labels->copy, error);
        catenc_bytes_free(bytes);
        TRY(copied);
    }
    TRY(count_late(labels->copy, &before, error));
    const catenc_status status = record(labels, labels->copy, row, error);
    if (status != CATENC_OK)
        return status == CATENC_BAD_DATA ? CATENC_OK : status;
    TRY(count_late(labels->copy, &after, error));
    return after == before ? record(labels, labels->history, row, error) : CATENC_OK;
}

static catenc_status record_others(label_file *labels, row_block block, catenc_error *error) {
    if (labels->has_old_events || labels->is_after_events || !labels->encoder)
        return record(labels, labels->history, block, error);
    labels->has_strays |= block.count > 0;
    return CATENC_OK;
}

static catenc_status record_block(void *context, const row_block *block, catenc_error *error) {
    label_file *labels = context;
    TRY(number_ids(labels, block, labels->rows.id_place, error));
    TRY(event_rows_rewrite(&labels->rows, block, error));
    size_t done = 0;
    for (size_t row = 0; row < block->count; row++) {
        joined_label *own = label_of(labels, row);
        if (!own || !own->has_event)
            continue;
        const row_block alone = block_slice(block, row, 1);
        TRY(record_others(labels, block_slice(block, done, row - done), error));
        TRY(keep(labels, &alone, own, error));
        TRY(label_if_recorded(labels, alone, error));
        done = row + 1;
    }
    return record_others(labels, block_slice(block, done, block->count - done), error);
}

catenc_status label_file_record(label_file *labels, catenc_history *history, bool is_after_events,
                                catenc_error *error) {
    labels->history = history;
    labels->is_after_events = is_after_events;
    return event_rows_read(&labels->rows, (pipeline_stage){record_block, labels, true}, error);
}

catenc_status label_file_join(label_file *labels, const row_block *events, catenc_batch *batch,
                              catenc_error *error) {
    static const catenc_role roles[] = {CATENC_TARGET, CATENC_LABEL_TIME};
    static const flag namings[] = {FLAG_TARGET, FLAG_LABEL_TIME};
    TRY(number_ids(labels, events, labels->event_id_place, error));
    RESERVE(labels->cells, COUNT_OF(roles) * events->count, error);
    for (size_t part = 0; part < COUNT_OF(roles); part++) {
        byte_buffer *name = &labels->names[part];
        if (name->length == 0)
            ce_buffer_print(name, "%s (the %s in --labels)",
                            labels->encoder ? flag_value(labels->rows.given, namings[part]) : "",
                            part == 0 ? "target" : "time");
        if (name->failed)
            return FAIL_MEMORY(error);
        catenc_text *cells = labels->cells + part * events->count;
        for (size_t row = 0; row < events->count; row++) {
            const joined_label *own = label_of(labels, row);
            cells[row] = own ? kept_text(labels, own, part) : (catenc_text){"", 0};
        }
        TRY(catenc_batch_add_texts(batch, name->data, cells, error));
        TRY(catenc_batch_assign(batch, roles[part], name->data, error));
    }
    return CATENC_OK;
}

void label_file_free(label_file *labels) {
    event_rows_free(&labels->rows);
    catenc_history_free(labels->copy);
    catenc_encoder_free(labels->encoder);
    catenc_model_free(labels->model);
    catenc_tally_free(labels->tally);
    ce_release(labels->joined);
    ce_release(labels->texts.data);
    ce_release(labels->names[0].data);
    ce_release(labels->names[1].data);
    ce_release(labels->numbers);
    ce_release(labels->cells);
}
