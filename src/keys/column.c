#include "keys/column.h"

#include <math.h>

#include "keys/scalar.h"

enum { VIEW_BYTES = 16, VIEW_INLINE = 12 };

ALWAYS_INLINE catenc_text view_text(const column *source, const char *view) {
    size_t length = load32(view);
    if (length <= VIEW_INLINE)
        return (catenc_text){view + 4, length};
    return (catenc_text){(const char *)source->buffers[load32(view + 8)] + load32(view + 12),
                         length};
}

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

/* Packs short text with no branch on its length, where 12 bytes are known to be readable. */
ALWAYS_INLINE key roomy_short_key(const char *data, size_t length, bool exact) {
    static const unsigned char mask[24] = {0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF,
                                           0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF};
    const unsigned char *keep = mask + 12 - length;
    key packed =
        inline_key(load64(data) & load64(keep), load32(data + 8) & load32(keep + 8), length);
    return settle_short_text(packed, data, length, exact);
}

ALWAYS_INLINE key offset_key(const column *source, size_t row, size_t width, int64_t text_end,
                             bool in_order, bool exact) {
    const char *offsets = source->values + (source->offset + row) * width;
    int64_t start = load_integer(offsets, width, true);
    size_t length = (size_t)(load_integer(offsets + width, width, true) - start);
    if (in_order)
        prefetch_past(source->text + start, 4096);
    if (length - 1 < INLINE_BYTES && start + 12 <= text_end)
        return roomy_short_key(source->text + start, length, exact);
    return text_key(source->text + start, length, exact);
}

ALWAYS_INLINE key view_key(const column *source, size_t row, bool exact) {
    catenc_text text = view_text(source, source->values + (source->offset + row) * VIEW_BYTES);
    return text.length - 1 < INLINE_BYTES ? roomy_short_key(text.data, text.length, exact)
                                          : text_key(text.data, text.length, exact);
}

ALWAYS_INLINE key layout_key(const column *source, column_layout form, size_t row, int64_t text_end,
                             bool in_order, bool exact) {
    const catenc_text *texts = (const void *)source->values;
    const uint32_t *const *parts = (const void *)source->buffers;
    switch (form) {
    case LAYOUT_OFFSETS_32:
        return offset_key(source, row, 4, text_end, in_order, exact);
    case LAYOUT_OFFSETS_64:
        return offset_key(source, row, 8, text_end, in_order, exact);
    case LAYOUT_VIEWS:
        return view_key(source, row, exact);
    case LAYOUT_TEXTS:
        return text_key(texts[row].data, texts[row].length, exact);
    case LAYOUT_INT32:
        return integer_key((int32_t)load32(source->values + (source->offset + row) * 4));
    case LAYOUT_INT64:
        return integer_key((int64_t)load64(source->values + (source->offset + row) * 8));
    default:
        return inline_key(parts[0][row] | (uint64_t)parts[1][row] << 32, 0, 8);
    }
}

ALWAYS_INLINE void read_layout(const column *shared, column_layout form, size_t first,
                               const uint32_t *picks, size_t count, bool exact, key *keys) {
    const column source = *shared; /* a copy, which stores to `keys` cannot alias */
    int64_t text_end = form <= LAYOUT_OFFSETS_64 ? column_integer(&source, source.rows) : 0;
    if (!picks && !column_has_nulls(&source)) {
        for (size_t i = 0; i < count; i++)
            keys[i] = layout_key(&source, form, first + i, text_end, true, exact);
        return;
    }
    for (size_t i = 0; picks && form <= LAYOUT_OFFSETS_64 && i < count; i++) {
        prefetch(source.text + column_integer(&source, first + picks[i]));
        prefetch(source.text + column_integer(&source, first + picks[i] + 1));
    }
    for (size_t i = 0; i < count; i++) {
        size_t row = first + (picks ? picks[i] : i);
        keys[i] = column_is_null(&source, row)
                      ? MISSING_KEY
                      : layout_key(&source, form, row, text_end, !picks, exact);
    }
}

