/* The inside of a catenc_batch: named columns, and the roles that some of them have.
 *
 * - The values are borrowed from the caller. The batch owns the names, the views and what it
 *   remembers.
 * - Every column has `rows` rows.
 * - A repeated name or a type that cannot be read is an error only when that column is asked
 *   for, so a table may hold columns that no feature uses. */
#ifndef CATENC_BATCH_BATCH_H
#define CATENC_BATCH_BATCH_H

#include "dictionary/dictionary.h"
#include "keys/lists.h"

enum { ROLE_COUNT = CATENC_LABEL_TIME + 1 };

/* What a tally worked out about a batch's rows. */
typedef struct {
    uint64_t tally_identity; /* 0 where nothing is remembered */
    int64_t tally_rows;      /* the tally's rows, these included */
    size_t list_count;
    uint32_t **ids; /* a list for each vocabulary */
    /* NULL unless some vocabulary has members. Its list then has an id for each member, and this
     * has its own copy of their starts (see terms/term.h). */
    size_t **starts;
    uint8_t *folds;
} batch_ids;

static inline const size_t *list_starts(const batch_ids *found, size_t list) {
    return found->starts ? found->starts[list] : NULL;
}

static inline size_t list_length(const batch_ids *found, size_t list, size_t rows) {
    return list_starts(found, list) ? found->starts[list][rows] : rows;
}

typedef struct {
    column view;
    list_column *lists; /* NULL unless it has lists */
    bool repeated;      /* another column has its name */
} batch_column;

struct catenc_batch {
    int64_t first_row;
    size_t rows;
    dictionary *names; /* a column's id is its place in `columns` */
    batch_column *columns;
    uint32_t roles[ROLE_COUNT]; /* or NO_ID */
    bool remembers;
    batch_ids remembered;
};

/* Fails, with the remedy, if the column is absent, repeated or of a type that cannot be read. */
catenc_status ce_batch_find(const catenc_batch *batch, const char *name, const column **found,
                            catenc_error *error);

/* NULL unless that is the name of one column, which has lists. */
const list_column *ce_batch_lists(const catenc_batch *batch, const char *name);

/* NULL where no column has the role. */
const column *ce_batch_role(const catenc_batch *batch, catenc_role role);

void ce_batch_ids_clear(batch_ids *ids);

static inline int64_t batch_row(const catenc_batch *batch, size_t row) {
    return batch->first_row + (int64_t)row;
}

#endif
