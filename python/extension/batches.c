/* Batches going in, and matrices coming out. */
#include "extension.h"

typedef struct {
    catenc_batch *batch;
    Py_ssize_t rows;
} sized_batch;

static void free_batch(void *pointer) {
    sized_batch *self = pointer;
    catenc_batch_free(self->batch);
    PyMem_Free(self);
}

const handle_kind batch_kind = {"batch", free_batch};

catenc_batch *batch_of(const handle *batch) {
    return ((sized_batch *)batch->pointer)->batch;
}

/* (name, array, child or -1, offset): the batch's rows of an array, or of one of its children. */
static bool add_column(const sized_batch *self, PyObject *column) {
    const char *name;
    handle_argument source = {&array_kind, NULL};
    Py_ssize_t child, offset;
    if (!PyArg_ParseTuple(column, "sO&nn", &name, HANDLE(source), &child, &offset))
        return false;
    arrow_array view = *(arrow_array *)POINTER(source);
    if (offset < 0 || offset > view.array.length - self->rows ||
        child >= Py_MIN(view.array.n_children, view.schema.n_children) + (child < 0)) {
        PyErr_Format(PyExc_ValueError, "column %s does not hold the batch's rows", name);
        return false;
    }
    view.array.offset += offset;
    view.array.length = self->rows;
    struct ArrowSchema renamed;
    struct ArrowSchema *only_child = &renamed;
    if (child >= 0) {
        renamed = *view.schema.children[child];
        renamed.name = name;
        view.schema.children = &only_child;
        view.array.children += child;
        view.schema.n_children = view.array.n_children = 1;
    }
    catenc_error error;
    return succeeded(catenc_batch_add_arrow(self->batch, child >= 0 ? NULL : name, &view.schema,
                                            &view.array, &error),
                     &error);
}

static bool assign_role(const sized_batch *self, PyObject *assignment) {
    int role;
    const char *name;
    catenc_error error;
    return PyArg_ParseTuple(assignment, "is", &role, &name) &&
           succeeded(catenc_batch_assign(self->batch, (catenc_role)role, name, &error), &error);
}

/* (first row, rows, tuple of columns, tuple of (role, name), remembers) */
static PyObject *batch_create(PyObject *module, PyObject *arguments) {
    (void)module;
    long long first_row;
    Py_ssize_t rows;
    PyObject *columns, *roles;
    int remembers;
    if (!PyArg_ParseTuple(arguments, "LnO!O!p", &first_row, &rows, &PyTuple_Type, &columns,
                          &PyTuple_Type, &roles, &remembers))
        return NULL;
    sized_batch *self = PyMem_Calloc(1, sizeof *self);
    PyObject *result = self ? wrap(&batch_kind, self, columns) : PyErr_NoMemory();
    if (!result || !self)
        return NULL;
    self->rows = rows;
    catenc_error error;
    bool ok = succeeded(catenc_batch_create(first_row, rows, &self->batch, &error), &error);
    for (Py_ssize_t i = 0; ok && i < PyTuple_Size(columns); i++)
        ok = add_column(self, PyTuple_GetItem(columns, i));
    for (Py_ssize_t i = 0; ok && i < PyTuple_Size(roles); i++)
        ok = assign_role(self, PyTuple_GetItem(roles, i));
    if (ok && remembers)
        catenc_batch_remember(self->batch);
    if (!ok)
        Py_CLEAR(result);
    return result;
}

static bool fail_shape(void) {
    PyErr_SetString(PyExc_ValueError, "the output array has the wrong shape or type");
    return false;
}

static bool open_dense(PyObject *target, Py_ssize_t rows, size_t outputs, matrix_view *view) {
    Py_buffer *dense = &view->views[0];
    if (PyObject_GetBuffer(target, dense, PyBUF_RECORDS) < 0)
        return false;
    if (dense->ndim != 2 || strcmp(dense->format, "d") != 0 || dense->shape[0] != rows ||
        dense->shape[1] != (Py_ssize_t)outputs)
        return fail_shape();
    view->matrix = (catenc_matrix){.values = dense->buf,
                                   .row_stride = dense->strides[0] / dense->itemsize,
                                   .column_stride = dense->strides[1] / dense->itemsize};
    return true;
}

static bool open_sparse(PyObject *target, size_t rows, size_t width, matrix_view *view) {
    const size_t needed[] = {rows * width * sizeof(double), rows * width * sizeof(int32_t),
                             (rows + 1) * sizeof(int64_t)};
    for (Py_ssize_t i = 0; i < 3; i++) {
        PyObject *part = PyTuple_GetItem(target, i);
        if (!part || PyObject_GetBuffer(part, &view->views[i], PyBUF_WRITABLE) < 0)
            return false;
        if ((size_t)view->views[i].len < needed[i])
            return fail_shape();
    }
    view->matrix = (catenc_matrix){.layout = CATENC_SPARSE,
                                   .values = view->views[0].buf,
                                   .indices = view->views[1].buf,
                                   .row_starts = view->views[2].buf};
    return true;
}

Py_ssize_t rows_of(const handle *batch) {
    return ((sized_batch *)batch->pointer)->rows;
}

bool open_matrix(PyObject *target, Py_ssize_t rows, size_t outputs, size_t sparse_width,
                 matrix_view *view) {
    *view = (matrix_view){0};
    bool ok = PyTuple_Check(target) ? open_sparse(target, (size_t)rows, sparse_width, view)
                                    : open_dense(target, rows, outputs, view);
    if (!ok)
        close_matrix(view);
    return ok;
}

void close_matrix(matrix_view *view) {
    for (size_t i = 0; i < 3; i++)
        PyBuffer_Release(&view->views[i]);
}

PyMethodDef batch_functions[] = {
    {"batch_create", batch_create, METH_VARARGS, NULL},
    {0},
};
