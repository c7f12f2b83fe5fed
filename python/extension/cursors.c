/* Cutting batches from columns that lie side by side, each in pieces of its own.
 *
 * A source is (pieces, name) or, for structs, (pieces, {name: child}). Its pieces are one array,
 * one column of objects, a stream, or an iterator of arrays and objects. A batch ends where any
 * source's piece does, so each of its columns has one schema; the chunks within a piece do not end
 * it. Cursors belong to the one call that made them. */
#include "extension.h"

typedef struct {
    PyObject *names;
    PyObject *supply; /* a stream or an iterator; NULL if there are no more pieces */
    PyObject *piece;  /* NULL before the first */
    int64_t left;     /* the piece's rows that are not yet taken */
    size_t chunk;     /* where in an array they start */
    int64_t offset;
} cursor;

typedef struct {
    int64_t gathered_rows; /* how far a stream is read ahead */
    size_t gathered_chunks;
    Py_ssize_t count;
    cursor all[];
} cursors;

static void free_cursors(void *pointer) {
    cursors *self = pointer;
    for (Py_ssize_t i = 0; i < self->count; i++) {
        Py_XDECREF(self->all[i].names);
        Py_XDECREF(self->all[i].piece);
        Py_XDECREF(self->all[i].supply);
    }
    PyMem_Free(self);
}

static const handle_tag cursors_tag = {"cursors", free_cursors};

/* Takes the piece over. */
static bool start_piece(cursor *self, PyObject *piece) {
    *self = (cursor){.names = self->names, .supply = self->supply, .piece = piece};
    if (is_handle(piece, &objects_tag))
        self->left = object_count((handle *)piece);
    else if (unwrap(piece, &array_tag))
        self->left = array_in(piece)->rows;
    else
        return false;
    return true;
}

static bool open_cursor(cursor *self, PyObject *source) {
    PyObject *pieces = PyTuple_GetItem(source, 0);
    self->names = pieces ? Py_XNewRef(PyTuple_GetItem(source, 1)) : NULL;
    if (!self->names)
        return false;
    if (!is_handle(pieces, &stream_tag) && !PyIter_Check(pieces))
        return start_piece(self, Py_NewRef(pieces));
    self->supply = Py_NewRef(pieces);
    return true;
}

/* (list of sources, the rows and the chunks at which a stream's piece is long enough) */
static PyObject *cursors_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *sources;
    Py_ssize_t rows, chunks;
    if (!PyArg_ParseTuple(arguments, "O!nn", &PyList_Type, &sources, &rows, &chunks))
        return NULL;
    const Py_ssize_t count = PyList_Size(sources);
    cursors *self = PyMem_Calloc(1, sizeof *self + (size_t)count * sizeof(cursor));
    if (!self)
        return PyErr_NoMemory();
    self->gathered_rows = Py_MAX(rows, 1);
    self->gathered_chunks = (size_t)Py_MAX(chunks, 1);
    self->count = count;
    PyObject *result = wrap(&cursors_tag, self, NULL);
    for (Py_ssize_t i = 0; result && i < count; i++)
        if (!open_cursor(&self->all[i], PyList_GetItem(sources, i)))
            Py_CLEAR(result);
    return result;
}

/* Afterwards the cursor has rows left, unless its source has none. */
static bool refill(const cursors *group, cursor *self) {
    while (self->left == 0 && self->supply) {
        Py_CLEAR(self->piece);
        handle *stream = is_handle(self->supply, &stream_tag) ? (handle *)self->supply : NULL;
        PyObject *piece = stream
                              ? gather_chunks(stream, group->gathered_rows, group->gathered_chunks)
                              : PyIter_Next(self->supply);
        if (piece ? !start_piece(self, piece) : PyErr_Occurred() != NULL)
            return false;
        if (!piece || (stream && has_ended(stream)))
            Py_CLEAR(self->supply);
    }
    return true;
}

