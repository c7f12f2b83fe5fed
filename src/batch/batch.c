#include "batch/batch.h"

#include <assert.h>

catenc_status catenc_batch_create(int64_t first_row, int64_t rows, catenc_batch **batch,
                                  catenc_error *error) {
    *batch = NULL;
    if (first_row < 0 || rows < 0 || first_row > INT64_MAX - rows)
        return FAIL(error, CATENC_BAD_USAGE, "a batch's first row and length must not be negative");
    catenc_batch *created;
    ALLOCATE(created, 1, error);
    created->first_row = first_row;
    created->rows = (size_t)rows;
    for (size_t role = 0; role < ROLE_COUNT; role++)
        created->roles[role] = NO_ID;
    catenc_status status = ce_dictionary_create(&created->names, error);
    if (status == CATENC_OK)
        *batch = created;
    else
        ce_release(created);
    return status;
}

void ce_batch_ids_clear(batch_ids *ids) {
    for (size_t i = 0; ids->ids && i < ids->list_count; i++)
        ce_release(ids->ids[i]);
    for (size_t i = 0; ids->starts && i < ids->list_count; i++)
        ce_release(ids->starts[i]);
    ce_release((void *)ids->ids);
    ce_release((void *)ids->starts);
    ce_release(ids->folds);
    *ids = (batch_ids){0};
}

static void clear_column(batch_column *own) {
    ce_column_clear(&own->view);
    ce_lists_free(own->lists);
    ce_release(own->view.name);
}

void catenc_batch_free(catenc_batch *batch) {
    if (!batch)
        return;
    for (size_t i = 0; i < batch->names->size; i++)
        clear_column(&batch->columns[i]);
    ce_release(batch->columns);
    ce_dictionary_free(batch->names);
    ce_batch_ids_clear(&batch->remembered);
    ce_release(batch);
}

static catenc_status name_column(column *view, const char *name, catenc_error *error) {
    if (!name)
        return FAIL(error, CATENC_BAD_USAGE, "a column needs a name");
    view->name = ce_duplicate_text(name, strlen(name));
    return view->name ? CATENC_OK : FAIL_MEMORY(error);
}

static catenc_status enter_name(catenc_batch *batch, const char *name, uint32_t *place,
                                catenc_error *error) {
    if (batch->names->size == MAX_COLUMNS)
        return FAIL(error, CATENC_PAST_LIMIT,
                    "the table has more columns than the limit of 100,000; pass only those in use");
    RESERVE(batch->columns, batch->names->size + 1, error);
    return ce_dictionary_add(batch->names, name_key(name), place, error);
}

/* Takes the column over if `status` is CATENC_OK, and otherwise clears it. */
static catenc_status keep_column(catenc_batch *batch, batch_column *own, catenc_status status,
                                 catenc_error *error) {
    uint32_t count = batch->names->size;
    uint32_t place = NO_ID;
    if (status == CATENC_OK)
        status = enter_name(batch, own->view.name, &place, error);
    if (status == CATENC_OK && place == count) {
        assert(own->view.rows == batch->rows || own->view.type == TYPE_REFUSED);
        batch->columns[place] = *own;
        return CATENC_OK;
    }
    if (status == CATENC_OK)
        batch->columns[place].repeated = true;
    clear_column(own);
    return status;
}

static catenc_status add_plain(catenc_batch *batch, const char *name, column_type type,
                               size_t width, const void *values, catenc_error *error) {
    if (!values && batch->rows > 0)
        return FAIL(error, CATENC_BAD_USAGE, "a column's values must not be NULL");
    batch_column own = {.view = {.type = type,
                                 .width = width,
                                 .rows = batch->rows,
                                 .values = values,
                                 .is_untyped = type != TYPE_FLOAT}};
    return keep_column(batch, &own, name_column(&own.view, name, error), error);
}

catenc_status catenc_batch_add_texts(catenc_batch *batch, const char *name,
                                     const catenc_text *values, catenc_error *error) {
    return add_plain(batch, name, TYPE_TEXTS, sizeof *values, values, error);
}

catenc_status catenc_batch_add_strings(catenc_batch *batch, const char *name,
                                       const char *const *values, catenc_error *error) {
    return add_plain(batch, name, TYPE_STRINGS, sizeof *values, (const void *)values, error);
}

catenc_status catenc_batch_add_doubles(catenc_batch *batch, const char *name, const double *values,
                                       catenc_error *error) {
    return add_plain(batch, name, TYPE_FLOAT, sizeof *values, values, error);
}

static catenc_status add_column(catenc_batch *batch, const char *name, const arrow_chunks *given,
                                catenc_error *error) {
    batch_column own = {0};
    catenc_status status = name_column(&own.view, name, error);
    if (status == CATENC_OK)
        status = ce_column_from_arrow(&own.view, given, error);
    if (status == CATENC_OK && own.view.type == TYPE_REFUSED)
        status = ce_lists_from_arrow(own.view.name, given, &own.lists, error);
    return keep_column(batch, &own, status, error);
}

