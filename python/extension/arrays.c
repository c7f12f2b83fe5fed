/* Arrow arrays: taken from a producer, or laid over a buffer. */
#include <errno.h>
#include <stdlib.h>

#include "extension.h"

static void free_array(void *pointer) {
    chunked_array *self = pointer;
    for (size_t i = 0; i < self->count; i++)
        if (self->chunks[i].release)
            self->chunks[i].release(&self->chunks[i]);
    if (self->chunks != &self->only)
        free(self->chunks);
    if (self->schema.release)
        self->schema.release(&self->schema);
    for (size_t i = 0; i < 2; i++)
        if (self->views[i].obj)
            PyBuffer_Release(&self->views[i]);
    for (size_t i = 0; i < 3; i++)
        catenc_bytes_free(self->allocated[i]);
    Py_XDECREF(self->levels);
    PyMem_Free(self);
}

const handle_tag array_tag = {"array", free_array};

static PyObject *new_array(PyObject *borrowed) {
    chunked_array *self = PyMem_Calloc(1, sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    self->chunks = &self->only;
    return wrap(&array_tag, self, borrowed);
}

/* ---- From a producer ---- */

typedef struct {
    struct ArrowArrayStream arrow;
    bool has_ended;
} stream;

static void free_stream(void *pointer) {
    stream *self = pointer;
    self->arrow.release(&self->arrow);
    PyMem_Free(self);
}

const handle_tag stream_tag = {"stream", free_stream};

bool has_ended(const handle *source) {
    return ((const stream *)source->pointer)->has_ended;
}

static PyObject *fail_used(void) {
    PyErr_SetString(PyExc_ValueError, "this Arrow data has been read already; make it again");
    return NULL;
}

static PyObject *stream_open(PyObject *Py_UNUSED(module), PyObject *capsule) {
    struct ArrowArrayStream *given = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    if (!given)
        return NULL;
    if (!given->release)
        return fail_used();
    stream *self = PyMem_Malloc(sizeof *self);
    if (!self)
        return PyErr_NoMemory();
    *self = (stream){.arrow = *given};
    given->release = NULL;
    return wrap(&stream_tag, self, NULL);
}

/* Takes the chunk over, even on failure. The room doubles whenever the count is a power of two;
 * Arrow lets its structs be moved. */
static bool append_chunk(chunked_array *self, struct ArrowArray *chunk) {
    if (self->count > 0 && (self->count & (self->count - 1)) == 0) {
        struct ArrowArray *grown =
            realloc(self->count > 1 ? self->chunks : NULL, 2 * self->count * sizeof *grown);
        if (!grown) {
            chunk->release(chunk);
            return false;
        }
        if (self->count == 1)
            grown[0] = self->only;
        self->chunks = grown;
    }
    self->chunks[self->count++] = *chunk;
    self->rows += chunk->length;
    return true;
}

enum { NO_ROOM = -1 };

/* Runs without the GIL. Returns 0, NO_ROOM or the producer's errno. */
static int read_chunks(stream *source, int64_t rows, size_t chunks, chunked_array *self) {
    int code = source->arrow.get_schema(&source->arrow, &self->schema);
    while (code == 0 && !source->has_ended && self->rows < rows && self->count < chunks) {
        struct ArrowArray chunk = {0};
        code = source->arrow.get_next(&source->arrow, &chunk);
        if (code != 0)
            break;
        if (!chunk.release)
            source->has_ended = true;
        else if (chunk.length <= 0)
            chunk.release(&chunk);
        else if (!append_chunk(self, &chunk))
            code = NO_ROOM;
    }
    return code;
}

/* A producer may compute for a long time, and on threads that need the GIL. */
PyObject *gather_chunks(handle *source, int64_t rows, size_t chunks) {
    PyObject *result = new_array((PyObject *)source);
    if (!result || !claim(source)) {
        Py_XDECREF(result);
        return NULL;
    }
    stream *self = source->pointer;
    PyThreadState *thread = PyEval_SaveThread();
    int code = read_chunks(self, rows, chunks, array_in(result));
    PyEval_RestoreThread(thread);
    source->is_busy = false;
    if (code == 0)
        return result;
    if (code == NO_ROOM) {
        PyErr_NoMemory();
    } else {
        const char *message = self->arrow.get_last_error(&self->arrow);
        message = message ? message : strerror(code);
        PyErr_Format(strstr(message, "KeyboardInterrupt") ? PyExc_KeyboardInterrupt
                     : code == ENOMEM                     ? PyExc_MemoryError
                     : code == EIO                        ? PyExc_OSError
                                                          : PyExc_ValueError,
                     "the Arrow stream failed: %s", message);
    }
    Py_DECREF(result);
    return NULL;
}

/* The names of the columns in a stream or an array, or None if it is one column. */
static PyObject *column_names(PyObject *Py_UNUSED(module), PyObject *object) {
    PyObject *array = is_handle(object, &stream_tag) ? gather_chunks((handle *)object, 0, 0)
                      : unwrap(object, &array_tag)   ? Py_NewRef(object)
                                                     : NULL;
    if (!array)
        return NULL;
    const struct ArrowSchema *schema = &array_in(array)->schema;
    PyObject *names = strcmp(schema->format, "+s") == 0 ? PyList_New(0) : Py_NewRef(Py_None);
    for (int64_t i = 0; names && names != Py_None && i < schema->n_children; i++)
        if (!append_name(names, schema->children[i]->name ? schema->children[i]->name : ""))
            Py_CLEAR(names);
    Py_DECREF(array);
    return names;
}

static PyObject *array_import(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *capsules[2];
    if (!PyArg_ParseTuple(arguments, "OO", &capsules[0], &capsules[1]))
        return NULL;
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsules[0], "arrow_schema");
    struct ArrowArray *array = schema ? PyCapsule_GetPointer(capsules[1], "arrow_array") : NULL;
    if (!array)
        return NULL;
    if (!schema->release || !array->release)
        return fail_used();
    PyObject *result = new_array(NULL);
    if (result) {
        array_in(result)->schema = *schema;
        append_chunk(array_in(result), array); /* the first needs no room */
        schema->release = NULL;
        array->release = NULL;
    }
    return result;
}