/* Reads every source to its end, and returns how many rows each still had. */
static PyObject *cursors_finish(PyObject *Py_UNUSED(module), PyObject *object) {
    const handle *given = unwrap(object, &cursors_tag);
    if (!given)
        return NULL;
    cursors *self = given->pointer;
    PyObject *lengths = PyList_New(self->count);
    for (Py_ssize_t i = 0; lengths && i < self->count; i++) {
        cursor *own = &self->all[i];
        long long rows = 0;
        bool ok;
        for (; (ok = refill(self, own)) && own->left > 0; own->left = 0)
            rows += own->left;
        PyObject *length = ok ? PyLong_FromLongLong(rows) : NULL;
        if (!length || PyList_SetItem(lengths, i, length) < 0)
            Py_CLEAR(lengths);
    }
    return lengths;
}

/* ---- Adding a cursor's rows to a batch ---- */

static const char *name_of(PyObject *name) {
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(name, &length);
    if (!text || strlen(text) == (size_t)length)
        return text;
    PyErr_Format(PyExc_ValueError, "column %R has a zero character in its name; rename it", name);
    return NULL;
}

static bool add_chunks(catenc_batch *batch, const char *name, const struct ArrowSchema *schema,
                       const struct ArrowArray *views, size_t count) {
    catenc_error error;
    return succeeded(catenc_batch_add_chunks(batch, name, schema, views, count, &error), &error);
}

/* Goes in as a struct of this one child, because the struct's offset and nulls apply to it too. */
static bool add_child(catenc_batch *batch, PyObject *name, PyObject *place,
                      struct ArrowSchema schema, const struct ArrowArray *chunks,
                      struct ArrowArray *views, size_t count) {
    const Py_ssize_t child = PyLong_AsSsize_t(place);
    const char *text = PyErr_Occurred() ? NULL : name_of(name);
    if (!text)
        return false;
    bool is_held = child >= 0 && child < schema.n_children;
    for (size_t i = 0; is_held && i < count; i++) {
        is_held = child < chunks[i].n_children;
        views[i].children = is_held ? chunks[i].children + child : NULL;
        views[i].n_children = 1;
    }
    if (!is_held) {
        PyErr_Format(PyExc_ValueError, "column %s is not in every chunk of its stream", text);
        return false;
    }
    struct ArrowSchema renamed = *schema.children[child];
    struct ArrowSchema *only_child = &renamed;
    renamed.name = text;
    schema.children = &only_child;
    schema.n_children = 1;
    return add_chunks(batch, NULL, &schema, views, count);
}

/* The core sees views: copies of the chunks' structs, cut to the batch's rows. The producer's own
 * stay as it made them, for its release callbacks. */
static bool add_array_rows(catenc_batch *batch, cursor *self, int64_t rows) {
    const chunked_array *array = array_in(self->piece);
    chunked_array *levels = array->levels ? array_in(array->levels) : NULL;
    const struct ArrowArray *chunks = array->chunks + self->chunk;
    size_t count = 0;
    for (int64_t reached = -self->offset; reached < rows; count++)
        reached += chunks[count].length;
    struct ArrowArray only;
    struct ArrowArray *views = count == 1 ? &only : PyMem_New(struct ArrowArray, count);
    if (!views)
        return PyErr_NoMemory();
    for (size_t i = 0; i < count; i++) {
        views[i] = chunks[i];
        views[i].offset += self->offset;
        views[i].length = Py_MIN(chunks[i].length - self->offset, rows);
        views[i].dictionary = levels ? levels->chunks : views[i].dictionary;
        rows -= views[i].length;
        self->offset += views[i].length;
        if (self->offset == chunks[i].length) {
            self->chunk++;
            self->offset = 0;
        }
    }
    struct ArrowSchema schema = array->schema;
    schema.dictionary = levels ? &levels->schema : schema.dictionary;
    bool ok = true;
    if (PyDict_Check(self->names)) {
        PyObject *name, *place;
        for (Py_ssize_t at = 0; ok && PyDict_Next(self->names, &at, &name, &place);)
            ok = add_child(batch, name, place, schema, chunks, views, count);
    } else {
        const char *name = name_of(self->names);
        ok = name && add_chunks(batch, name, &schema, views, count);
    }
    if (views != &only)
        PyMem_Free(views);
    return ok;
}

typedef struct {
    long long first_row;
    Py_ssize_t rows;
    int as_text;
    PyObject *arrays;
    catenc_batch *batch;
} cut;