static void read_chunk(const column *source, size_t first, const uint32_t *picks, size_t count,
                       bool exact, key *keys, char printed[][CATENC_KEY_BUFFER]) {
    const column_layout form = column_layout_of(source);
#define READ_ALL(layout) read_layout(source, layout, first, picks, count, exact, keys)
    FOR_LAYOUT(form, READ_ALL);
#undef READ_ALL
    for (size_t i = 0; form == LAYOUT_OTHER && i < count; i++)
        keys[i] = ce_column_key(source, first + (picks ? picks[i] : i), exact, printed[i]);
}

void ce_column_read_keys(const column *source, size_t first, const uint32_t *picks, size_t count,
                         bool exact, key_block *block) {
    for (size_t done = 0, end; done < count; done = end) {
        const size_t skipped = picks ? picks[done] : done;
        const column_run run = column_run_at(source, first + skipped, SIZE_MAX);
        end = picks && picks[count - 1] - skipped >= run.count ? done + 1
              : picks                                          ? count
                                                               : MIN(done + run.count, count);
        while (picks && end < count && picks[end] - skipped < run.count)
            end++;
        /* The difference may wrap, and adding a pick to it wraps back. */
        read_chunk(run.chunk, picks ? run.first - skipped : run.first, picks ? picks + done : NULL,
                   end - done, exact, block->keys + done, block->printed + done);
    }
}

static cell_kind key_number(key value, double *number) {
    char buffer[NUMBER_TEXT];
    catenc_text text = ce_key_text(value, buffer);
    if (!text.data)
        return CELL_MISSING;
    if (ce_parse_double(text.data, text.length, number))
        return CELL_NUMBER;
    bool is_true = text.length == 4 && memcmp(text.data, "true", 4) == 0;
    bool is_false = text.length == 5 && memcmp(text.data, "false", 5) == 0;
    *number = is_true;
    return is_true || is_false ? CELL_NUMBER : CELL_OTHER;
}

static cell_kind stored_number(const column *source, size_t row, double *number) {
    char printed[CATENC_KEY_BUFFER];
    if (column_is_text(source)) {
        catenc_text text = ce_column_text(source, row);
        if (text.data && ce_parse_double(text.data, text.length, number))
            return CELL_NUMBER;
        return key_number(ce_key_of_text(text.data, text.length, false), number);
    }
    switch (source->type) {
    case TYPE_BOOLEAN:
        *number = bit_is_set((const uint8_t *)source->values, source->offset + row);
        return CELL_NUMBER;
    case TYPE_SIGNED:
        *number = (double)column_integer(source, row);
        return CELL_NUMBER;
    case TYPE_UNSIGNED:
        *number = (double)(uint64_t)column_integer(source, row);
        return CELL_NUMBER;
    case TYPE_FLOAT:
        *number = ce_column_float(source, row);
        return CELL_NUMBER;
    default:
        return key_number(ce_scalar_key(source, row, printed), number);
    }
}

cell_kind ce_column_number(const column *source, size_t row, double *number) {
    source = column_resolve(source, &row);
    cell_kind kind = source ? stored_number(source, row, number) : CELL_MISSING;
    return kind == CELL_NUMBER && isnan(*number) ? CELL_MISSING : kind;
}

static bool has_clear_bit(validity valid, size_t first, size_t count) {
    unsigned all = 0xFF;
    size_t begin = valid.offset + first;
    for (size_t byte = begin / 8; valid.bits && byte <= (begin + count - 1) / 8; byte++)
        all &= valid.bits[byte];
    return all != 0xFF;
}

bool ce_column_may_have_nulls(const column *source, size_t first, size_t count) {
    return has_clear_bit(source->valid, first, count) ||
           has_clear_bit(source->parent_valid, first, count);
}