catenc_status catenc_batch_add_chunks(catenc_batch *batch, const char *name,
                                      const struct ArrowSchema *schema,
                                      const struct ArrowArray *chunks, size_t count,
                                      catenc_error *error) {
    bool is_sound = schema && schema->format && (chunks || count == 0);
    bool is_table = is_sound && strcmp(schema->format, "+s") == 0;
    int64_t rows = 0;
    for (size_t i = 0; is_sound && i < count; i++) {
        is_sound = chunks[i].offset >= 0 && chunks[i].length >= 0 &&
                   !__builtin_add_overflow(rows, chunks[i].length, &rows);
        is_table &= chunks[i].n_children == schema->n_children;
    }
    if (!is_sound)
        return FAIL(error, CATENC_BAD_USAGE, "an Arrow schema and array are needed");
    if (rows != (int64_t)batch->rows)
        return FAIL(error, CATENC_BAD_USAGE, "column %s has %lld rows, but the table has %zu",
                    ce_quote_name(name ? name : "").text, (long long)rows, batch->rows);
    if (name)
        return add_column(batch, name, &(arrow_chunks){schema, chunks, count, -1}, error);
    if (!is_table)
        return FAIL(error, CATENC_BAD_USAGE,
                    "an Arrow array that is not a struct of columns needs a name");
    for (int64_t i = 0; i < schema->n_children; i++) {
        const struct ArrowSchema *child = schema->children[i];
        TRY(add_column(batch, child->name ? child->name : "",
                       &(arrow_chunks){child, chunks, count, i}, error));
    }
    return CATENC_OK;
}

catenc_status catenc_batch_add_arrow(catenc_batch *batch, const char *name,
                                     const struct ArrowSchema *schema,
                                     const struct ArrowArray *array, catenc_error *error) {
    return catenc_batch_add_chunks(batch, name, schema, array, 1, error);
}

static catenc_status fail_absent(const catenc_batch *batch, const char *name, catenc_error *error) {
    suggestion nearest = {.word = name};
    for (size_t i = 0; i < batch->names->size; i++)
        ce_suggestion_offer(&nearest, batch->columns[i].view.name);
    if (nearest.best)
        return FAIL(error, CATENC_NO_COLUMN, "there is no column %s; did you mean %s?",
                    ce_quote_name(name).text, ce_quote_name(nearest.best).text);
    return FAIL(error, CATENC_NO_COLUMN,
                "there is no column %s; add it to the table, or correct its name",
                ce_quote_name(name).text);
}

catenc_status ce_batch_find(const catenc_batch *batch, const char *name, const column **found,
                            catenc_error *error) {
    uint32_t place = dictionary_find(batch->names, name_key(name));
    if (place == NO_ID)
        return fail_absent(batch, name, error);
    *found = &batch->columns[place].view;
    if (batch->columns[place].repeated)
        return FAIL(error, CATENC_BAD_DATA, "more than one column is named %s; rename or drop one",
                    ce_quote_name(name).text);
    if (batch->columns[place].lists)
        return FAIL_AT(
            error, ce_first_list_row(batch->columns[place].lists, batch->first_row),
            CATENC_BAD_TYPE,
            "column %s holds a list, which is not one value; convert it to text, or read "
            "its members with each(), as in onehot(each(tags))",
            ce_quote_name(name).text);
    if ((*found)->type == TYPE_REFUSED)
        return FAIL(error, CATENC_BAD_TYPE,
                    "column %s has the type %s, which cannot be read; convert it to text, numbers, "
                    "dates or timestamps",
                    ce_quote_name(name).text, (*found)->type_name);
    return CATENC_OK;
}

const list_column *ce_batch_lists(const catenc_batch *batch, const char *name) {
    const uint32_t place = dictionary_find(batch->names, name_key(name));
    return place == NO_ID || batch->columns[place].repeated ? NULL : batch->columns[place].lists;
}

catenc_status catenc_batch_assign(catenc_batch *batch, catenc_role role, const char *name,
                                  catenc_error *error) {
    if ((unsigned)role >= ROLE_COUNT || !name)
        return FAIL(error, CATENC_BAD_USAGE, "a role needs a catenc_role and a column's name");
    const column *found;
    TRY(ce_batch_find(batch, name, &found, error));
    batch->roles[role] = dictionary_find(batch->names, name_key(name));
    return CATENC_OK;
}

const column *ce_batch_role(const catenc_batch *batch, catenc_role role) {
    return batch->roles[role] == NO_ID ? NULL : &batch->columns[batch->roles[role]].view;
}

void catenc_batch_remember(catenc_batch *batch) {
    batch->remembers = true;
}
