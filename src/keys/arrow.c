#include "keys/arrow.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "base/calendar.h"
#include "base/text.h"
#include "keys/list_text.h"

/* Timestamp formats end with a colon, after which any zone may follow: the values are UTC. */
static const struct {
    const char *format;
    column_type type;
    size_t width;
    int64_t scale;
} formats[] = {
    {"n", TYPE_NULL, 0, 0},
    {"b", TYPE_BOOLEAN, 0, 0},
    {"c", TYPE_SIGNED, 1, 0},
    {"s", TYPE_SIGNED, 2, 0},
    {"i", TYPE_SIGNED, 4, 0},
    {"l", TYPE_SIGNED, 8, 0},
    {"C", TYPE_UNSIGNED, 1, 0},
    {"S", TYPE_UNSIGNED, 2, 0},
    {"I", TYPE_UNSIGNED, 4, 0},
    {"L", TYPE_UNSIGNED, 8, 0},
    {"_pli128", TYPE_DECIMAL, 16, 0}, /* polars' own, since Arrow has no integers so wide */
    {"_plu128", TYPE_WIDE_UNSIGNED, 16, 0},
    {"e", TYPE_FLOAT, 2, 0},
    {"f", TYPE_FLOAT, 4, 0},
    {"g", TYPE_FLOAT, 8, 0},
    {"u", TYPE_OFFSET_TEXT, 4, 0},
    {"z", TYPE_OFFSET_TEXT, 4, 0},
    {"U", TYPE_OFFSET_TEXT, 8, 0},
    {"Z", TYPE_OFFSET_TEXT, 8, 0},
    {"vu", TYPE_VIEW_TEXT, 16, 0},
    {"vz", TYPE_VIEW_TEXT, 16, 0},
    {"tdD", TYPE_INSTANT, 4, NANOSECONDS_PER_DAY},
    {"tdm", TYPE_INSTANT, 8, 1000000},
    {"tss:", TYPE_INSTANT, 8, NANOSECONDS_PER_SECOND},
    {"tsm:", TYPE_INSTANT, 8, 1000000},
    {"tsu:", TYPE_INSTANT, 8, 1000},
    {"tsn:", TYPE_INSTANT, 8, 1},
};

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* "d:precision,scale[,bits]". The bounds on the scale keep any key within CATENC_KEY_BUFFER. */
static void set_decimal(column *target, const char *format) {
    const char *comma = strchr(format, ',');
    if (!comma)
        return;
    char *end;
    long scale = strtol(comma + 1, &end, 10);
    long bits = *end == ',' ? strtol(end + 1, &end, 10) : 128;
    if (*end || scale < -40 || scale > 100 ||
        (bits != 32 && bits != 64 && bits != 128 && bits != 256))
        return;
    target->type = TYPE_DECIMAL;
    target->width = (size_t)bits / 8;
    target->scale = scale;
}

void ce_column_set_format(column *target, const char *format) {
    target->type = TYPE_REFUSED;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *known = formats[i].format;
        if (strchr(known, ':') ? starts_with(format, known) : strcmp(format, known) == 0) {
            target->type = formats[i].type;
            target->width = formats[i].width;
            target->scale = formats[i].scale;
            target->is_untyped = strpbrk(known, "zZ") != NULL;
            return;
        }
    }
    int64_t width;
    if (starts_with(format, "d:")) {
        set_decimal(target, format);
    } else if (starts_with(format, "w:") &&
               ce_parse_integer(format + 2, strlen(format + 2), &width) && width >= 0) {
        target->type = TYPE_FIXED_TEXT;
        target->width = (size_t)width;
    }
}

static bool holds_text(catenc_text text, const char *wanted) {
    for (size_t at = 0, length = strlen(wanted); at + length <= text.length; at++)
        if (memcmp(text.data + at, wanted, length) == 0)
            return true;
    return false;
}

static catenc_text metadata_value(const char *metadata, const char *wanted) {
    uint32_t pairs = metadata ? load32(metadata) : 0;
    for (size_t at = 4; pairs > 0; pairs--) {
        catenc_text name = {metadata + at + 4, load32(metadata + at)};
        at += 4 + name.length;
        catenc_text value = {metadata + at + 4, load32(metadata + at)};
        at += 4 + value.length;
        if (text_equals(name, wanted))
            return value;
    }
    return (catenc_text){NULL, 0};
}

/* An extension type's storage looks ordinary, but means something else: a period, a UUID. */
static catenc_text extension_name(const struct ArrowSchema *schema) {
    return metadata_value(schema->metadata, "ARROW:extension:name");
}