/* (stream, objects or array; the row that errors count from, or -1) -> (array, rows, chunks) */
static PyObject *array_whole(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *given;
    long long first_row;
    if (!PyArg_ParseTuple(arguments, "OL", &given, &first_row))
        return NULL;
    handle *source = (handle *)given;
    PyObject *whole = NULL;
    if (is_handle(given, &stream_tag))
        whole = gather_chunks(source, INT64_MAX, SIZE_MAX);
    else if (is_handle(given, &objects_tag))
        whole = read_objects(source, 0, object_count(source), first_row, true);
    else if (unwrap(given, &array_tag))
        whole = Py_NewRef(given);
    return whole ? Py_BuildValue("NLn", whole, (long long)array_in(whole)->rows,
                                 (Py_ssize_t)array_in(whole)->count)
                 : NULL;
}

/* ---- Made here ---- */

PyObject *make_array(const char *format, Py_ssize_t rows, int buffer_count) {
    PyObject *result = new_array(NULL);
    if (!result)
        return NULL;
    chunked_array *self = array_in(result);
    memcpy(self->format, format, strnlen(format, sizeof self->format - 1));
    self->schema.format = self->format;
    self->only = (struct ArrowArray){
        .length = rows, .null_count = -1, .n_buffers = buffer_count, .buffers = self->buffers};
    self->count = 1;
    self->rows = rows;
    return result;
}

static bool view_buffer(chunked_array *self, size_t place, PyObject *source, Py_ssize_t bits) {
    if (source == Py_None)
        return true;
    if (PyObject_GetBuffer(source, &self->views[place], PyBUF_SIMPLE) < 0)
        return false;
    self->buffers[place] = self->views[place].buf;
    if (bits > 0 && self->rows >= 0 && self->rows <= self->views[place].len * 8 / bits)
        return true;
    PyErr_SetString(PyExc_ValueError, "a buffer is shorter than its column");
    return false;
}

