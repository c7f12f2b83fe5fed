/* catenc._core: the C API, a function at a time. It carries data and decides nothing.
 *
 * - A function that returns NULL, false or -1 has set an exception, unless it says otherwise.
 * - Every C object is owned by a handle, which keeps alive whatever the object borrows from.
 * - No Python object is touched inside RUN, since the GIL is released there.
 * - Only the limited API is used, so one wheel serves Python 3.11 and later. */
#ifndef CATENC_PYTHON_EXTENSION_H
#define CATENC_PYTHON_EXTENSION_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "catenc/catenc.h"

/* ---- handles.c ---- */

typedef struct {
    const char *name;
    void (*free)(void *pointer);
} handle_tag;

extern const handle_tag tally_tag, model_tag, training_tag, encoder_tag, batch_tag, array_tag,
    stream_tag, objects_tag;

/* Owns a C object, and keeps alive whatever that borrows from. */
typedef struct {
    PyObject base;
    const handle_tag *tag;
    void *pointer;
    PyObject *borrowed;
    bool is_busy;
} handle;

int add_handle_type(PyObject *module);

/* Takes `pointer` over, even on failure. `borrowed` may be NULL. */
PyObject *wrap(const handle_tag *tag, void *pointer, PyObject *borrowed);
bool is_handle(PyObject *object, const handle_tag *tag);
/* NULL, with an exception, unless the object is a handle of that tag. */
handle *unwrap(PyObject *object, const handle_tag *tag);

/* For the "O&" format: set `tag` first, and read `found` after. */
typedef struct {
    const handle_tag *tag;
    handle *found;
} handle_argument;

int parse_handle(PyObject *object, void *argument);
/* The same, but None leaves `found` NULL. */
int parse_handle_or_none(PyObject *object, void *argument);
/* For the "O&" format: bytes with no zero in them, or None, as a string. */
int parse_path(PyObject *object, void *path);
#define HANDLE(argument) parse_handle, &(argument)
#define POINTER(argument) ((argument).found->pointer)

/* All that an encoder's handle borrows is its model's handle. */
static inline const catenc_model *model_of(const handle *encoder) {
    return ((const handle *)encoder->borrowed)->pointer;
}

/* An object that is not safe to share is claimed while the GIL is released. */
bool claim(handle *claimed);
/* The calls that are changing such objects. A fork waits for them, so that none is torn. */
extern atomic_int changing_calls;

/* Runs a C call without the GIL, as the only user of `claimed`, which may be NULL. Sets `ok`, or an
 * exception. The call writes to a variable named `error`. */
#define RUN(ok, claimed, call)                                                                     \
    do {                                                                                           \
        handle *held = (claimed);                                                                  \
        catenc_error error;                                                                        \
        (ok) = !held || claim(held);                                                               \
        if (!(ok))                                                                                 \
            break;                                                                                 \
        changing_calls += held != NULL;                                                            \
        PyThreadState *thread = PyEval_SaveThread();                                               \
        catenc_status status = (call);                                                             \
        changing_calls -= held != NULL;                                                            \
        PyEval_RestoreThread(thread);                                                              \
        if (held)                                                                                  \
            held->is_busy = false;                                                                 \
        (ok) = succeeded(status, &error);                                                          \
    } while (0)

/* ---- results.c ---- */

int add_error_types(PyObject *module);
/* Raises the exception for a status other than CATENC_OK. */
bool succeeded(catenc_status status, const catenc_error *error);
PyObject *text_object(catenc_text text);
bool append_name(PyObject *list, const char *name);
/* Each frees what it is given. A table becomes a list of (name, cells). */
PyObject *table_object(catenc_table *table);
PyObject *bytes_object(void *bytes, size_t size);

/* ---- value_keys.c ---- */

/* Reads None, a str, bytes, a bool, an int or a float as the text of a key. Returns 1, or 0 for a
 * value that Python code must first convert to one of those, or -1 on an exception. */
int read_plain_value(PyObject *value, char buffer[CATENC_KEY_BUFFER], catenc_text *text);
/* Reads the result of that conversion, which is NULL if it raised. */
bool read_converted_value(PyObject *value, char buffer[CATENC_KEY_BUFFER], catenc_text *text);

/* ---- list_writer.c ---- */

/* Starts as {0}. Free `bytes` with PyMem_Free. */
typedef struct {
    char *bytes; /* NULL until a list is met */
    size_t length, room;
} list_writer;

/* As read_plain_value, for a list or tuple of its values. The text lasts until the next call. */
int write_list(list_writer *self, PyObject *list, catenc_text *text);
/* As read_converted_value, where the result may also be such a list. */
bool read_converted_list_or_value(list_writer *lists, PyObject *value,
                                  char buffer[CATENC_KEY_BUFFER], catenc_text *text);

/* ---- arrays.c ---- */

/* A column, or a struct of columns, in chunks of one schema. It never changes once it is read. */
typedef struct chunked_array {
    struct ArrowSchema schema;
    struct ArrowArray *chunks; /* `only`, until there is a second */
    size_t count;
    int64_t rows;
    PyObject *levels; /* NULL, or an array of one chunk that these values index */
    struct ArrowArray only;
    /* For an array made here, which has no release callbacks: */
    char format[8];
    const void *buffers[3];
    Py_buffer views[2];
    void *allocated[3]; /* by catenc_bytes_create */
} chunked_array;

static inline chunked_array *array_in(PyObject *object) {
    return ((handle *)object)->pointer;
}

/* The handle of an array of one chunk, whose `buffers` the caller fills in. */
PyObject *make_array(const char *format, Py_ssize_t rows, int buffer_count);
/* A stream's next chunks, until they reach either limit. None of them is empty. */
PyObject *gather_chunks(handle *source, int64_t rows, size_t chunks);
bool has_ended(const handle *source);

/* ---- objects.c ---- */

Py_ssize_t object_count(const handle *source);
/* Some of the objects as an array. An error counts from `first_row`, unless that is negative. With
 * `as_text` the array has no levels and no integers, whose types would tell a survey too much. */
PyObject *read_objects(const handle *source, Py_ssize_t start, Py_ssize_t rows, int64_t first_row,
                       bool as_text);

/* ---- batches.c ---- */

/* An empty batch, which keeps alive the list `arrays` of what its columns borrow from. */
PyObject *make_batch(int64_t first_row, Py_ssize_t rows, PyObject *arrays);

/* A writable view of Python's arrays. */
typedef struct {
    catenc_matrix matrix;
    Py_buffer buffer;
} matrix_view;

/* `target` is a 2-D array of float64 or float32. On success, release the view's `buffer`. */
bool open_matrix(PyObject *target, Py_ssize_t rows, size_t outputs, matrix_view *view);
catenc_batch *batch_of(const handle *batch);
Py_ssize_t rows_of(const handle *batch);

/* ---- blocks.c ---- */

int add_block_type(PyObject *module);
/* A Block that takes over bytes from the core, even on failure. */
PyObject *adopt_block(PyObject *module, void *bytes, size_t size);

/* ---- row_encoder.c ---- */

int add_row_encoder_type(PyObject *module);

extern PyMethodDef value_functions[], array_functions[], object_functions[], cursor_functions[],
    batch_functions[], tally_functions[], model_functions[], audit_functions[], history_functions[],
    survey_functions[];

#endif
