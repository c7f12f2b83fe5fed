#include "fit/training_rows.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"

static const struct {
    flag which;
    const char *title;
} roles[ROLES] = {
    [CATENC_TARGET] = {FLAG_TARGET, "target"},  [CATENC_WEIGHT] = {FLAG_WEIGHT, "weight"},
    [CATENC_GROUP] = {FLAG_GROUP, "group"},     [CATENC_ROW_ID] = {FLAG_ROW_ID, "row id"},
    [CATENC_FOLD] = {FLAG_FOLD_COLUMN, "fold"},
};

catenc_status training_rows_request(training_rows *rows, const arguments *given, string_list *names,
                                    catenc_error *error) {
    rows->names = names;
    rows->input_count = names->count;
    for (size_t role = 0; role < ROLES; role++) {
        const char *name = flag_value(given, roles[role].which);
        if (!name)
            continue;
        TRY(role_label(names, name, roles[role].title, &rows->labels[role], error));
        rows->columns[role] = names->count;
        TRY(string_list_add(names, name, error));
    }
    rows->skips_unlabelled = flag_value(given, FLAG_SKIP_UNLABELLED) != NULL;
    if (rows->skips_unlabelled && !rows->labels[CATENC_WEIGHT])
        return role_label(names, "has a target", "weight", &rows->labels[CATENC_WEIGHT], error);
    return CATENC_OK;
}

void training_rows_begin(training_rows *rows, const arguments *given, const table_source *source) {
    measure_kind kind =
        target_measure(flag_value(given, FLAG_TARGET_TYPE), flag_value(given, FLAG_POSITIVE));
    if (flag_value(given, FLAG_TARGET))
        rows->target = measure_column_of(source, rows->columns[CATENC_TARGET], kind);
    if (flag_value(given, FLAG_WEIGHT))
        rows->weight = measure_column_of(source, rows->columns[CATENC_WEIGHT], MEASURE_WEIGHT);
}

void training_rows_free(training_rows *rows) {
    input_columns_free(&rows->inputs);
    for (size_t role = 0; role < ROLES; role++)
        ce_release(rows->labels[role]);
    for (size_t i = 0; i < MAX_THREADS; i++) {
        ce_release(rows->scratch[i].target_text.data);
        ce_release(rows->scratch[i].weight_text.data);
        ce_release(rows->scratch[i].weights);
    }
}

static catenc_status add_weights(training_rows *rows, const row_block *block, bool first_pass,
                                 catenc_batch *batch, catenc_error *error) {
    role_scratch *scratch = &rows->scratch[block->worker];
    measure_column settled = rows->weight; /* only the first pass, which is in order, may learn */
    char room[CATENC_KEY_BUFFER];
    if (settled.name)
        TRY(measure_rewrite(first_pass ? &rows->weight : &settled, block, &scratch->weight_text,
                            error));
    RESERVE(scratch->weights, block->count, error);
    for (size_t i = 0; i < block->count; i++) {
        const bool is_skipped =
            rows->skips_unlabelled &&
            text_trim(block_text(block, rows->target.place, i, room)).length == 0;
        scratch->weights[i] = !is_skipped;
        if (is_skipped && first_pass)
            rows->unlabelled++;
        if (!settled.name || is_skipped ||
            block_number(block, settled.place, i, &scratch->weights[i]))
            continue;
        const catenc_text weight = block_text(block, settled.place, i, room);
        return FAIL_AT(error, block->first_row + (int64_t)i, CATENC_BAD_DATA,
                       "the weight %s in column %s is not a number; give each row a weight of "
                       "0 or more",
                       ce_quote(weight.data, weight.length).text, ce_quote_name(settled.name).text);
    }
    return catenc_batch_add_doubles(batch, rows->labels[CATENC_WEIGHT], scratch->weights, error);
}

catenc_status training_rows_batch(training_rows *rows, const row_block *block, bool first_pass,
                                  catenc_batch **batch, catenc_error *error) {
    TRY(input_columns_rewrite(&rows->inputs, block, first_pass, error));
    TRY(block_to_batch(block, rows->names, rows->input_count, batch, error));
    for (catenc_role role = 0; role < (catenc_role)ROLES; role++) {
        if (!rows->labels[role] || (role == CATENC_TARGET && !first_pass))
            continue;

        if (role == CATENC_TARGET)
            TRY(measure_rewrite(&rows->target, block, &rows->scratch[block->worker].target_text,
                                error));
        if (role == CATENC_WEIGHT)
            TRY(add_weights(rows, block, first_pass, *batch, error));
        else
            TRY(block_lend(block, rows->columns[role], rows->labels[role], *batch, error));
        TRY(catenc_batch_assign(*batch, role, rows->labels[role], error));
    }
    return CATENC_OK;
}

catenc_status training_rows_advise(catenc_status status, catenc_error *error) {
    if (status != CATENC_BAD_DATA || !strstr(error->message, "the target in column "))
        return status;
    if (strstr(error->message, " is missing;"))
        ce_advise(error, "; --skip-unlabelled leaves such rows out");
    else if (strstr(error->message, "target_type="))
        ce_advise(error, "; if a text such as NA means no target, name it with --missing and add "
                         "--skip-unlabelled");
    return status;
}

void training_rows_describe(const training_rows *rows, byte_buffer *text) {
    if (rows->unlabelled > 0)
        ce_buffer_print(text, "Left out %" PRId64 " row%s with no target.\n", rows->unlabelled,
                        rows->unlabelled == 1 ? "" : "s");
}
