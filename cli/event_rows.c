#include "event_rows.h"

#include "base/memory.h"

static bool is_time_column(const event_rows *rows, const char *name, size_t among) {
    for (size_t i = 0; i < among; i++)
        if (strcmp(rows->times[i].name, name) == 0)
            return true;
    return false;
}

static bool has_column(csv_reader *reader, const char *name) {
    catenc_error unused;
    const string_list *names = reader->names;
    const bool found = csv_reader_request(reader, &(string_list){.items = &name, .count = 1},
                                          &unused) == CATENC_OK;
    reader->names = names;
    return found;
}

/* A name with a comma is a list only if no column has it whole. Until there is a `header` to tell,
 * it is left out. */
static catenc_status request_columns(event_rows *rows, const arguments *given,
                                     const catenc_history *history, csv_reader *header,
                                     column_request *request, catenc_error *error) {
    string_list *names = &request->names;
    names->count = request->kept_names.length = 0;
    for (size_t i = 0; i < rows->time_count; i++) {
        time_column *own = &rows->times[i];
        const flag naming = i == 0 ? FLAG_TIME : FLAG_LABEL_TIME;
        own->name = flag_value(given, naming);
        own->first = names->count;
        if (!strchr(own->name, ',') || (header && has_column(header, own->name)))
            TRY(string_list_add(names, own->name, error));
        else if (header)
            TRY(flag_names(given, naming, &own->part_names, names, error));
        own->count = names->count - own->first;
    }
    rows->key_start = names->count;
    for (size_t i = 0; i < catenc_history_input_count(history); i++)
        TRY(string_list_add(names, catenc_history_input_name(history, i), error));
    rows->key_end = names->count;
    if (rows->has_target) {
        ce_release(rows->target_label);
        rows->target_label = NULL;
        TRY(role_label(names, flag_value(given, FLAG_TARGET), "target", &rows->target_label,
                       error));
        TRY(string_list_add(names, flag_value(given, FLAG_TARGET), error));
    }
    return column_request_finish(request, given, error);
}

static catenc_status plan_inputs(event_rows *rows, const arguments *given,
                                 const catenc_history *history, const csv_reader *reader,
                                 catenc_error *error) {
    input_columns *inputs = &rows->inputs;
    catenc_table *uses;
    TRY(catenc_history_report(history, CATENC_INPUTS, &uses, error));
    const catenc_status status =
        input_columns_plan(inputs, uses, rows->key_end, given, reader, error);
    catenc_table_free(uses);
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        const size_t place = inputs->columns[i].place;
        if (place >= rows->key_start &&
            !is_time_column(rows, rows->names->items[place], rows->time_count))
            inputs->columns[kept++] = inputs->columns[i];
    }
    inputs->count = kept;
    return status;
}

catenc_status event_rows_open(event_rows *rows, const arguments *given,
                              const catenc_history *history, column_request *request,
                              csv_reader *reader, catenc_error *error) {
    rows->names = &request->names;
    rows->has_target = catenc_history_needs_target(history);
    rows->time_count = rows->has_target && flag_value(given, FLAG_LABEL_TIME) ? 2 : 1;
    TRY(request_columns(rows, given, history, NULL, request, error));
    TRY(csv_reader_open(reader, given->operands.items[0], &given->csv, rows->names, true, error));
    if (rows->key_start != rows->time_count) {
        TRY(request_columns(rows, given, history, reader, request, error));
        TRY(csv_reader_request(reader, rows->names, error));
    }
    return plan_inputs(rows, given, history, reader, error);
}

void event_rows_free(event_rows *rows) {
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
        TRY(join_parts(own, rows->names, block, error));
        TRY(dates_survey(&rows->dates, own->name, block_column(block, own->first), block->count,
                         block->first_row, own == rows->times, error));
    }
    return CATENC_OK;
}

const char *history_fact(const catenc_table *facts, const char *name) {
    for (size_t row = 0; row < catenc_table_rows(facts); row++)
        if (strcmp(catenc_table_text(facts, row, 0).data, name) == 0)
            return catenc_table_text(facts, row, 1).data;
    return NULL;
}

catenc_status event_rows_survey(event_rows *rows, const arguments *given, const catenc_table *facts,
                                csv_reader *reader, bool *is_sorted, catenc_error *error) {
    rows->dates = (date_survey){
        .format = flag_value(given, FLAG_TIME_FORMAT),
        .decimal = given->decimal,
        .disguises = history_fact(facts, "newest")
                         ? 0
                         : dates_refused(given, history_fact(facts, "assumed_time_unit") != NULL)};
    rows->target =
        measure_column_of(flag_value(given, FLAG_TARGET),
                          flag_value(given, FLAG_POSITIVE) ? MEASURE_BINARY : MEASURE_TARGET,
                          given->decimal, reader->layout.delimiter);
    pipeline plan = {.stages = {{survey_block, rows, true}},
                     .columns = rows->key_start,
                     .threads = given->threads,
                     .activity = given->quiet ? NULL : "Checking times"};
    TRY(pipeline_run(&plan, reader, error));
    return csv_reader_blame(reader, 0, dates_settle(&rows->dates, is_sorted, error), error);
}

catenc_status event_rows_batch(event_rows *rows, const row_block *block, catenc_batch **batch,
                               catenc_error *error) {
    TRY(input_columns_rewrite(&rows->inputs, block, true, error));
    TRY(catenc_batch_create(block->first_row, (int64_t)block->count, batch, error));
    for (size_t i = 0; i < rows->time_count; i++) {
        time_column *own = &rows->times[i];
        catenc_text *times = block_column(block, own->first);
        TRY(join_parts(own, rows->names, block, error));
        TRY(dates_rewrite(&rows->dates, times, block->count, &own->plain_text, error));
        if (!is_time_column(rows, own->name, i))
            TRY(catenc_batch_add_texts(*batch, own->name, times, error));
    }
    for (size_t i = rows->key_start; i < rows->key_end; i++)
        if (!is_time_column(rows, rows->names->items[i], rows->time_count))
            TRY(catenc_batch_add_texts(*batch, rows->names->items[i], block_column(block, i),
                                       error));
    if (!rows->has_target)
        return CATENC_OK;
    catenc_text *cells = block_column(block, rows->key_end);
    TRY(measure_rewrite(&rows->target, cells, block->count, block->first_row, &rows->target_text,
                        error));
    TRY(catenc_batch_add_texts(*batch, rows->target_label, cells, error));
    return catenc_batch_assign(*batch, CATENC_TARGET, rows->target_label, error);
}
