/* catenc_survey_*, and the bytes by which surveys of bins merge. */
#include "extension.h"

#include "base/memory.h"
#include "survey/edges.h"

static void free_survey(void *pointer) {
    catenc_survey_free(pointer);
}

static const handle_tag survey_tag = {"survey", free_survey};

/* (columns or None, options) */
static PyObject *survey_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *columns, *options;
    catenc_survey *survey;
    bool ok = PyArg_ParseTuple(arguments, "zs", &columns, &options);
    if (ok)
        RUN(ok, NULL, catenc_survey_create(columns, options, &survey, &error));
    return ok ? wrap(&survey_tag, survey, NULL) : NULL;
}

/* (features, options) to (survey, inputs), or None */
static PyObject *survey_create_bins(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *features, *options;
    catenc_survey *survey;
    catenc_table *inputs;
    bool ok = PyArg_ParseTuple(arguments, "ss", &features, &options);
    if (ok)
        RUN(ok, NULL, catenc_survey_create_bins(features, options, &survey, &inputs, &error));
    if (!ok || !survey)
        return ok ? Py_NewRef(Py_None) : NULL;
    return Py_BuildValue("NN", wrap(&survey_tag, survey, NULL), table_object(inputs));
}

static catenc_status export_edges(const catenc_survey *survey, byte_buffer *bytes,
                                  catenc_error *error) {
    ce_edges_export(ce_survey_edges(survey), bytes);
    return bytes->failed ? FAIL_MEMORY(error) : CATENC_OK;
}

static PyObject *survey_export(PyObject *Py_UNUSED(module), PyObject *object) {
    handle *survey = unwrap(object, &survey_tag);
    byte_buffer bytes = {0};
    bool ok = survey;
    if (ok)
        RUN(ok, survey, export_edges(survey->pointer, &bytes, &error));
    PyObject *result = ok ? PyBytes_FromStringAndSize(bytes.data, (Py_ssize_t)bytes.length) : NULL;
    ce_release(bytes.data);
    return result;
}

/* (survey, bytes) */
static PyObject *survey_absorb(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument survey = {&survey_tag, NULL};
    const char *bytes;
    Py_ssize_t length;
    bool ok = PyArg_ParseTuple(arguments, "O&y#", HANDLE(survey), &bytes, &length);
    if (ok)
        RUN(ok, survey.found,
            ce_edges_absorb(ce_survey_edges(POINTER(survey)), bytes, (size_t)length, &error));
    return ok ? Py_NewRef(Py_None) : NULL;
}

/* (survey, batch) */
static PyObject *survey_add(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument survey = {&survey_tag, NULL}, batch = {&batch_tag, NULL};
    bool ok = PyArg_ParseTuple(arguments, "O&O&", HANDLE(survey), HANDLE(batch));
    if (ok)
        RUN(ok, survey.found, catenc_survey_add(POINTER(survey), batch_of(batch.found), &error));
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *survey_choose(PyObject *Py_UNUSED(module), PyObject *object) {
    handle *survey = unwrap(object, &survey_tag);
    catenc_table *table;
    bool ok = survey;
    if (ok)
        RUN(ok, survey, catenc_survey_choose(survey->pointer, &table, &error));
    return ok ? table_object(table) : NULL;
}

PyMethodDef survey_functions[] = {
    {"survey_create", survey_create, METH_VARARGS, NULL},
    {"survey_create_bins", survey_create_bins, METH_VARARGS, NULL},
    {"survey_export", survey_export, METH_O, NULL},
    {"survey_absorb", survey_absorb, METH_VARARGS, NULL},
    {"survey_add", survey_add, METH_VARARGS, NULL},
    {"survey_choose", survey_choose, METH_O, NULL},
    {0},
};
