/* A Python list as the one text that the core reads it from: ["a","b"]. */
#include "extension.h"

static bool reserve(list_writer *self, size_t more) {
    if (more <= self->room - self->length)
        return true;
    const size_t room = 2 * (self->length + more) + 256;
    char *grown = PyMem_Realloc(self->bytes, room);
    if (!grown)
        return PyErr_NoMemory();
    self->bytes = grown;
    self->room = room;
    return true;
}

int write_list(list_writer *self, PyObject *list, catenc_text *text) {
    const bool is_tuple = PyTuple_CheckExact(list);
    if (!is_tuple && !PyList_CheckExact(list))
        return 0;
    self->length = 0;
    if (!reserve(self, 2))
        return -1;
    self->bytes[self->length++] = '[';
    for (Py_ssize_t i = 0; i < Py_SIZE(list); i++) {
        char buffer[CATENC_KEY_BUFFER];
        catenc_text item;
        const int outcome = read_plain_value(
            is_tuple ? PyTuple_GetItem(list, i) : PyList_GetItem(list, i), buffer, &item);
        if (outcome <= 0)
            return outcome;
        if (!item.data)
            continue;
        if (!reserve(self, 2 * item.length + 4))
            return -1;
        char *end = self->bytes + self->length;
        *end++ = '"';
        for (const char *at = item.data; at < item.data + item.length; at++) {
            if (*at == '"' || *at == '\\')
                *end++ = '\\';
            *end++ = *at;
        }
        *end++ = '"';
        *end++ = ',';
        self->length = (size_t)(end - self->bytes);
    }
    self->length -= self->length > 1; /* the last comma */
    self->bytes[self->length++] = ']';
    *text = (catenc_text){self->bytes, self->length};
    return 1;
}

bool read_converted_list_or_value(list_writer *lists, PyObject *value,
                                  char buffer[CATENC_KEY_BUFFER], catenc_text *text) {
    const int outcome = value ? write_list(lists, value, text) : -1;
    return outcome == 0 ? read_converted_value(value, buffer, text) : outcome > 0;
}
