/* Columns of Python objects, read in one pass from a list or from NumPy's own pointers.
 *
 * The keys are copied while the GIL is held, so nothing depends on the objects afterwards. To lend
 * the core their bytes instead, each would need a reference taken and dropped, which visits them
 * all a second time and costs more than the copy.
 *
 * Numbers or dates of one type become an array of that type; objects that recur become codes and
 * levels; anything else becomes text, in a format of its own if it has lists. Converting an unusual
 * value runs Python code, which may change the column, so no borrowed pointer is kept across it. */
#ifndef CATENC_PYTHON_OBJECTS_H
#define CATENC_PYTHON_OBJECTS_H

#include "extension.h"

#include <math.h>

enum {
    AHEAD = 24, /* objects are fetched so many rows before they are read */
    RECURRING_REFERENCES = 8,
};

typedef struct {
    PyObject *name;
    PyObject *convert, *unreadable, *date_type; /* the handle holds their tuple */
    PyObject *list;                             /* or NULL, and they are in `view` */
    Py_buffer view;
    Py_ssize_t count;
} objects;

/* The rows of one batch, counted from `start`. */
typedef struct {
    const objects *column;
    PyObject *list;
    const char *pointers;
    Py_ssize_t stride, start, rows;
    Py_ssize_t failed_row;
    PyObject *last_given, *last_converted; /* for a gap such as pandas.NA, which is one object */
    PyObject *dates;                       /* a dict from each date to its conversion */
    list_writer lists;
} reader;

/* Borrowed. NULL, with an exception, only if the list has shrunk. */
static inline PyObject *object_at(const reader *self, Py_ssize_t row) {
    if (self->list)
        return PyList_GetItem(self->list, self->start + row);
    PyObject *value;
    memcpy((void *)&value, self->pointers + row * self->stride, sizeof(PyObject *));
    return value ? value : Py_None; /* as NumPy reads it */
}

/* A short text lies just after its object's head, mostly in the next cache line. */
static inline PyObject *next_object(const reader *self, Py_ssize_t row) {
    if (row + AHEAD < self->rows) {
        const char *later = (const char *)object_at(self, row + AHEAD);
        if (!later)
            return NULL;
        __builtin_prefetch(later);
        __builtin_prefetch(later + 64);
    }
    return object_at(self, row);
}

static inline bool is_gap(PyObject *value) {
    return value == Py_None || (PyFloat_CheckExact(value) && isnan(PyFloat_AsDouble(value)));
}

static inline void set_missing(chunked_array *array, Py_ssize_t row) {
    ((uint8_t *)array->allocated[0])[row / 8] &= (uint8_t) ~(1 << row % 8);
    array->only.null_count++;
}

/* Gives the array its buffer at `place`, unset. Does not free an earlier one. */
void *allocate_buffer(chunked_array *array, size_t place, size_t size);
/* An array whose rows are all valid, with `size` bytes for its second buffer. */
PyObject *start_array(const char *format, Py_ssize_t rows, int buffer_count, size_t size);

/* Gives codes and levels only if it `may_code`, and the objects recur. */
PyObject *read_texts(reader *self, bool may_code);

#endif
