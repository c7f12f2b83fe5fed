#include "event_rows.h"

#include "base/memory.h"

static bool is_time_column(const event_rows *rows, const char *name, size_t before) {
    for (size_t i = 0; i < MIN(before, rows->time_count); i++)
        if (strcmp(rows->names->items[i], name) == 0)
            return true;
    return false;
}

catenc_status event_rows_request(event_rows *rows, const arguments *given,
                                 const catenc_history *history, string_list *names,
                                 catenc_error *error) {
    rows->names = names;
    rows->has_target = catenc_history_needs_target(history);
    TRY(string_list_add(names, flag_value(given, FLAG_TIME), error));
    if (rows->has_target && flag_value(given, FLAG_LABEL_TIME))
        TRY(string_list_add(names, flag_value(given, FLAG_LABEL_TIME), error));
    rows->time_count = names->count;
    for (size_t i = 0; i < catenc_history_input_count(history); i++)
        TRY(string_list_add(names, catenc_history_input_name(history, i), error));
    rows->key_end = names->count;
    if (!rows->has_target)
        return CATENC_OK;
    TRY(role_label(names, flag_value(given, FLAG_TARGET), "target", &rows->target_label, error));
    return string_list_add(names, flag_value(given, FLAG_TARGET), error);
}

void event_rows_free(event_rows *rows) {
    ce_release(rows->target_label);
    ce_release(rows->time_text[0].data);
    ce_release(rows->time_text[1].data);
    ce_release(rows->target_text.data);
}

static catenc_status survey_block(void *context, const row_block *block, catenc_error *error) {
    event_rows *rows = context;
    for (size_t i = 0; i < rows->time_count; i++)
        TRY(dates_survey(&rows->dates, rows->names->items[i], block_column(block, i), block->count,
                         block->first_row, i == 0, error));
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
                     .columns = rows->time_count,
                     .threads = given->threads,
                     .activity = given->quiet ? NULL : "Checking times"};
    TRY(pipeline_run(&plan, reader, error));
    return csv_reader_blame(reader, 0, dates_settle(&rows->dates, is_sorted, error), error);
}

catenc_status event_rows_batch(event_rows *rows, const row_block *block, catenc_batch **batch,
                               catenc_error *error) {
    TRY(catenc_batch_create(block->first_row, (int64_t)block->count, batch, error));
    for (size_t i = 0; i < rows->key_end; i++) {
        if (i < rows->time_count)
            TRY(dates_rewrite(&rows->dates, block_column(block, i), block->count,
                              &rows->time_text[i], error));
        if (!is_time_column(rows, rows->names->items[i], i))
            TRY(catenc_batch_add_texts(*batch, rows->names->items[i], block_column(block, i),
                                       error));
    }
    if (!rows->has_target)
        return CATENC_OK;
    catenc_text *cells = block_column(block, rows->key_end);
    TRY(measure_rewrite(&rows->target, cells, block->count, block->first_row, &rows->target_text,
                        error));
    TRY(catenc_batch_add_texts(*batch, rows->target_label, cells, error));
    return catenc_batch_assign(*batch, CATENC_TARGET, rows->target_label, error);
}
