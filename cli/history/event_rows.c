#include "history/event_rows.h"

#include "base/memory.h"
#include "history/saved_plan.h"

static bool is_time_column(const event_rows *rows, const char *name, size_t among) {
    for (size_t i = 0; i < among; i++)
        if (strcmp(rows->times[i].name, name) == 0)
            return true;
    return false;
}

bool event_rows_have(event_rows *rows, const char *name) {
    catenc_error unused;
    const bool found = source_request(&rows->source, &(string_list){.items = &name, .count = 1},
                                      &unused) == CATENC_OK;
    source_request(&rows->source, &rows->request.names, &unused);
    return found;
}

static void add_time(event_rows *rows, flag naming, unsigned uses) {
    const char *name = flag_value(rows->given, naming);
    if (name)
        rows->times[rows->time_count++] = (time_column){naming, name, .uses = uses};
}

/* An id stands for its event's keys and time. */
static bool needs_only_id(const event_rows *rows) {
    return rows->kind == ROWS_OF_LABELS && flag_value(rows->given, FLAG_ID);
}

static void choose_times(event_rows *rows) {
    const bool has_arrivals =
        rows->kind == ROWS_OF_EVENTS && flag_value(rows->given, FLAG_ARRIVAL_TIME);
    if (!needs_only_id(rows))
        add_time(rows, FLAG_TIME, TIMES_OF_EVENTS | (has_arrivals ? 0 : TIMES_GIVE_ORDER));
    if (has_arrivals)
        add_time(rows, FLAG_ARRIVAL_TIME, TIMES_GIVE_ORDER);
    if (rows->has_target)
        add_time(rows, FLAG_LABEL_TIME, 0);
}

/* A label's event time tells an old id from a wrong one, and a question may have an arrival. */
static void choose_optional_time(event_rows *rows) {
    const flag naming = needs_only_id(rows) ? FLAG_TIME : FLAG_ARRIVAL_TIME;
    const char *name = flag_value(rows->given, naming);
    if (!name || !(needs_only_id(rows) || rows->kind == ROWS_OF_QUESTIONS))
        return;
    byte_buffer storage = {0};
    string_list parts = {0};
    if (event_rows_have(rows, name) ||
        (flag_names(rows->given, naming, &storage, &parts, NULL) == CATENC_OK &&
         event_rows_have(rows, parts.items[0])))
        add_time(rows, naming, 0);
    ce_release(storage.data);
    ce_release((const void *)parts.items);
}

static catenc_status request_keys(event_rows *rows, const catenc_history *history,
                                  catenc_error *error) {
    string_list *names = &rows->request.names;
    const char *id = flag_value(rows->given, FLAG_ID);
    const size_t count = rows->kind == ROWS_OF_EVENTS ? catenc_history_input_count(history)
                                                      : catenc_history_key_count(history);
    rows->key_start = names->count;
    if (needs_only_id(rows))
        TRY(string_list_add(names, id, error));
    for (size_t i = 0; !needs_only_id(rows) && i < count; i++)
        TRY(string_list_add(names, catenc_history_input_name(history, i), error));
    rows->key_end = names->count;
    for (size_t i = rows->key_start; id && i < rows->key_end; i++)
        if (strcmp(names->items[i], id) == 0)
            rows->id_place = i;
    return CATENC_OK;
}

/* A name with a comma is a list only if no column has it whole. Until there is a header to tell, it
 * is left out. */
static catenc_status request_columns(event_rows *rows, const catenc_history *history,
                                     bool has_header, catenc_error *error) {
    const arguments *given = rows->given;
    string_list *names = &rows->request.names;
    names->count = rows->request.kept_names.length = 0;
    for (time_column *own = rows->times; own < rows->times + rows->time_count; own++) {
        own->first = names->count;
        if (!strchr(own->name, ',') || (has_header && event_rows_have(rows, own->name)))
            TRY(string_list_add(names, own->name, error));
        else if (has_header)
            TRY(flag_names(given, own->naming, &own->part_names, names, error));
        own->count = names->count - own->first;
    }
    TRY(request_keys(rows, history, error));
    if (rows->has_target) {
        ce_release(rows->target_label);
        rows->target_label = NULL;
        TRY(role_label(names, flag_value(given, FLAG_TARGET), "target", &rows->target_label,
                       error));
        TRY(string_list_add(names, flag_value(given, FLAG_TARGET), error));
    }
    rows->request.read_count = names->count;
    return rows->is_written ? column_request_finish(&rows->request, given, error) : CATENC_OK;
}

static catenc_status plan_inputs(event_rows *rows, const catenc_history *history,
                                 catenc_error *error) {
    input_columns *inputs = &rows->inputs;
    catenc_table *uses;
    TRY(catenc_history_report(history, CATENC_INPUTS, &uses, error));
    const catenc_status status =
        input_columns_plan(inputs, uses, rows->key_end, rows->given, &rows->source, error);
    catenc_table_free(uses);
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const size_t place = inputs->columns[i].place;
        if (place >= rows->key_start &&
            !is_time_column(rows, rows->request.names.items[place], rows->time_count))
            inputs->columns[kept++] = inputs->columns[i];
    }
    inputs->count = kept;
    return status;
}

catenc_status event_rows_open(event_rows *rows, const char *path, const catenc_history *history,
                              catenc_error *error) {
    choose_times(rows);
    TRY(request_columns(rows, history, false, error));
    TRY(source_open(&rows->source, path, rows->given, &rows->request.names, true, error));
    choose_optional_time(rows);
    TRY(request_columns(rows, history, true, error));
    TRY(source_request(&rows->source, &rows->request.names, error));
    return plan_inputs(rows, history, error);
}

