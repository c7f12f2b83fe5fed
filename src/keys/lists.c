#include "keys/lists.h"

typedef struct {
    size_t width; /* of an offset */
    bool is_view;
    int64_t fixed_size;
} list_layout;

static bool read_layout(const struct ArrowSchema *schema, list_layout *layout) {
    const char *format = schema->format;
    if (!format || format[0] != '+' || schema->n_children != 1 || !schema->children ||
        !schema->children[0])
        return false;
    *layout = (list_layout){.is_view = format[1] == 'v'};
    const char *kind = format + 1 + layout->is_view;
    layout->width = strcmp(kind, "l") == 0 ? 4 : strcmp(kind, "L") == 0 ? 8 : 0;
    return layout->width > 0 ||
           (strncmp(format, "+w:", 3) == 0 &&
            ce_parse_integer(format + 3, strlen(format + 3), &layout->fixed_size) &&
            layout->fixed_size >= 0);
}

static bool is_sound(const arrow_chunks *given, size_t index, list_layout layout) {
    const struct ArrowArray *array = arrow_chunk(given, index);
    const int64_t buffers = 1 + (layout.width > 0) + layout.is_view;
    bool sound = array->n_buffers >= buffers && array->n_children == 1 && array->children &&
                 array->children[0] && array->children[0]->length >= 0;
    for (int64_t i = 1; sound && i < buffers; i++)
        sound = array->buffers[i] != NULL;
    const struct ArrowArray *outer = &given->arrays[index];
    return sound && array->offset >= 0 &&
           (given->child < 0 || array->length >= outer->offset + outer->length);
}

/* A struct's offset and nulls apply to its children, on top of their own. */
static catenc_status view_chunk(const char *name, const arrow_chunks *given, size_t index,
                                list_layout layout, list_chunk *chunk, catenc_error *error) {
    const struct ArrowArray *outer = &given->arrays[index];
    const struct ArrowArray *array = arrow_chunk(given, index);
    const size_t skipped = given->child < 0 ? 0 : (size_t)outer->offset;
    chunk->offsets = (column){.type = TYPE_SIGNED,
                              .width = layout.width,
                              .rows = (size_t)outer->length,
                              .offset = (size_t)array->offset + skipped,
                              .values = layout.width > 0 ? array->buffers[1] : NULL,
                              .valid = arrow_validity(array, skipped)};
    if (given->child >= 0)
        chunk->offsets.parent_valid = arrow_validity(outer, 0);
    chunk->sizes = layout.is_view ? array->buffers[2] : NULL;
    chunk->fixed_size = (size_t)layout.fixed_size;
    chunk->items.name = name;
    const arrow_chunks items = {given->schema->children[0], array->children[0], 1, -1};
    return ce_column_from_arrow(&chunk->items, &items, error);
}

static catenc_status view_written(const char *name, arrow_chunks given, list_column **lists,
                                  catenc_error *error) {
    struct ArrowSchema schema = *given.schema;
    struct ArrowSchema levels;
    if (schema.dictionary) {
        levels = *schema.dictionary;
        schema.dictionary = &levels;
    }
    (schema.dictionary ? &levels : &schema)->format = "U";
    given.schema = &schema;
    ALLOCATE(*lists, 1, error);
    (*lists)->is_written = true;
    (*lists)->written.name = name;
    return ce_column_from_arrow(&(*lists)->written, &given, error);
}

catenc_status ce_lists_from_arrow(const char *name, const arrow_chunks *given, list_column **lists,
                                  catenc_error *error) {
    const struct ArrowSchema *values =
        given->schema->dictionary ? given->schema->dictionary : given->schema;
    if (values->format && strcmp(values->format, WRITTEN_LISTS_FORMAT) == 0)
        return view_written(name, *given, lists, error);
    list_layout layout;
    bool is_read = read_layout(given->schema, &layout);
    for (size_t index = 0; is_read && index < given->count; index++)
        is_read = given->arrays[index].length == 0 ||
                  (arrow_chunk(given, index) && is_sound(given, index, layout));
    if (!is_read)
        return CATENC_OK;
    ALLOCATE(*lists, 1, error);
    ALLOCATE((*lists)->chunks, given->count, error);
    for (size_t index = 0, start = 0; index < given->count; index++) {
        if (given->arrays[index].length == 0)
            continue;
        list_chunk *chunk = &(*lists)->chunks[(*lists)->chunk_count++];
        TRY(view_chunk(name, given, index, layout, chunk, error));
        chunk->offsets.start = start;
        start += chunk->offsets.rows;
    }
    return CATENC_OK;
}

int64_t ce_first_list_row(const list_column *lists, int64_t first_row) {
    for (size_t row = 0; row < lists->written.rows; row++) {
        size_t own = row;
        const column *holder = column_resolve(&lists->written, &own);
        if (holder && ce_list_text_open(ce_column_text(holder, own), false, &(list_text){0}))
            return first_row + (int64_t)row;
    }
    return -1;
}

void ce_lists_free(list_column *lists) {
    if (!lists)
        return;
    for (size_t i = 0; i < lists->chunk_count; i++)
        ce_column_clear(&lists->chunks[i].items);
    ce_column_clear(&lists->written);
    ce_release(lists->chunks);
    ce_release(lists);
}