/* (format, bits a value, length, values, validity bits or None) */
static PyObject *array_of_buffer(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *format;
    Py_ssize_t bits, length;
    PyObject *values, *validity;
    if (!PyArg_ParseTuple(arguments, "snnOO", &format, &bits, &length, &values, &validity))
        return NULL;
    PyObject *result = make_array(format, length, 2);
    if (result && (!view_buffer(array_in(result), 0, validity, 1) ||
                   !view_buffer(array_in(result), 1, values, bits)))
        Py_CLEAR(result);
    return result;
}

/* ---- Codes ---- */

/* (codes, levels) -> codes, which must not have been read yet */
static PyObject *array_set_levels(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument codes = {&array_tag, NULL}, levels = {&array_tag, NULL};
    if (!PyArg_ParseTuple(arguments, "O&O&", HANDLE(codes), HANDLE(levels)))
        return NULL;
    chunked_array *self = POINTER(codes);
    if (self->levels || ((chunked_array *)POINTER(levels))->count != 1) {
        PyErr_SetString(PyExc_ValueError, "codes take their levels once, and in one chunk");
        return NULL;
    }
    self->levels = Py_NewRef((PyObject *)levels.found);
    return Py_NewRef((PyObject *)codes.found);
}

/* Every row is stored, since whether its code is new cannot be predicted. A null, under which the
 * value is anything at all, goes to the spare element. */
static inline void note_rows(const struct ArrowArray *chunk, size_t width, int64_t from, int64_t to,
                             int64_t first_row, int64_t *rows, size_t spare) {
    const uint8_t *valid = chunk->null_count != 0 ? chunk->buffers[0] : NULL;
    const char *codes = chunk->buffers[1];
    const size_t offset = (size_t)chunk->offset;
    for (int64_t row = from; row < to; row++) {
        const size_t at = offset + (size_t)row;
        uint32_t code = 0;
        memcpy(&code, codes + at * width, width);
        const size_t is_valid = valid ? valid[at / 8] >> at % 8 & 1 : 1;
        rows[Py_MIN(code | (is_valid - 1), spare)] = first_row + row;
    }
}

/* Stops once every code has a row, which for few codes is soon. */
static void find_codes(const chunked_array *self, char format, int64_t *rows, size_t spare) {
    enum { STEP = 8192 };
    size_t found = 0;
    int64_t done = 0;
    for (const struct ArrowArray *chunk = self->chunks; chunk < self->chunks + self->count;
         chunk++) {
        for (int64_t from = 0; from < chunk->length && found < spare; from += STEP) {
            const int64_t to = Py_MIN(from + STEP, chunk->length);
            if (format == 'I')
                note_rows(chunk, 4, from, to, done, rows, spare);
            else if (format == 'S')
                note_rows(chunk, 2, from, to, done, rows, spare);
            else
                note_rows(chunk, 1, from, to, done, rows, spare);
            while (found < spare && rows[found] >= 0)
                found++;
        }
        done += chunk->length;
    }
}

/* (unsigned codes, an int64 array of -1s): sets each code's element to a row that has it. The last
 * element is spare. */
static PyObject *array_find_codes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument codes = {&array_tag, NULL};
    Py_buffer rows;
    if (!PyArg_ParseTuple(arguments, "O&w*", HANDLE(codes), &rows))
        return NULL;
    const chunked_array *self = POINTER(codes);
    const char format = self->schema.format[0];
    const size_t count = (size_t)rows.len / sizeof(int64_t);
    const bool is_code = format && strchr("CSI", format);
    if (is_code && count > 0)
        find_codes(self, format, rows.buf, count - 1);
    PyBuffer_Release(&rows);
    return is_code ? Py_NewRef(Py_None)
                   : PyErr_Format(PyExc_TypeError, "codes must be unsigned, and of up to 32 bits");
}

PyMethodDef array_functions[] = {
    {"stream_open", stream_open, METH_O, NULL},
    {"column_names", column_names, METH_O, NULL},
    {"array_import", array_import, METH_VARARGS, NULL},
    {"array_whole", array_whole, METH_VARARGS, NULL},
    {"array_of_buffer", array_of_buffer, METH_VARARGS, NULL},
    {"array_set_levels", array_set_levels, METH_VARARGS, NULL},
    {"array_find_codes", array_find_codes, METH_VARARGS, NULL},
    {0},
};
