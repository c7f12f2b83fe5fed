/* The members of a row, for each(...) and words(...).
 *
 * A spelling is a list of items, or one item. `sep` cuts each item into pieces; the term's inner
 * functions apply to each piece; and words cuts the results into words. What is left meets the key
 * rule, and is dropped if it is empty or missing. A batch and a lone row share this one reader.
 *
 * Members go into a dictionary of the reader's own, where a repeat is told by its id. A batch's ids
 * are then the indices of a column with levels, so later work on a key is done once, not once a
 * row. */
#ifndef CATENC_TERMS_MEMBERS_H
#define CATENC_TERMS_MEMBERS_H

#include "batch/batch.h"
#include "keys/words.h"
#include "terms/term.h"

enum { WAITING_BYTES = 8192 };

/* One thread's. */
typedef struct {
    const key_term *term;
    term_rules rules; /* its `first_row` is the row being read */
    catenc_text separator;
    const dictionary *gaps; /* those of missing=[...], unless a function makes the members */
    dictionary *met;
    word_splitter words;
    char *step_room;
    char *item_room;
    bool has_member; /* this row, so far */
    uint32_t row;    /* counts from 1 */

    /* Members that wait to be looked up together, with their rows and the bytes of the long ones.
     */
    size_t waiting;
    size_t waiting_bytes;
    key keys[KEY_BLOCK];
    uint32_t rows[KEY_BLOCK];
    char bytes[WAITING_BYTES];

    /* For a batch; a lone row's members are simply the keys of `met`. */
    size_t *ends;        /* by row; borrowed */
    uint32_t *last_rows; /* by id */
    uint32_t *ids;
    size_t id_count;
    uint32_t *item_ids;
} member_reader;

/* Free the reader whatever the outcome. */
catenc_status ce_member_reader_create(const key_term *term, const term_rules *rules,
                                      member_reader **created, catenc_error *error);
void ce_member_reader_free(member_reader *reader);

/* Each reads the next row. */
catenc_status ce_read_members_of_text(member_reader *reader, catenc_text spelling,
                                      catenc_error *error);
catenc_status ce_read_members_of_list(member_reader *reader, const column *items, size_t first,
                                      size_t count, catenc_error *error);
/* Reads many rows of a chunk at the speed of a plain column, if their items are keys as they stand
 * and lie together. Otherwise it reads none, and they are for ce_read_members_of_list. */
catenc_status ce_read_members_of_lists(member_reader *reader, const list_chunk *chunk, size_t first,
                                       size_t count, bool *are_read, catenc_error *error);
/* Looks up the members that wait. */
catenc_status ce_member_reader_drain(member_reader *reader, catenc_error *error);

/* A lone row needs no allocation up to these sizes. Past them the room grows, and is kept. */
enum { USUAL_MEMBERS = 1000, USUAL_ROW_BYTES = 64 * 1024 };

catenc_status ce_member_reader_reserve(member_reader *reader, catenc_error *error);
/* Leaves exactly the row's members in `met`. */
catenc_status ce_read_lone_members(member_reader *reader, catenc_text spelling,
                                   catenc_error *error);

/* The members of a batch's rows. `result` starts as zeros, and is cleared whatever the outcome. */
catenc_status ce_derive_members(const key_term *term, const catenc_batch *batch,
                                const term_rules *rules, derived_column *result,
                                catenc_error *error);

#endif
