/* catenc_survey_*. */
#include "extension.h"

static void free_survey(void *pointer) {
    catenc_survey_free(pointer);
}

static const handle_kind survey_kind = {"survey", free_survey};

/* (columns or None, options) */
static PyObject *survey_create(PyObject *module, PyObject *arguments) {
    (void)module;
    const char *columns, *options;
    catenc_survey *survey;
    bool ok = PyArg_ParseTuple(arguments, "zs", &columns, &options);
    if (ok)
        RUN(ok, NULL, catenc_survey_create(columns, options, &survey, &error));
    return ok ? wrap(&survey_kind, survey, NULL) : NULL;
}

/* (survey, batch) */
static PyObject *survey_add(PyObject *module, PyObject *arguments) {
    (void)module;
    handle_argument survey = {&survey_kind, NULL}, batch = {&batch_kind, NULL};
    bool ok = PyArg_ParseTuple(arguments, "O&O&", HANDLE(survey), HANDLE(batch));
    if (ok)
        RUN(ok, survey.found, catenc_survey_add(POINTER(survey), batch_of(batch.found), &error));
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *survey_choose(PyObject *module, PyObject *object) {
    (void)module;
    handle *survey = unwrap(object, &survey_kind);
    catenc_table *table;
    bool ok = survey;
    if (ok)
        RUN(ok, survey, catenc_survey_choose(survey->pointer, &table, &error));
    return ok ? table_object(table) : NULL;
}

PyMethodDef survey_functions[] = {
    {"survey_create", survey_create, METH_VARARGS, NULL},
    {"survey_add", survey_add, METH_VARARGS, NULL},
    {"survey_choose", survey_choose, METH_O, NULL},
    {0},
};
