/* What an encoder reports about the rows that it has met: counters, and warnings. */
#include "dictionary/checksum.h"
#include "model/encoder.h"
#include "report/groups.h"
#include "report/report.h"

/* New rows would have met about as many unseen keys as the pool has keys seen once. */
enum { TELLING_ONCE_SEEN = 20 };

/* Whether the rows have the pool's counts. Where weights hide those, as in a weighted model from a
 * file, it is enough that they have no unseen key where many were due. */
static bool are_training_rows(const catenc_encoder *encoder) {
    const catenc_model *model = encoder->model;
    if (!model->plan->needs_folds || encoder->rows != model->rows)
        return false;
    for (size_t list = 0; list < model->plan->served_vocabulary_count; list++)
        if (encoder->counters[list].unseen > 0)
            return false;
    bool is_telling = false;
    for (size_t list = 0; list < model->plan->served_vocabulary_count; list++) {
        const model_vocabulary *pooled = &model->vocabularies[list];
        const uint32_t size = model->dictionaries[list]->size;
        uint32_t checksum = 0;
        double total = 0;
        bool are_rows = true;
        for (uint32_t id = 0; !pooled->has_checksum && are_rows && id < size; id++) {
            const double count = pooled->counts[id];
            are_rows = count >= 0 && count < 0x1p53 && count == (double)(int64_t)count;
            /* It wraps as the sum over the rows does. */
            checksum += are_rows ? id_checksum(id) * (uint32_t)(int64_t)count : 0;
            total += count;
        }
        if (!pooled->has_checksum && !(are_rows && total == ce_pool_keys(model, list)))
            is_telling |= pooled->seen_once >= TELLING_ONCE_SEEN;
        else if (encoder->counters[list].checksum ==
                 (pooled->has_checksum ? pooled->checksum : checksum))
            is_telling |= size > 1;
        else
            return false;
    }
    return is_telling;
}

static void warn_of_training_rows(const catenc_encoder *encoder, catenc_table *table) {
    const fit_plan *plan = encoder->model->plan;
    if (!are_training_rows(encoder))
        return;
    const feature *leaking = plan->features;
    while (!feature_is_cross_fitted(plan, leaking))
        leaking++;
    const char *name = plan->vocabularies[leaking->vocabulary].name;
    WARN(table, name,
         "these look like the rows that the encoder was fitted on (as many, with the same "
         "keys in column %s), so their target features have seen their own labels; "
         "encode training rows out of fold, with fit_transform(X, y) or fit --encoded",
         ce_quote_name(name).text);
}

void ce_expect_new_groups(catenc_encoder *encoder, const char *name, double unseen_share) {
    const fit_plan *plan = encoder->model->plan;
    for (size_t i = 0; i < plan->served_vocabulary_count; i++)
        if (strcmp(plan->vocabularies[i].name, name) == 0)
            encoder->counters[i].unseen_in_new_groups = unseen_share;
}

static void warn_of_unseen(const catenc_encoder *encoder, catenc_table *table) {
    const catenc_model *model = encoder->model;
    for (size_t i = 0; i < model->plan->served_vocabulary_count; i++) {
        const list_counters *met = &encoder->counters[i];
        const char *name = model->plan->vocabularies[i].name;
        const int64_t keys = met->members > 0 ? met->members : encoder->rows;
        if (met->unseen == 0 ||
            !ce_is_far_more_unseen(model, i, (double)met->unseen, (double)keys) ||
            !ce_speaks_for_column(model->plan, i))
            continue;
        /* A few groups make up a fold, so its share strays far from the mean. */
        const double usual = met->unseen_in_new_groups;
        if ((double)met->unseen / (double)keys <= MIN(3 * usual, usual + 0.4))
            continue;
        key seen = dictionary_key(model->dictionaries[i], ce_commonest_id(model, i));
        WARN(table, name,
             "column %s: %s of %lld %s are unseen, where the training rows predict %s "
             "(seen: %s; unseen: %s); %s",
             ce_quote_name(name).text, ce_percent((double)met->unseen / (double)keys).text,
             (long long)keys, counted_things(model, i), ce_percent(expected_unseen(model, i)).text,
             ce_key_quote(seen).text, met->example.text,
             ce_has_time_keys(model, i) ? NEW_TIMES_ADVICE
                                        : "unless the rows were split by group, check "
                                          "the keys' format, or fit again on newer rows");
    }
}

