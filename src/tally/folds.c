#include "tally/folds.h"

const char *ce_fold_source_name(fold_source source) {
    static const char *const names[] = {"none",      "seeded", "by group",
                                        "by row id", "given",  "mixed"};
    return names[source];
}

static catenc_role role_of(fold_source source) {
    return source == FOLDS_BY_GROUP    ? CATENC_GROUP
           : source == FOLDS_BY_ROW_ID ? CATENC_ROW_ID
                                       : CATENC_FOLD;
}

catenc_status ce_fold_source(const catenc_batch *batch, fold_source *source, catenc_error *error) {
    *source = FOLDS_SEEDED;
    for (fold_source other = FOLDS_BY_GROUP; other <= FOLDS_GIVEN; other++) {
        if (!ce_batch_role(batch, role_of(other)))
            continue;
        if (*source != FOLDS_SEEDED)
            return FAIL(
                error, CATENC_BAD_USAGE,
                "folds come from one of a group, a row id and a fold column; give only one");
        *source = other;
    }
    return CATENC_OK;
}

/* A Fisher-Yates shuffle, which draws six positions from each hash. */
static void shuffle_run(uint64_t seed, uint64_t run, size_t count, uint8_t *folds) {
    uint64_t hash = seed ^ run;
    uint64_t draws = 0;
    folds[0] = 0;
    for (size_t i = 1; i < count; i++) {
        if (i % 6 == 1)
            draws = hash = mix64(hash);
        size_t other = (size_t)scale_hash(draws, i + 1);
        draws *= i + 1;
        folds[i] = (uint8_t)i;
        folds[i] = folds[other];
        folds[other] = (uint8_t)i;
    }
}

static void seeded_folds(const fit_options *options, uint64_t position, size_t count,
                         uint8_t *folds) {
    const size_t length = (size_t)options->folds;
    const uint64_t seed = mix64(options->seed);
    uint64_t run = position / length;
    for (size_t done = 0, skipped = position % length; done < count; run++, skipped = 0) {
        uint8_t shuffled[MAX_FOLDS] = {0};
        size_t taken = MIN(length - skipped, count - done);
        shuffle_run(seed, run, length, taken == length ? folds + done : shuffled);
        if (taken < length)
            memcpy(folds + done, shuffled + skipped, taken);
        done += taken;
    }
}

static catenc_status named_fold(const fold_reader *reader, const column *source, key name,
                                int64_t row, uint32_t *fold, catenc_error *error) {
    *fold = dictionary_find(reader->names, name);
    if (*fold != NO_ID)
        return CATENC_OK;
    if (!reader->may_add)
        return FAIL_AT(error, row, CATENC_BAD_DATA,
                       "column %s has the fold %s, which the fit never met; pass the rows that "
                       "were fitted",
                       ce_quote_name(source->name).text, ce_key_quote(name).text);
    if (reader->names->size == MAX_FOLDS)
        return FAIL_AT(error, row, CATENC_PAST_LIMIT,
                       "column %s has more folds than the limit of %d; if it names groups of rows, "
                       "give it as the group",
                       ce_quote_name(source->name).text, MAX_FOLDS);
    return ce_dictionary_add(reader->names, name, fold, error);
}

static catenc_status keyed_folds(const fold_reader *reader, const column *source, size_t first,
                                 size_t count, uint8_t *folds, catenc_error *error) {
    const fit_options *options = reader->options;
    key_block block;
    ce_column_read_keys(source, first, NULL, count, options->exact_keys, &block);
    for (size_t i = 0; i < count; i++) {
        key value = block.keys[i];
        int64_t row = batch_row(reader->batch, first + i);
        if (key_is_long(value))
            TRY(ce_check_key_length(value, source->name, row, error));
        if (key_is_missing(value) && reader->source != FOLDS_BY_GROUP)
            return FAIL_AT(error, row, CATENC_BAD_DATA, "column %s is missing a %s; fill it in",
                           ce_quote_name(source->name).text,
                           reader->source == FOLDS_GIVEN ? "fold" : "row id");
        uint32_t fold;
        if (reader->source == FOLDS_GIVEN)
            TRY(named_fold(reader, source, value, row, &fold, error));
        else
            fold = (uint32_t)scale_hash(ce_key_frozen_hash(value, options->seed),
                                        (uint64_t)options->folds);
        folds[i] = (uint8_t)fold;
    }
    return CATENC_OK;
}

enum { SMALL_VALUES = 256, UNMET = 0xFF };

/* Given folds are nearly always small integers, whose folds a table can hold. */
ALWAYS_INLINE catenc_status integer_folds(const fold_reader *reader, const column *source,
                                          size_t width, size_t first, size_t count, uint8_t *folds,
                                          catenc_error *error) {
    uint8_t met[SMALL_VALUES];
    memset(met, UNMET, sizeof met);
    const char *values = source->values + (source->offset + first) * width;
    for (size_t i = 0; i < count; i++) {
        uint64_t value = (uint64_t)load_integer(values + i * width, width, false);
        if (value < SMALL_VALUES && met[value] != UNMET) {
            folds[i] = met[value];
            continue;
        }
        TRY(keyed_folds(reader, source, first + i, 1, folds + i, error));
        if (value < SMALL_VALUES)
            met[value] = folds[i];
    }
    return CATENC_OK;
}

catenc_status ce_read_folds(const fold_reader *reader, size_t first, size_t count, uint8_t *folds,
                            catenc_error *error) {
    if (reader->source == FOLDS_SEEDED) {
        seeded_folds(reader->options, (uint64_t)reader->position + first, count, folds);
        return CATENC_OK;
    }
    const column *source = ce_batch_role(reader->batch, role_of(reader->source));
    if (reader->source == FOLDS_GIVEN && !source->chunks && !source->levels &&
        !column_has_nulls(source) && (source->type == TYPE_SIGNED || source->type == TYPE_UNSIGNED))
        return source->width == 1
                   ? integer_folds(reader, source, 1, first, count, folds, error)
                   : integer_folds(reader, source, source->width, first, count, folds, error);
    for (size_t done = 0; done < count; done += KEY_BLOCK)
        TRY(keyed_folds(reader, source, first + done, MIN(KEY_BLOCK, count - done), folds + done,
                        error));
    return CATENC_OK;
}
