#include "columns/key_dates.h"

#include <string.h>

key_dates key_dates_of(const char *name, const table_source *source) {
    return (key_dates){.name = name,
                       .path = source->can_reopen ? source->name : NULL,
                       .given = source->given,
                       .survey.format = flag_value(source->given, FLAG_TIME_FORMAT)};
}

static catenc_status survey_column(key_dates *dates, const row_block *block, size_t place,
                                   catenc_error *error) {
    TRY(block_spell(block, place, error));
    return dates_survey_keys(&dates->survey, dates->name, block_column(block, place), block->count,
                             block->first_row, error);
}

static catenc_status survey_block(void *context, const row_block *block, catenc_error *error) {
    return survey_column(context, block, 0, error);
}

static catenc_status read_ahead(key_dates *dates, catenc_error *error) {
    const string_list names = {.items = &dates->name, .count = 1};
    const pipeline plan = {
        .stages = {{survey_block, dates, true}}, .needs.columns = 1, .most_threads = 1};
    table_source source;
    catenc_status status = source_open(&source, dates->path, dates->given, &names, false, error);
    if (status == CATENC_OK)
        status = pipeline_run(&plan, &source, error);
    source_close(&source);
    dates->has_seen_all = true;
    /* The pass that called will name the file again. */
    const size_t named = strlen(dates->path);
    if (status != CATENC_OK && strncmp(error->message, dates->path, named) == 0 &&
        strncmp(error->message + named, ", ", 2) == 0)
        memmove(error->message, error->message + named + 2, strlen(error->message + named + 2) + 1);
    return status;
}

static catenc_status learn(key_dates *dates, const row_block *block, size_t place,
                           catenc_error *error) {
    bool is_sorted;
    TRY(survey_column(dates, block, place, error));
    if (dates->path && dates_settle(&dates->survey, &is_sorted, NULL) != CATENC_OK)
        TRY(read_ahead(dates, error));
    catenc_error cause;
    if (dates_settle(&dates->survey, &is_sorted, &cause) != CATENC_OK)
        return FAIL(error, CATENC_BAD_DATA, "in column %s, %s", ce_quote_name(dates->name).text,
                    cause.message);
    return CATENC_OK;
}

catenc_status key_dates_rewrite(key_dates *dates, const row_block *block, size_t place,
                                bool first_pass, byte_buffer *room, catenc_error *error) {
    if (first_pass && !dates->has_seen_all)
        TRY(learn(dates, block, place, error));
    TRY(block_spell(block, place, error));
    date_survey settled = dates->survey; /* a copy, since rewriting notes the latest format */
    return dates_rewrite(&settled, block_column(block, place), block->count, room, error);
}