static int64_t unseen_rows(const list_counters *met) {
    return met->members > 0 ? met->unseen_rows : met->unseen;
}

static bool drops_a_key(const catenc_model *model, size_t index) {
    const feature *asked = &model->plan->features[index];
    const value_table *table = &model->features[index].table;
    if (asked->drop != DROP_IF_BINARY || table->outputs != 1)
        return asked->drop == DROP_FIRST;
    const vocabulary keys = model_keys(model, asked->vocabulary);
    for (uint32_t id = 0; id < keys.index->size; id++)
        if (table->values[id] == MARK_ZEROS && !vocabulary_is_missing(&keys, id))
            return true;
    return false;
}

/* All zeros is a dropped key's own row. */
static void warn_of_dropped_keys(const catenc_encoder *encoder, catenc_table *table) {
    const catenc_model *model = encoder->model;
    for (size_t i = 0; i < model->plan->feature_count; i++) {
        const feature *asked = &model->plan->features[i];
        if (!drops_a_key(model, i))
            continue;
        const vocabulary keys = model_keys(model, asked->vocabulary);
        const list_counters *met = &encoder->counters[asked->vocabulary];
        const bool is_missing_unseen =
            asked->missing.kind == RULE_CATEGORY && !vocabulary_has_missing(&keys);
        const int64_t rows = unseen_rows(met) + (is_missing_unseen ? met->missing : 0);
        if (rows == 0 || model->features[i].table.values[unseen_id(keys.index)] != MARK_ZEROS)
            continue;
        const char *name = model->plan->vocabularies[asked->vocabulary].name;
        WARN(table, name,
             "column %s: %lld of %lld rows have an unseen key, which %s gives all zeros, "
             "the same as the key that drop=%s left out; use drop=none, or "
             "unknown=nan or unknown=error",
             ce_quote_name(name).text, (long long)rows, (long long)encoder->rows,
             feature_quote(asked).text, asked->drop == DROP_FIRST ? "first" : "if_binary");
    }
}

static catenc_status report_warnings(const catenc_encoder *encoder, catenc_table **result,
                                     catenc_error *error) {
    catenc_table table = TABLE_OF("column", "warning");
    warn_of_training_rows(encoder, &table);
    warn_of_unseen(encoder, &table);
    warn_of_dropped_keys(encoder, &table);
    return ce_table_finish(&table, CATENC_OK, result, error);
}

static catenc_status report_counters(const catenc_encoder *encoder, catenc_table **result,
                                     catenc_error *error) {
    const catenc_model *model = encoder->model;
    catenc_table table = TABLE_OF("name", "rows", "unseen", "missing");
    for (size_t i = 0; i < model->plan->feature_count; i++) {
        const list_counters *met = &encoder->counters[model->features[i].list];
        ce_table_add_string(&table, model->plan->features[i].name);
        ce_table_add_number(&table, (double)encoder->rows);
        const bool by_parts = model_kind_of(&model->plan->features[i])->computes_every_row;
        ce_table_add_number(&table, (double)(by_parts ? met->unseen_parts : unseen_rows(met)));
        ce_table_add_number(&table, (double)met->missing);
    }
    return ce_table_finish(&table, CATENC_OK, result, error);
}

catenc_status catenc_encoder_report(const catenc_encoder *encoder, catenc_topic topic,
                                    catenc_table **table, catenc_error *error) {
    *table = NULL;
    if (topic == CATENC_COUNTERS)
        return report_counters(encoder, table, error);
    if (topic == CATENC_WARNINGS)
        return report_warnings(encoder, table, error);
    return FAIL(error, CATENC_BAD_USAGE, "an encoder has no report on topic %d", (int)topic);
}