static bool is_byte_boolean(const struct ArrowSchema *schema) {
    return text_equals(extension_name(schema), "arrow.bool8") && strcmp(schema->format, "c") == 0 &&
           !schema->dictionary;
}

/* For a column that has the type of its storage. */
static void set_extension(column *target, const struct ArrowSchema *schema) {
    const catenc_text name = extension_name(schema);
    if (!name.data)
        return;
    const catenc_text details = metadata_value(schema->metadata, "ARROW:extension:metadata");
    const bool is_wide = strcmp(schema->format, "w:16") == 0;
    const bool is_duckdbs =
        is_wide && text_equals(name, "arrow.opaque") && holds_text(details, "\"DuckDB\"");
    target->type = is_byte_boolean(schema)                             ? TYPE_UNSIGNED
                   : is_wide && text_equals(name, "arrow.uuid")        ? TYPE_UUID
                   : is_duckdbs && holds_text(details, "\"hugeint\"")  ? TYPE_DECIMAL
                   : is_duckdbs && holds_text(details, "\"uhugeint\"") ? TYPE_WIDE_UNSIGNED
                                                                       : TYPE_REFUSED;
    target->is_untyped = target->type == TYPE_UUID; /* so that it is judged by its text */
}

static const char *plain_type_name(const char *format) {
    static const char *const names[][2] = {
        {"+s", "struct"},          {"+m", "map"},      {"+u", "union"},
        {"+r", "run-end encoded"}, {"+", "list"},      {"tt", "time of day"},
        {"tD", "duration"},        {"ti", "interval"}, {WRITTEN_LISTS_FORMAT, "list"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (starts_with(format, names[i][0]))
            return names[i][1];
    return "unknown";
}

static catenc_status refuse(column *target, const struct ArrowSchema *schema, catenc_error *error) {
    catenc_text extension = extension_name(schema);
    byte_buffer name = {0};
    if (extension.data)
        ce_buffer_print(&name, "extension %s", ce_quote(extension.data, extension.length).text);
    else
        ce_buffer_print(&name, "%s (Arrow format %s)", plain_type_name(schema->format),
                        ce_quote_name(schema->format).text);
    target->type = TYPE_REFUSED;
    return ce_buffer_finish(&name, (char **)&target->type_name, error);
}

static catenc_status view_buffers(column *target, const struct ArrowArray *array, size_t skipped,
                                  catenc_error *error) {
    if (target->type == TYPE_NULL || target->rows == 0)
        return CATENC_OK;
    bool has_text = target->type == TYPE_OFFSET_TEXT || target->type == TYPE_VIEW_TEXT;
    bool may_be_empty = target->type == TYPE_FIXED_TEXT && target->width == 0;
    if (array->n_buffers < 2 + has_text || (!array->buffers[1] && !may_be_empty))
        return FAIL(error, CATENC_BAD_USAGE, "column %s lacks a buffer that its Arrow format needs",
                    ce_quote_name(target->name).text);
    target->valid = arrow_validity(array, skipped);
    target->offset = (size_t)array->offset + skipped;
    target->values = array->buffers[1] ? array->buffers[1] : "";
    if (has_text) {
        target->text = array->buffers[2] ? array->buffers[2] : "";
        target->buffers = array->buffers + 2;
    }
    return CATENC_OK;
}

static catenc_status view_array(column *target, const struct ArrowSchema *schema,
                                const struct ArrowArray *array, size_t skipped, size_t rows,
                                catenc_error *error) {
    if (!schema || !schema->format || !array || array->offset < 0 ||
        array->length < (int64_t)(skipped + rows))
        return FAIL(error, CATENC_BAD_USAGE, "column %s is not an Arrow array of %zu rows",
                    ce_quote_name(target->name).text, rows);
    target->rows = rows;
    ce_column_set_format(target, schema->format);
    set_extension(target, schema);
    if (target->type == TYPE_REFUSED)
        return refuse(target, schema, error);
    return view_buffers(target, array, skipped, error);
}

static bool is_same_array(const struct ArrowArray *one, const struct ArrowArray *other) {
    return one && other && one->length == other->length && one->offset == other->offset &&
           one->null_count == other->null_count && one->n_buffers == other->n_buffers &&
           memcmp((const void *)one->buffers, (const void *)other->buffers,
                  (size_t)one->n_buffers * sizeof(void *)) == 0;
}

/* A struct's offset and nulls apply to its children, on top of their own. */
static catenc_status view_chunk(column *target, const arrow_chunks *given, size_t index,
                                catenc_error *error) {
    const struct ArrowArray *outer = &given->arrays[index];
    if (given->child >= 0)
        target->parent_valid = arrow_validity(outer, 0);
    return view_array(target, given->schema, arrow_chunk(given, index),
                      given->child < 0 ? 0 : (size_t)outer->offset, (size_t)outer->length, error);
}

static catenc_status start_levels(column *target, const column *earlier, catenc_error *error) {
    ALLOCATE(target->levels, 1, error);
    target->levels->name = target->name;
    target->levels->start = earlier ? earlier->start + earlier->rows + 1 : 0;
    return CATENC_OK;
}

/* A boolean in a byte is an index into 256 booleans, of which only the first is false. */
static catenc_status view_truths(column *target, column *earlier, catenc_error *error) {
    static const uint64_t truths[] = {~UINT64_C(1), UINT64_MAX, UINT64_MAX, UINT64_MAX};
    target->levels = earlier;
    if (earlier)
        return CATENC_OK;
    TRY(start_levels(target, NULL, error));
    target->levels->type = TYPE_BOOLEAN;
    target->levels->rows = 8 * sizeof truths;
    target->levels->values = (const char *)truths;
    return CATENC_OK;
}

static catenc_status view_levels(column *target, const struct ArrowSchema *schema,
                                 const struct ArrowArray *levels, const column *earlier,
                                 catenc_error *error) {
    if ((target->type != TYPE_SIGNED && target->type != TYPE_UNSIGNED) ||
        schema->dictionary->dictionary)
        return refuse(target, schema, error);
    TRY(start_levels(target, earlier, error));
    TRY(view_array(target->levels, schema->dictionary, levels, 0,
                   levels ? (size_t)levels->length : 0, error));
    const bool is_read =
        target->levels->type != TYPE_REFUSED && !is_byte_boolean(schema->dictionary);
    return is_read ? CATENC_OK : refuse(target, schema->dictionary, error);
}

/* Fills in a piece for each array that has rows, and stops at a type that is refused. */
static catenc_status view_chunks(column *pieces, const char *name, const arrow_chunks *given,
                                 catenc_error *error) {
    const struct ArrowArray *last_levels = NULL;
    column *piece = pieces;
    for (size_t index = 0, start = 0; index < given->count; index++) {
        if (given->arrays[index].length == 0)
            continue;
        *piece = (column){.name = name, .start = start};
        TRY(view_chunk(piece, given, index, error));
        const struct ArrowArray *levels = arrow_chunk(given, index)->dictionary;
        column *earlier = piece > pieces ? piece[-1].levels : NULL;
        if (is_byte_boolean(given->schema))
            TRY(view_truths(piece, earlier, error));
        else if (earlier && is_same_array(levels, last_levels))
            piece->levels = earlier;
        else if (given->schema->dictionary && piece->type != TYPE_REFUSED &&
                 piece->type != TYPE_NULL)
            TRY(view_levels(piece, given->schema, levels, earlier, error));
        if (piece->type == TYPE_REFUSED)
            break;
        last_levels = levels;
        start += piece++->rows;
    }
    return CATENC_OK;
}

catenc_status ce_column_from_arrow(column *target, const arrow_chunks *given, catenc_error *error) {
    size_t filled = 0;
    for (size_t index = 0; index < given->count; index++) {
        filled += given->arrays[index].length > 0;
        target->rows += (size_t)given->arrays[index].length;
    }
    if (filled == 0) {
        TRY(view_array(target, given->schema, &(struct ArrowArray){0}, 0, 0, error));
        target->type = target->type == TYPE_REFUSED ? TYPE_REFUSED : TYPE_NULL;
        return CATENC_OK;
    }
    if (filled == 1)
        return view_chunks(target, target->name, given, error);
    ALLOCATE(target->chunks, filled, error);
    target->chunk_count = filled;
    TRY(view_chunks(target->chunks, target->name, given, error));
    const column *first = target->chunks;
    target->type = first->type;
    target->type_name = first->type_name;
    target->is_untyped = first->is_untyped;
    target->width = first->width;
    target->scale = first->scale;
    target->levels = first->levels;
    return CATENC_OK;
}

void ce_column_clear(column *target) {
    const column *pieces = column_chunks(target);
    for (size_t i = 0; i < column_chunk_count(target); i++) {
        const column *levels = pieces[i].levels;
        if (levels && (i + 1 >= target->chunk_count || pieces[i + 1].levels != levels)) {
            ce_release(levels->type_name);
            ce_release(levels);
        }
        ce_release(pieces[i].type_name);
    }
    ce_release(target->chunks);
}
