/* catenc_audit_*. An audit's handle keeps its model alive. */
#include "extension.h"

static void free_audit(void *pointer) {
    catenc_audit_free(pointer);
}

static const handle_tag audit_tag = {"audit", free_audit};

static PyObject *audit_create(PyObject *Py_UNUSED(module), PyObject *object) {
    const handle *model = unwrap(object, &model_tag);
    catenc_audit *audit;
    bool ok = model;
    if (ok)
        RUN(ok, NULL, catenc_audit_create(model->pointer, &audit, &error));
    return ok ? wrap(&audit_tag, audit, object) : NULL;
}

/* (audit, batch) */
static PyObject *audit_add(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument audit = {&audit_tag, NULL}, batch = {&batch_tag, NULL};
    bool ok = PyArg_ParseTuple(arguments, "O&O&", HANDLE(audit), HANDLE(batch));
    if (ok)
        RUN(ok, audit.found, catenc_audit_add(POINTER(audit), batch_of(batch.found), &error));
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* (audit, most unseen) -> (shares, findings) */
static PyObject *audit_report(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument audit = {&audit_tag, NULL};
    double max_unseen;
    catenc_table *shares, *findings;
    bool ok = PyArg_ParseTuple(arguments, "O&d", HANDLE(audit), &max_unseen);
    if (ok)
        RUN(ok, audit.found,
            catenc_audit_report(POINTER(audit), max_unseen, &shares, &findings, &error));
    return ok ? Py_BuildValue("NN", table_object(shares), table_object(findings)) : NULL;
}

PyMethodDef audit_functions[] = {
    {"audit_create", audit_create, METH_O, NULL},
    {"audit_add", audit_add, METH_VARARGS, NULL},
    {"audit_report", audit_report, METH_VARARGS, NULL},
    {0},
};
