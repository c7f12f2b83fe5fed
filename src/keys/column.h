/* A borrowed view of one column, whatever container it came in.
 *
 * A column in several chunks has their common type, and no buffers of its own. So code that reads
 * buffers gets them from column_chunk or column_resolve. No chunk is empty. */
#ifndef CATENC_KEYS_COLUMN_H
#define CATENC_KEYS_COLUMN_H

#include "base/bounds.h"
#include "keys/key.h"

typedef enum {
    TYPE_REFUSED, /* an error when it is read */
    TYPE_NULL,
    TYPE_BOOLEAN,
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_FLOAT,
    TYPE_DECIMAL,
    TYPE_WIDE_UNSIGNED, /* of 128 bits; a signed one is a decimal with no places */
    TYPE_UUID,
    TYPE_INSTANT,     /* dates and timestamps */
    TYPE_OFFSET_TEXT, /* from here to TYPE_STRINGS, text */
    TYPE_VIEW_TEXT,
    TYPE_FIXED_TEXT,
    TYPE_TEXTS,
    TYPE_STRINGS,
    TYPE_TUPLE /* a cross: the ids of its parts */
} column_type;

typedef struct {
    const uint8_t *bits; /* NULL where every row is valid */
    size_t offset;
} validity;

typedef struct column {
    const char *name;
    const char *type_name; /* for TYPE_REFUSED */
    column_type type;
    bool is_untyped; /* bytes or plain strings, which may as well spell numbers as text */
    size_t width;    /* bytes a value or an offset; parts of a tuple */
    int64_t scale;   /* decimal places; nanoseconds in an instant's unit */
    size_t rows;
    size_t offset; /* of row 0 in `values` */
    const char *values;
    const char *text;           /* TYPE_OFFSET_TEXT */
    const void *const *buffers; /* TYPE_VIEW_TEXT's text, or TYPE_TUPLE's arrays of ids */
    validity valid;
    validity parent_valid;
    /* Where set, the values are indices into it. Neighbouring chunks may share their levels. */
    struct column *levels;
    bool has_levels_by_chunk; /* each chunk has its own, and uses nearly all of them */
    struct column *chunks;    /* owned; NULL for a column in one piece */
    size_t chunk_count;
    /* Of a chunk: the rows before it. Of levels: those of earlier chunks, and one more for each
     * set, which stands for an index that is out of range. */
    size_t start;
} column;

/* Keys are read, hashed and looked up this many at a time. */
enum { KEY_BLOCK = 256 };

typedef struct {
    _Alignas(64) key keys[KEY_BLOCK]; /* so that no vector of keys straddles two cache lines */
    char printed[KEY_BLOCK][CATENC_KEY_BUFFER]; /* the bytes of long keys that the column lacks */
} key_block;

/* Each reads the canonical keys of up to KEY_BLOCK rows: first + i, or first + picks[i]. */
void ce_column_read_keys(const column *source, size_t first, size_t count, bool exact,
                         key_block *block);
void ce_column_pick_keys(const column *source, size_t first, const uint32_t *picks, size_t count,
                         bool exact, key *keys, char printed[][CATENC_KEY_BUFFER]);
key ce_column_key(const column *source, size_t row, bool exact, char printed[CATENC_KEY_BUFFER]);

/* A row's key, for messages. */
quoted ce_quote_row(const column *source, size_t row);
/* A row as a lone row would give it: its text, or that of its key. */
catenc_text ce_row_text(const column *source, size_t row, char buffer[CATENC_KEY_BUFFER]);

typedef enum { READING_MISSING, READING_NUMBER, READING_OTHER } number_reading;

/* Reads a row as a number. Text that spells a number or a boolean is one; NaN is missing. */
number_reading ce_column_number(const column *source, size_t row, double *number);

/* Fills in the type, width and scale of an Arrow format. */
void ce_column_set_format(column *target, const char *format);

/* The size from which a column's floats no longer tell integers apart; else infinity. */
double ce_exact_float_limit(const column *source);
/* Whether any row holds a finite float of that size. */
bool ce_column_has_rounded_ids(const column *source);

/* For its type alone: the column, or its levels. */
static inline const column *column_values(const column *source) {
    return source->levels ? source->levels : source;
}

static inline bool column_is_text(const column *source) {
    return source->type >= TYPE_OFFSET_TEXT && source->type <= TYPE_STRINGS;
}

static inline bool column_is_integer(const column *source) {
    return source->type == TYPE_SIGNED || source->type == TYPE_UNSIGNED;
}

/* Runs `action(width, is_signed)` with constants, so that the compiler makes a loop for each. */
#define FOR_SIGN(source, width, action)                                                            \
    ((source)->type == TYPE_UNSIGNED ? action(width, false) : action(width, true))
#define FOR_INTEGER_TYPE(source, action)                                                           \
    ((source)->width == 8   ? FOR_SIGN(source, 8, action)                                          \
     : (source)->width == 4 ? FOR_SIGN(source, 4, action)                                          \
     : (source)->width == 2 ? FOR_SIGN(source, 2, action)                                          \
                            : FOR_SIGN(source, 1, action))

