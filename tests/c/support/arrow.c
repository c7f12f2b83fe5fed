#include "support/arrow.h"

enum { MOST_BUFFERS = 5, VIEW_SIZE = 16, INLINE_LENGTH = 12 };

static void *blocks[4096];
static size_t block_count;

static void *keep(size_t count, size_t size) {
    assert_true(block_count < COUNT(blocks));
    return blocks[block_count++] = allocate(count, size);
}

int release_arrays(void **state) {
    (void)state;
    while (block_count > 0)
        free(blocks[--block_count]);
    return 0;
}

static char *unaligned(size_t size) {
    return (char *)keep(size + 1, 1) + 1;
}

static void release_schema(struct ArrowSchema *schema) {
    fail_msg("the library released a borrowed schema, %s", schema->format);
}

static void release_array(struct ArrowArray *array) {
    fail_msg("the library released a borrowed array of %d rows", (int)array->length);
}

static arrow_column *create(const char *format, size_t rows, int64_t buffers) {
    arrow_column *column = keep(1, sizeof *column);
    column->schema = (struct ArrowSchema){
        .format = format, .name = "", .flags = ARROW_FLAG_NULLABLE, .release = release_schema};
    column->array = (struct ArrowArray){.length = (int64_t)rows,
                                        .null_count = -1,
                                        .n_buffers = buffers,
                                        .buffers = keep(MOST_BUFFERS, sizeof(void *)),
                                        .release = release_array};
    return column;
}

arrow_column *arrow_fixed(const char *format, const void *data, size_t size, size_t rows) {
    arrow_column *column = create(format, rows, 2);
    column->array.buffers[1] = memcpy(unaligned(size), data, size);
    return column;
}

static size_t length_of(const char *text) {
    return text ? strlen(text) : 0;
}

static arrow_column *offset_texts(const char *format, const char *const *texts, size_t rows) {
    size_t width = *format == 'U' || *format == 'Z' ? 8 : 4;
    uint64_t size = 0, end = 0;
    for (size_t row = 0; row < rows; row++)
        size += length_of(texts[row]);
    char *offsets = unaligned((rows + 1) * width), *data = unaligned(size);
    for (size_t row = 0; row < rows; row++) {
        if (texts[row])
            memcpy(data + end, texts[row], length_of(texts[row]));
        end += length_of(texts[row]);
        memcpy(offsets + (row + 1) * width, &end, width);
    }
    arrow_column *column = create(format, rows, 3);
    column->array.buffers[1] = offsets;
    column->array.buffers[2] = data;
    return column;
}

/* Long texts alternate between two data buffers. A null row's view points nowhere. */
static arrow_column *view_texts(const char *format, const char *const *texts, size_t rows) {
    int64_t sizes[2] = {0, 0};
    for (size_t row = 0; row < rows; row++)
        if (length_of(texts[row]) > INLINE_LENGTH)
            sizes[row % 2] += (int64_t)length_of(texts[row]);
    char *views = unaligned(rows * VIEW_SIZE);
    char *data[2] = {unaligned((size_t)sizes[0]), unaligned((size_t)sizes[1])};
    int32_t ends[2] = {0, 0};
    for (size_t row = 0; row < rows; row++) {
        size_t length = length_of(texts[row]);
        int32_t view[4] = {(int32_t)length};
        if (!texts[row]) {
            memset(view, 0x7f, sizeof view);
        } else if (length <= INLINE_LENGTH) {
            memcpy(view + 1, texts[row], length);
        } else {
            memcpy(view + 1, texts[row], 4);
            view[2] = (int32_t)(row % 2);
            view[3] = ends[row % 2];
            memcpy(data[row % 2] + view[3], texts[row], length);
            ends[row % 2] += (int32_t)length;
        }
        memcpy(views + row * VIEW_SIZE, view, VIEW_SIZE);
    }
    arrow_column *column = create(format, rows, MOST_BUFFERS);
    column->array.buffers[1] = views;
    column->array.buffers[2] = data[0];
    column->array.buffers[3] = data[1];
    column->array.buffers[4] = memcpy(unaligned(sizeof sizes), sizes, sizeof sizes);
    return column;
}

arrow_column *arrow_texts(const char *format, const char *const *texts, size_t rows) {
    char *pattern = keep(rows + 1, 1);
    for (size_t row = 0; row < rows; row++)
        pattern[row] = texts[row] ? 'x' : '_';
    arrow_column *column = (*format == 'v' ? view_texts : offset_texts)(format, texts, rows);
    return strchr(pattern, '_') ? with_nulls(column, pattern) : column;
}

arrow_column *arrow_decimals(const char *format, size_t width, const int64_t *values, size_t rows) {
    char *data = keep(rows, width);
    for (size_t row = 0; row < rows; row++) {
        memset(data + row * width, values[row] < 0 ? 0xff : 0, width);
        memcpy(data + row * width, &values[row], width < 8 ? width : 8);
    }
    return arrow_fixed(format, data, rows * width, rows);
}

arrow_column *arrow_struct(arrow_column *x, arrow_column *other) {
    arrow_column *parent = create("+s", (size_t)x->array.length, 1);
    x->schema.name = "x";
    other->schema.name = "other";
    parent->schema.n_children = parent->array.n_children = 2;
    parent->schema.children = keep(2, sizeof(void *));
    parent->array.children = keep(2, sizeof(void *));
    parent->schema.children[0] = &other->schema;
    parent->array.children[0] = &other->array;
    parent->schema.children[1] = &x->schema;
    parent->array.children[1] = &x->array;
    return parent;
}

arrow_column *with_nulls(arrow_column *column, const char *pattern) {
    size_t rows = strlen(pattern);
    assert_int_equal(rows, column->array.length);
    char *validity = unaligned((rows + 7) / 8);
    for (size_t row = 0; row < rows; row++)
        validity[row / 8] |= (char)((pattern[row] != '_') << row % 8);
    column->array.buffers[0] = validity;
    return column;
}

arrow_column *with_dictionary(arrow_column *indices, arrow_column *values) {
    indices->schema.dictionary = &values->schema;
    indices->array.dictionary = &values->array;
    return indices;
}

static char *put_text(char *out, const char *text) {
    int32_t length = (int32_t)strlen(text);
    return mempcpy(mempcpy(out, &length, sizeof length), text, (size_t)length);
}

arrow_column *with_extension(arrow_column *column, const char *name) {
    static const char key[] = "ARROW:extension:name";
    int32_t pairs = 1;
    char *metadata = unaligned(3 * sizeof pairs + strlen(key) + strlen(name));
    put_text(put_text(mempcpy(metadata, &pairs, sizeof pairs), key), name);
    column->schema.metadata = metadata;
    return column;
}

arrow_column *sliced(arrow_column *column, int64_t offset, int64_t length) {
    column->array.offset = offset;
    column->array.length = length;
    return column;
}
