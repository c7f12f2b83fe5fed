/* Objects as text: a key for each row or, where objects recur, for each object. */
#include "objects.h"

#include "keys/list_text.h"

enum {
    SAMPLED_ROWS = 64,
    FEWEST_SAMPLED_ROWS = 1024,
    USUAL_BYTES = 32,
    FIRST_SLOT_BITS = 12,
};

/* ---- Unusual values ---- */

/* Dates with no zone are equal only if their keys are. With one, an hour that the clocks repeat
 * equals itself. */
static bool is_naive_date(const reader *self, PyObject *value) {
    PyTypeObject *date = (PyTypeObject *)self->column->date_type;
    if (Py_IS_TYPE(value, date))
        return true;
    PyObject *zone =
        PyObject_TypeCheck(value, date) ? PyObject_GetAttrString(value, "tzinfo") : NULL;
    const bool is_naive = zone == Py_None;
    Py_XDECREF(zone);
    PyErr_Clear();
    return is_naive;
}

/* What Python code makes of the value, borrowed until the next call; or NULL. */
static PyObject *converted(reader *self, PyObject *value) {
    if (value == self->last_given)
        return self->last_converted;
    PyObject *given = self->last_given, *earlier = self->last_converted;
    self->last_given = Py_NewRef(value);
    Py_XDECREF(given);
    Py_XDECREF(earlier);
    const bool is_kept = is_naive_date(self, value);
    if (is_kept && !self->dates)
        self->dates = PyDict_New();
    PyObject *result =
        is_kept && self->dates ? Py_XNewRef(PyDict_GetItemWithError(self->dates, value)) : NULL;
    if (!result && !PyErr_Occurred()) {
        result = PyObject_CallFunctionObjArgs(self->column->convert, value, NULL);
        if (result && is_kept && PyDict_SetItem(self->dates, value, result) < 0)
            Py_CLEAR(result);
    }
    self->last_converted = result;
    return result;
}

/* ---- A growing array of texts ---- */

typedef struct {
    chunked_array *array;
    int64_t *offsets;
    char *bytes;
    size_t used, room; /* and USUAL_BYTES more are allocated */
    Py_ssize_t count;
    bool has_text; /* without any, a survey is to judge the column by its values */
} texts;

static PyObject *start_texts(texts *self, Py_ssize_t most, size_t room) {
    PyObject *result = start_array("Z", most, 3, ((size_t)most + 1) * sizeof(int64_t));
    if (!result)
        return NULL;
    chunked_array *array = array_in(result);
    *self = (texts){array, array->allocated[1], allocate_buffer(array, 2, room + USUAL_BYTES),
                    .room = room};
    self->offsets[0] = 0;
    if (!self->bytes)
        Py_CLEAR(result);
    return result;
}

static void finish_texts(const texts *self, const reader *source) {
    self->array->rows = self->array->only.length = self->count;
    self->array->format[0] = self->has_text ? 'U' : 'Z';
    if (source->lists.bytes)
        memcpy(self->array->format, WRITTEN_LISTS_FORMAT, sizeof WRITTEN_LISTS_FORMAT);
}

/* Lengths vary from row to row and so cannot be predicted. A short text is therefore moved as
 * USUAL_BYTES, for which `to` has spare room. What follows it is read but never used, and only
 * within the text's own page, which is mapped. */
__attribute__((no_sanitize("address", "thread"))) static inline void
copy_text(char *to, const char *from, size_t length) {
    enum { SMALLEST_PAGE = 4096 };
    typedef struct {
        char bytes[USUAL_BYTES];
    } __attribute__((may_alias)) usual_text;
    if (length - 1 < USUAL_BYTES && (uintptr_t)from % SMALLEST_PAGE <= SMALLEST_PAGE - USUAL_BYTES)
        *(usual_text *)to = *(const usual_text *)from;
    else
        memcpy(to, from, length);
}

static bool grow(texts *self, size_t length) {
    const size_t room = 2 * (self->room + length);
    char *grown = allocate_buffer(self->array, 2, room + USUAL_BYTES);
    if (!grown)
        return false;
    memcpy(grown, self->bytes, self->used);
    catenc_bytes_free(self->bytes);
    self->bytes = grown;
    self->room = room;
    return true;
}

static inline bool append_bytes(texts *self, const char *data, size_t length) {
    if (length > self->room - self->used && !grow(self, length))
        return false;
    copy_text(self->bytes + self->used, data, length);
    self->used += length;
    self->offsets[++self->count] = (int64_t)self->used;
    return true;
}

static bool append_other(texts *self, reader *source, PyObject *value) {
    char buffer[CATENC_KEY_BUFFER];
    catenc_text text = {NULL, 0};
    if (PyUnicode_CheckExact(value))
        PyErr_Clear(); /* it is not UTF-8, and is converted instead */
    int outcome = read_plain_value(value, buffer, &text);
    if (outcome == 0)
        outcome = write_list(&source->lists, value, &text);
    self->has_text |= outcome == 0 && PyUnicode_Check(value);
    if (outcome < 0 ||
        (outcome == 0 &&
         !read_converted_list_or_value(&source->lists, converted(source, value), buffer, &text)))
        return false;
    if (!text.data)
        set_missing(self->array, self->count);
    return append_bytes(self, text.data ? text.data : "", text.length);
}