/* A column in one piece is its own only chunk. */
static inline const column *column_chunks(const column *source) {
    return source->chunks ? source->chunks : source;
}

static inline size_t column_chunk_count(const column *source) {
    return MAX(source->chunk_count, 1);
}

/* The chunk that holds `*row`, which then counts from that chunk's start. */
static inline const column *column_chunk(const column *source, size_t *row) {
    if (!source->chunks)
        return source;
    const column *found = source->chunks;
    for (size_t left = source->chunk_count; left > 1; left -= left / 2)
        found += found[left / 2].start <= *row ? left / 2 : 0;
    *row -= found->start;
    return found;
}

/* A run of rows that lie in one chunk. */
typedef struct {
    const column *chunk;
    size_t first; /* in the chunk */
    size_t count;
} column_run;

/* The longest such run from row `first`, of at most `most` rows. */
static inline column_run column_run_at(const column *source, size_t first, size_t most) {
    const column *chunk = column_chunk(source, &first);
    return (column_run){chunk, first, MIN(most, chunk->rows - first)};
}

static inline const char *run_values(column_run run) {
    return run.chunk->values + (run.chunk->offset + run.first) * run.chunk->width;
}

/* A bit for each null among up to 64 of the run's rows, from `first` on. */
uint64_t ce_run_nulls(column_run run, size_t first);

/* A loop over the run's null rows, which costs nothing for the others. */
#define FOR_EACH_NULL(run, row)                                                                    \
    for (size_t group = 0, end = column_has_nulls((run).chunk) ? (run).count : 0; group < end;     \
         group += 64)                                                                              \
        for (uint64_t nulls = ce_run_nulls(run, group), row;                                       \
             nulls && ((row) = group + (uint64_t)__builtin_ctzll(nulls), true);                    \
             nulls &= nulls - 1)

/* ---- For a chunk, or a column in one piece ---- */

/* Whether any of these rows may be null. */
bool ce_column_may_have_nulls(const column *source, size_t first, size_t count);

static inline bool column_has_nulls(const column *source) {
    return source->valid.bits || source->parent_valid.bits || source->type == TYPE_NULL;
}

static inline bool bit_is_set(const uint8_t *bits, size_t index) {
    return bits[index / 8] >> index % 8 & 1;
}

static inline bool column_is_null(const column *source, size_t row) {
    const validity *own = &source->valid;
    const validity *parent = &source->parent_valid;
    return (own->bits && !bit_is_set(own->bits, own->offset + row)) ||
           (parent->bits && !bit_is_set(parent->bits, parent->offset + row));
}

ALWAYS_INLINE int64_t load_integer(const char *value, size_t width, bool is_signed) {
    uint16_t half;
    switch (width) {
    case 1:
        return is_signed ? (int64_t)(int8_t)*value : (int64_t)(uint8_t)*value;
    case 2:
        memcpy(&half, value, sizeof half);
        return is_signed ? (int64_t)(int16_t)half : (int64_t)half;
    case 4:
        return is_signed ? (int64_t)(int32_t)load32(value) : (int64_t)load32(value);
    default:
        return (int64_t)load64(value);
    }
}

/* The stored integer of a row: a value, an index into levels, or a count of an instant's units. */
static inline int64_t column_integer(const column *source, size_t row) {
    return load_integer(source->values + (source->offset + row) * source->width, source->width,
                        source->type != TYPE_UNSIGNED);
}

/* Follows a row of any column into its chunk, and into that chunk's levels. NULL for a null row. */
static inline const column *column_resolve(const column *source, size_t *row) {
    source = column_chunk(source, row);
    if (source->type == TYPE_NULL || column_is_null(source, *row))
        return NULL;
    if (!source->levels)
        return source;
    *row = (size_t)column_integer(source, *row);
    source = source->levels;
    return *row >= source->rows || source->type == TYPE_NULL || column_is_null(source, *row)
               ? NULL
               : source;
}

enum { VIEW_BYTES = 16, VIEW_INLINE = 12 };

ALWAYS_INLINE catenc_text view_text(const column *source, const char *view) {
    size_t length = load32(view);
    if (length <= VIEW_INLINE)
        return (catenc_text){view + 4, length};
    return (catenc_text){(const char *)source->buffers[load32(view + 8)] + load32(view + 12),
                         length};
}

/* For a resolved row of the matching type. */
catenc_text ce_column_text(const column *source, size_t row);
double ce_column_float(const column *source, size_t row);
/* The key rule for any type but text and tuples. */
key ce_scalar_key(const column *source, size_t row, char printed[CATENC_KEY_BUFFER]);

/* A column of one row, which borrows `text`. */
static inline column text_column(const char *name, const catenc_text *text) {
    return (column){.name = name,
                    .type = TYPE_TEXTS,
                    .width = sizeof *text,
                    .rows = 1,
                    .values = (const char *)text};
}

#endif
