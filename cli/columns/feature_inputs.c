#include "columns/feature_inputs.h"

#include "base/memory.h"

static catenc_status plan_column(input_columns *inputs, const catenc_table *uses, size_t place,
                                 const arguments *given, const table_source *source,
                                 catenc_error *error) {
    const char *name = source->names->items[place];
    bool has_numbers = false;
    bool has_times = false;
    bool has_keys = false;
    bool is_served = false;
    for (size_t row = 0; row < catenc_table_rows(uses); row++) {
        if (!input_has(uses, row, INPUT_COLUMN, name))
            continue;
        has_numbers |= input_has(uses, row, INPUT_READ_AS, "number");
        has_times |= input_has(uses, row, INPUT_READ_AS, "time");
        has_keys |= input_has(uses, row, INPUT_READ_AS, "key");
        is_served |= input_has(uses, row, INPUT_ROLE, "key");
    }
    /* Values that have a type need no reading, but for numbers such as 20240301 under a format. */
    const column_content content = source_content(source, place);
    has_times &=
        content == HOLDS_TEXT || (content == HOLDS_VALUES && flag_value(given, FLAG_TIME_FORMAT));
    if (!has_times && !(has_numbers && content == HOLDS_TEXT))
        return CATENC_OK;
    RESERVE(inputs->columns, inputs->count + 1, error);
    input_column *own = &inputs->columns[inputs->count++];
    *own = (input_column){.place = place, .is_served = is_served};
    if (has_times)
        own->dates = key_dates_of(name, source);
    own->numbers = measure_column_of(source, place, has_keys ? MEASURE_KEY : MEASURE_NUMBER);
    return CATENC_OK;
}

catenc_status input_columns_plan(input_columns *inputs, const catenc_table *uses, size_t count,
                                 const arguments *given, const table_source *source,
                                 catenc_error *error) {
    bool are_all_keys = true;
    for (size_t row = 0; row < catenc_table_rows(uses); row++)
        are_all_keys &= input_has(uses, row, INPUT_READ_AS, "key") ||
                        !catenc_table_text(uses, row, INPUT_COLUMN).data;
    for (size_t place = 0; !are_all_keys && place < count; place++)
        TRY(plan_column(inputs, uses, place, given, source, error));
    return CATENC_OK;
}

catenc_status input_columns_serve(input_columns *inputs, const catenc_model *model,
                                  const arguments *given, const table_source *source,
                                  catenc_error *error) {
    catenc_table *uses;
    TRY(catenc_model_report(model, CATENC_INPUTS, &uses, error));
    const catenc_status status =
        input_columns_plan(inputs, uses, catenc_model_input_count(model), given, source, error);
    catenc_table_free(uses);
    return status;
}

void input_columns_free(input_columns *inputs) {
    for (size_t i = 0; i < inputs->count; i++)
        for (size_t worker = 0; worker < MAX_THREADS; worker++)
            ce_release(inputs->columns[i].rooms[worker].data);
    ce_release(inputs->columns);
}

catenc_status input_columns_rewrite(input_columns *inputs, const row_block *block, bool first_pass,
                                    catenc_error *error) {
    for (size_t i = 0; i < inputs->count; i++) {
        input_column *own = &inputs->columns[i];
        measure_column settled = own->numbers;
        if (!first_pass && !own->is_served)
            continue;
        if (own->dates.name)
            TRY(key_dates_rewrite(&own->dates, block, own->place, first_pass,
                                  &own->rooms[block->worker], error));
        else
            TRY(measure_rewrite(first_pass ? &own->numbers : &settled, block,
                                &own->rooms[block->worker], error));
    }
    return CATENC_OK;
}

void input_columns_advise(catenc_error *error) {
    if (strstr(error->message, "is not a number; correct it, or leave it empty"))
        ce_advise(error, "; if that text stands for a gap, name it with --missing");
    if (strstr(error->message, " cannot read ") && strstr(error->message, " not a time"))
        ce_advise(error, "; or give its spelling with --time-format, or name it with --missing");
}