static inline bool append_key(texts *self, reader *source, PyObject *value) {
    Py_ssize_t length;
    const char *data = PyUnicode_CheckExact(value) ? PyUnicode_AsUTF8AndSize(value, &length) : NULL;
    if (data) {
        self->has_text = true;
        return append_bytes(self, data, (size_t)length);
    }
    if (!is_gap(value))
        return append_other(self, source, value);
    set_missing(self->array, self->count);
    self->offsets[++self->count] = (int64_t)self->used;
    return true;
}

/* ---- A key for each row ---- */

static PyObject *read_plain(reader *source, size_t room) {
    texts keys;
    PyObject *result = start_texts(&keys, source->rows, room);
    if (!result)
        return NULL;
    const reader rows = *source; /* a copy, which stores of text cannot alias */
    for (Py_ssize_t row = 0; row < rows.rows; row++) {
        PyObject *value = next_object(&rows, row);
        if (!value || !append_key(&keys, source, value)) {
            source->failed_row = row;
            Py_DECREF(result);
            return NULL;
        }
    }
    finish_texts(&keys, source);
    return result;
}

/* ---- A key for each object ---- */

/* Codes by address, so that a row's object is not even visited. The table owns a reference to each
 * object, whose address therefore cannot pass to another. */
typedef struct {
    PyObject *object;
    int32_t code;
} slot;

typedef struct {
    slot *slots;
    int bits;
} coder;

/* Addresses differ only in their middle bits, so SplitMix64's factors carry those to the top. */
static inline slot *home_of(coder table, const PyObject *value) {
    uint64_t mixed = (uintptr_t)value * UINT64_C(0x9E3779B97F4A7C15);
    return table.slots +
           ((mixed ^ mixed >> 29) * UINT64_C(0xBF58476D1CE4E5B9) >> (64 - table.bits));
}

static inline slot *slot_of(coder table, const PyObject *value) {
    slot *found = home_of(table, value);
    while (found->object != value && found->object)
        found = table.slots + ((size_t)(found - table.slots + 1) & (((size_t)1 << table.bits) - 1));
    return found;
}

/* Fails without a change. */
static bool resize(coder *table, int bits) {
    const coder grown = {catenc_bytes_create(sizeof(slot) << bits), bits};
    if (!grown.slots)
        return PyErr_NoMemory();
    memset(grown.slots, 0, sizeof(slot) << bits);
    for (size_t i = 0; table->slots && i < (size_t)1 << table->bits; i++)
        if (table->slots[i].object)
            *slot_of(grown, table->slots[i].object) = table->slots[i];
    catenc_bytes_free(table->slots);
    *table = grown;
    return true;
}

static bool code_rows(reader *source, coder *table, texts *levels, int32_t *codes) {
    const reader rows = *source;
    for (Py_ssize_t row = 0; row < rows.rows; row++) {
        PyObject *value = object_at(&rows, row);
        if (!value)
            return false;
        slot *found = slot_of(*table, value);
        if (found->object) {
            codes[row] = found->code;
            continue;
        }
        codes[row] = (int32_t)levels->count;
        *found = (slot){Py_NewRef(value), codes[row]};
        source->failed_row = row;
        /* At a quarter full, few searches take a second step, which the processor cannot foresee.
         */
        if (!append_key(levels, source, value) ||
            ((4 * (size_t)levels->count) >> table->bits && !resize(table, table->bits + 2)))
            return false;
    }
    return true;
}

static PyObject *read_coded(reader *source) {
    texts keys;
    coder table = {0};
    PyObject *levels = start_texts(&keys, source->rows, (size_t)USUAL_BYTES << FIRST_SLOT_BITS);
    PyObject *result =
        levels ? start_array("i", source->rows, 2, (size_t)source->rows * sizeof(int32_t)) : NULL;
    if (result && resize(&table, FIRST_SLOT_BITS) &&
        code_rows(source, &table, &keys, array_in(result)->allocated[1])) {
        finish_texts(&keys, source);
        array_in(result)->levels = Py_NewRef(levels);
    } else {
        Py_CLEAR(result);
    }
    for (size_t i = 0; table.slots && i < (size_t)1 << table.bits; i++)
        Py_XDECREF(table.slots[i].object);
    catenc_bytes_free(table.slots);
    Py_XDECREF(levels);
    return result;
}

/* A sample says how much room the text needs and whether objects recur, as those of read_csv do:
 * each row holds a reference to its own. A wrong guess costs only time. */
PyObject *read_texts(reader *self, bool may_code) {
    if (self->rows < FEWEST_SAMPLED_ROWS)
        return read_plain(self, (size_t)self->rows * USUAL_BYTES);
    size_t recurring = 0, length = 0;
    for (Py_ssize_t i = 0; i < SAMPLED_ROWS; i++) {
        PyObject *value = object_at(self, i * (self->rows / SAMPLED_ROWS));
        if (!value)
            return NULL;
        recurring += Py_REFCNT(value) >= RECURRING_REFERENCES;
        length += PyUnicode_Check(value) ? (size_t)Py_MIN(PyUnicode_GetLength(value), 256) : 12;
    }
    if (may_code && recurring >= SAMPLED_ROWS * 7 / 8 && self->rows <= INT32_MAX)
        return read_coded(self);
    return read_plain(self, (length * 5 / 4 / SAMPLED_ROWS + 1) * (size_t)self->rows);
}