static bool add_rows(const cut *job, cursor *self) {
    self->left -= job->rows;
    if (!is_handle(self->piece, &objects_tag))
        return PyList_Append(job->arrays, self->piece) == 0 &&
               add_array_rows(job->batch, self, job->rows);
    cursor copied = {.names = self->names,
                     .piece = read_objects((handle *)self->piece, (Py_ssize_t)self->offset,
                                           job->rows, job->first_row, job->as_text)};
    self->offset += job->rows;
    bool ok = copied.piece && PyList_Append(job->arrays, copied.piece) == 0 &&
              add_array_rows(job->batch, &copied, job->rows);
    Py_XDECREF(copied.piece);
    return ok;
}

static bool assign_role(catenc_batch *batch, PyObject *assignment) {
    int role;
    const char *name;
    catenc_error error;
    return PyArg_ParseTuple(assignment, "is", &role, &name) &&
           succeeded(catenc_batch_assign(batch, (catenc_role)role, name, &error), &error);
}

/* Shortens the cut to what every cursor has, and counts those that have nothing. */
static bool measure(cursors *group, Py_ssize_t object_rows, cut *job, Py_ssize_t *ended) {
    *ended = 0;
    for (cursor *own = group->all; own < group->all + group->count; own++) {
        if (!refill(group, own))
            return false;
        *ended += own->left == 0;
        job->rows = (Py_ssize_t)Py_MIN(job->rows, own->left);
        if (is_handle(own->piece, &objects_tag))
            job->rows = Py_MIN(job->rows, object_rows);
    }
    return true;
}

/* (the table's cursors, tuple of cursors beside it, tuple of (role, name), first row, (most rows,
 * most rows of objects, remembers, as_text)) -> (batch, rows). Instead, None once all of the
 * table's cursors have ended; -1 if only some have; or the place of one beside it that has. */
static PyObject *cursors_cut(PyObject *Py_UNUSED(module), PyObject *arguments) {
    handle_argument table = {&cursors_tag, NULL};
    PyObject *beside, *roles;
    cut job;
    Py_ssize_t object_rows, ended;
    int remembers;
    if (!PyArg_ParseTuple(arguments, "O&O!O!L(nnpp)", HANDLE(table), &PyTuple_Type, &beside,
                          &PyTuple_Type, &roles, &job.first_row, &job.rows, &object_rows,
                          &remembers, &job.as_text))
        return NULL;
    const Py_ssize_t side_count = PyTuple_Size(beside);
    for (Py_ssize_t i = -1; i < side_count; i++) {
        handle *group = i < 0 ? table.found : unwrap(PyTuple_GetItem(beside, i), &cursors_tag);
        if (!group || !measure(group->pointer, object_rows, &job, &ended))
            return NULL;
        if (i < 0 && ended == ((cursors *)group->pointer)->count)
            Py_RETURN_NONE;
        if (ended > 0)
            return PyLong_FromSsize_t(i);
    }
    job.arrays = PyList_New(0);
    PyObject *batch = job.arrays ? make_batch(job.first_row, job.rows, job.arrays) : NULL;
    Py_XDECREF(job.arrays);
    if (!batch)
        return NULL;
    job.batch = batch_of((handle *)batch);
    bool ok = true;
    for (Py_ssize_t i = -1; ok && i < side_count; i++) {
        cursors *group = (i < 0 ? table.found : (handle *)PyTuple_GetItem(beside, i))->pointer;
        for (Py_ssize_t j = 0; ok && j < group->count; j++)
            ok = add_rows(&job, &group->all[j]);
    }
    for (Py_ssize_t i = 0; ok && i < PyTuple_Size(roles); i++)
        ok = assign_role(job.batch, PyTuple_GetItem(roles, i));
    if (!ok) {
        Py_DECREF(batch);
        return NULL;
    }
    if (remembers)
        catenc_batch_remember(job.batch);
    return Py_BuildValue("Nn", batch, job.rows);
}

PyMethodDef cursor_functions[] = {
    {"cursors_open", cursors_open, METH_VARARGS, NULL},
    {"cursors_cut", cursors_cut, METH_VARARGS, NULL},
    {"cursors_finish", cursors_finish, METH_O, NULL},
    {0},
};
