/* The module itself: its types, its constants, and each other file's table of functions. */
#include "extension.h"

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, .m_name = "catenc._core", .m_size = -1,
    .m_doc = "The C core. Private: its functions change without notice."};

PyMODINIT_FUNC PyInit__core(void) {
    PyMethodDef *groups[] = {value_functions,   array_functions, object_functions, cursor_functions,
                             batch_functions,   tally_functions, model_functions,  audit_functions,
                             history_functions, survey_functions};
    PyObject *module = PyModule_Create(&definition);
    bool ok = module && add_handle_type(module) == 0 && add_row_encoder_type(module) == 0 &&
              add_block_type(module) == 0 && add_error_types(module) == 0 &&
              PyModule_AddStringConstant(module, "VERSION", catenc_version()) == 0 &&
              PyModule_AddIntConstant(module, "MAX_DENSE_OUTPUTS", CATENC_MAX_DENSE_OUTPUTS) == 0;
    for (size_t i = 0; ok && i < sizeof groups / sizeof *groups; i++)
        ok = PyModule_AddFunctions(module, groups[i]) == 0;
    if (!ok)
        Py_CLEAR(module);
    return module;
}
