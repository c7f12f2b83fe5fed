/* Python objects that own the C core's. */
#include "extension.h"

#include <time.h>

#include "base/platform.h"

static PyTypeObject *handle_type;

atomic_int changing_calls;

/* Python forks with the GIL, which a call needs in order to start, but not to end. */
static void await_calls(void) {
    while (changing_calls > 0)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static void forget_calls(void) {
    changing_calls = 0;
}

static void handle_dealloc(PyObject *object) {
    handle *self = (handle *)object;
    /* An Arrow producer's release may run Python code, which must not meet a pending exception. */
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    self->tag->free(self->pointer);
    Py_XDECREF(self->borrowed);
    PyErr_Restore(type, value, traceback);
    PyObject_Free(self);
    Py_DECREF(handle_type);
}

int add_handle_type(PyObject *module) {
    if (!ce_at_fork(await_calls, forget_calls)) {
        PyErr_NoMemory();
        return -1;
    }
    PyType_Slot slots[] = {{Py_tp_dealloc, __extension__(void *) handle_dealloc}, {0, NULL}};
    PyType_Spec spec = {"catenc._core.Handle", sizeof(handle), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    handle_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return handle_type ? PyModule_AddType(module, handle_type) : -1;
}

PyObject *wrap(const handle_tag *tag, void *pointer, PyObject *borrowed) {
    handle *self = (handle *)PyType_GenericAlloc(handle_type, 0);
    if (!self) {
        tag->free(pointer);
        return NULL;
    }
    self->tag = tag;
    self->pointer = pointer;
    self->borrowed = Py_XNewRef(borrowed);
    return (PyObject *)self;
}

bool is_handle(PyObject *object, const handle_tag *tag) {
    return object && Py_IS_TYPE(object, handle_type) && ((handle *)object)->tag == tag;
}

handle *unwrap(PyObject *object, const handle_tag *tag) {
    if (is_handle(object, tag))
        return (handle *)object;
    PyErr_Format(PyExc_TypeError, "expected the handle of a catenc %s", tag->name);
    return NULL;
}

int parse_handle(PyObject *object, void *argument) {
    handle_argument *wanted = argument;
    wanted->found = unwrap(object, wanted->tag);
    return wanted->found != NULL;
}

int parse_handle_or_none(PyObject *object, void *argument) {
    return object == Py_None || parse_handle(object, argument);
}

int parse_path(PyObject *object, void *path) {
    *(char **)path = NULL;
    return object == Py_None || PyBytes_AsStringAndSize(object, path, NULL) == 0;
}

bool claim(handle *claimed) {
    if (claimed->is_busy) {
        PyErr_Format(PyExc_ValueError, "another thread is using this %s; give each its own",
                     claimed->tag->name);
        return false;
    }
    claimed->is_busy = true;
    return true;
}
