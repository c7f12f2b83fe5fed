#include "keys/column.h"

#include <assert.h>
#include <math.h>

catenc_text ce_column_text(const column *source, size_t row) {
    const char *stored = source->values + (source->offset + row) * source->width;
    catenc_text text = {stored, source->width};
    if (source->type == TYPE_OFFSET_TEXT) {
        int64_t start = column_integer(source, row);
        text =
            (catenc_text){source->text + start, (size_t)(column_integer(source, row + 1) - start)};
    } else if (source->type == TYPE_VIEW_TEXT) {
        text = view_text(source, stored);
    } else if (source->type == TYPE_TEXTS) {
        memcpy(&text, stored, sizeof text);
    } else if (source->type == TYPE_STRINGS) {
        memcpy((void *)&text.data, stored, sizeof text.data);
        text.length = text.data ? strlen(text.data) : 0;
    }
    return text;
}

static key tuple_key(const column *source, size_t row, char *printed) {
    for (size_t part = 0; part < source->width; part++)
        memcpy(printed + 4 * part, (const uint32_t *)source->buffers[part] + row, 4);
    return ce_key_of_bytes(printed, 4 * source->width);
}

key ce_column_key(const column *source, size_t row, bool exact, char printed[CATENC_KEY_BUFFER]) {
    source = column_resolve(source, &row);
    if (!source)
        return MISSING_KEY;
    if (source->type == TYPE_TUPLE)
        return tuple_key(source, row, printed);
    if (!column_is_text(source))
        return ce_scalar_key(source, row, printed);
    catenc_text text = ce_column_text(source, row);
    return text_key(text.data, text.length, exact);
}

quoted ce_quote_row(const column *source, size_t row) {
    char printed[CATENC_KEY_BUFFER];
    return ce_key_quote(ce_column_key(source, row, false, printed));
}

catenc_text ce_row_text(const column *source, size_t row, char buffer[CATENC_KEY_BUFFER]) {
    source = column_resolve(source, &row);
    if (!source)
        return (catenc_text){NULL, 0};
    if (column_is_text(source))
        return ce_column_text(source, row);
    return ce_key_text(ce_column_key(source, row, true, buffer), buffer);
}

/* Picked rows lie far apart, and their levels farther. So all of the text is asked for first. */
void ce_column_pick_keys(const column *source, size_t first, const uint32_t *picks, size_t count,
                         bool exact, key *keys, char printed[][CATENC_KEY_BUFFER]) {
    assert(count <= KEY_BLOCK);
    if (!column_is_text(column_values(source))) {
        for (size_t i = 0; i < count; i++)
            keys[i] = ce_column_key(source, first + picks[i], exact, printed[i]);
        return;
    }
    const column *holders[KEY_BLOCK];
    size_t rows[KEY_BLOCK];
    for (size_t i = 0; i < count; i++) {
        rows[i] = first + picks[i];
        holders[i] = column_resolve(source, &rows[i]);
        if (holders[i])
            prefetch(run_values((column_run){holders[i], rows[i], 1}));
    }
    catenc_text texts[KEY_BLOCK];
    for (size_t i = 0; i < count; i++) {
        texts[i] = holders[i] ? ce_column_text(holders[i], rows[i]) : (catenc_text){NULL, 0};
        prefetch(texts[i].data);
    }
    for (size_t i = 0; i < count; i++)
        keys[i] = text_key(texts[i].data, texts[i].length, exact);
}

static number_reading number_or_boolean(key value, double *number) {
    if (key_is_missing(value))
        return READING_MISSING;
    if (ce_key_number(value, number))
        return READING_NUMBER;
    const bool is_true = keys_are_equal(value, boolean_key(true));
    *number = is_true;
    return is_true || keys_are_equal(value, boolean_key(false)) ? READING_NUMBER : READING_OTHER;
}

static number_reading stored_number(const column *source, size_t row, double *number) {
    char printed[CATENC_KEY_BUFFER];
    if (column_is_text(source)) {
        catenc_text text = ce_column_text(source, row);
        if (text.data && ce_parse_double(text.data, text.length, number))
            return READING_NUMBER;
        return number_or_boolean(ce_key_of_text(text.data, text.length, false), number);
    }
    switch (source->type) {
    case TYPE_BOOLEAN:
        *number = bit_is_set((const uint8_t *)source->values, source->offset + row);
        return READING_NUMBER;
    case TYPE_SIGNED:
        *number = (double)column_integer(source, row);
        return READING_NUMBER;
    case TYPE_UNSIGNED:
        *number = (double)(uint64_t)column_integer(source, row);
        return READING_NUMBER;
    case TYPE_FLOAT:
        *number = ce_column_float(source, row);
        return READING_NUMBER;
    default:
        return number_or_boolean(ce_scalar_key(source, row, printed), number);
    }
}

number_reading ce_column_number(const column *source, size_t row, double *number) {
    source = column_resolve(source, &row);
    number_reading kind = source ? stored_number(source, row, number) : READING_MISSING;
    return kind == READING_NUMBER && isnan(*number) ? READING_MISSING : kind;
}

/* Reads no byte that holds none of the `count` bits, which are 1 to 64. */
static uint64_t clear_bits(validity valid, size_t first, size_t count) {
    if (!valid.bits)
        return 0;
    const uint8_t *bytes = valid.bits + (valid.offset + first) / 8;
    const size_t skipped = (valid.offset + first) % 8;
    const size_t length = (skipped + count + 7) / 8;
    uint64_t bits = length >= 8 ? load64(bytes) : 0;
    for (size_t i = 0; length < 8 && i < length; i++)
        bits |= (uint64_t)bytes[i] << 8 * i;
    bits = bits >> skipped | (length > 8 ? (uint64_t)bytes[8] << (64 - skipped) : 0);
    return ~bits & UINT64_MAX >> (64 - count);
}

uint64_t ce_run_nulls(column_run run, size_t first) {
    const size_t count = MIN(run.count - first, 64);
    if (run.chunk->type == TYPE_NULL)
        return UINT64_MAX >> (64 - count);
    return clear_bits(run.chunk->valid, run.first + first, count) |
           clear_bits(run.chunk->parent_valid, run.first + first, count);
}

bool ce_column_may_have_nulls(const column *source, size_t first, size_t count) {
    for (size_t done = 0; column_has_nulls(source) && done < count; done += 64)
        if (ce_run_nulls((column_run){source, first, count}, done))
            return true;
    return false;
}