void event_rows_free(event_rows *rows) {
    source_close(&rows->source);
    column_request_free(&rows->request);
    input_columns_free(&rows->inputs);
    ce_release(rows->target_label);
    for (size_t i = 0; i < COUNT_OF(rows->times); i++) {
        ce_release(rows->times[i].part_names.data);
        ce_release(rows->times[i].joined_text.data);
        ce_release(rows->times[i].plain_text.data);
    }
    ce_release(rows->target_text.data);
}

/* Leaves the whole times in the cells of their first column. */
static catenc_status join_parts(time_column *own, const string_list *names, const row_block *block,
                                catenc_error *error) {
    for (size_t part = own->first; part < own->first + own->count; part++)
        TRY(block_spell(block, part, error));
    if (own->count == 1)
        return CATENC_OK;
    size_t bytes = 0;
    for (size_t part = own->first; part < own->first + own->count; part++)
        for (size_t row = 0; row < block->count; row++)
            bytes += block_column(block, part)[row].length + 1;
    byte_buffer *text = &own->joined_text;
    text->length = 0;
    RESERVE(text->data, bytes + 1, error); /* so that earlier cells do not move */
    for (size_t row = 0; row < block->count; row++) {
        const size_t start = text->length;
        const char *lacking = NULL;
        for (size_t part = own->first; part < own->first + own->count; part++) {
            const catenc_text cell = text_trim(block_column(block, part)[row]);
            if (cell.length == 0) {
                lacking = names->items[part];
                continue;
            }
            ce_buffer_append_string(text, text->length > start ? " " : "");
            ce_buffer_append(text, cell.data, cell.length);
        }
        if (lacking && text->length > start)
            return FAIL_AT(error, block->first_row + (int64_t)row, CATENC_BAD_DATA,
                           "the time lacks its part in column %s; fill it in, or drop the row",
                           ce_quote_name(lacking).text);
        block_column(block, own->first)[row] =
            (catenc_text){text->data + start, text->length - start};
    }
    return CATENC_OK;
}

static catenc_status survey_block(void *context, const row_block *block, catenc_error *error) {
    event_rows *rows = context;
    for (time_column *own = rows->times; own < rows->times + rows->time_count; own++) {
        TRY(join_parts(own, &rows->request.names, block, error));
        TRY(dates_survey(&rows->dates, own->name, block_column(block, own->first), block->count,
                         block->first_row, own->uses, error));
    }
    return CATENC_OK;
}

catenc_status event_rows_survey(event_rows *rows, const catenc_table *facts, pipeline_stage also,
                                catenc_error *error) {
    const arguments *given = rows->given;
    table_source *source = &rows->source;
    const bool is_first = !history_fact(facts, "newest") && rows->kind == ROWS_OF_EVENTS;
    const bool assumes_seconds = history_fact(facts, "assumed_time_unit") != NULL;
    rows->dates = dates_survey_of(source, rows->key_start,
                                  is_first ? dates_refused(given, assumes_seconds) : 0);
    if (rows->has_target)
        rows->target =
            measure_column_of(source, rows->key_end,
                              flag_value(given, FLAG_POSITIVE) ? MEASURE_BINARY : MEASURE_TARGET);
    pipeline plan = {.stages = {{survey_block, rows, true}, also},
                     .needs.columns = also.run ? rows->key_end : rows->key_start,
                     .activity = "Checking times"};
    TRY(pipeline_run(&plan, source, error));
    rows->surveyed = source->met.rows;
    return source_blame(source, 0, dates_settle(&rows->dates, &rows->is_sorted, error), error);
}

catenc_status event_rows_read(event_rows *rows, pipeline_stage stage, catenc_error *error) {
    const pipeline plan = {
        .stages = {stage}, .needs.columns = rows->request.read_count, .activity = "Reading"};
    TRY(source_rewind(&rows->source, error));
    return source_check_unchanged(&rows->source, rows->surveyed,
                                  pipeline_run(&plan, &rows->source, error), error);
}

catenc_status event_rows_rewrite(event_rows *rows, const row_block *block, catenc_error *error) {
    TRY(input_columns_rewrite(&rows->inputs, block, true, error));
    for (time_column *own = rows->times; own < rows->times + rows->time_count; own++) {
        TRY(join_parts(own, &rows->request.names, block, error));
        TRY(dates_rewrite(&rows->dates, block_column(block, own->first), block->count,
                          &own->plain_text, error));
    }
    return rows->has_target ? measure_rewrite(&rows->target, block, &rows->target_text, error)
                            : CATENC_OK;
}

catenc_status event_rows_batch(const event_rows *rows, const row_block *block, catenc_batch **batch,
                               catenc_error *error) {
    const char *const *names = rows->request.names.items;
    TRY(catenc_batch_create(block->first_row, (int64_t)block->count, batch, error));
    for (size_t i = 0; i < rows->time_count; i++) {
        const time_column *own = &rows->times[i];
        if (!is_time_column(rows, own->name, i))
            TRY(block_lend(block, own->first, own->name, *batch, error));
    }
    for (size_t i = rows->key_start; i < rows->key_end; i++)
        if (!is_time_column(rows, names[i], rows->time_count))
            TRY(block_lend(block, i, names[i], *batch, error));
    if (!rows->has_target)
        return CATENC_OK;
    TRY(block_lend(block, rows->key_end, rows->target_label, *batch, error));
    return catenc_batch_assign(*batch, CATENC_TARGET, rows->target_label, error);
}
