#include "terms/members.h"

#include <assert.h>

#include "base/platform.h"
#include "base/text.h"
#include "dictionary/lookup.h"
#include "keys/list_text.h"
#include "terms/made_text.h"

static catenc_status parse_separator(scanner *input, key_step *step) {
    if (!ce_scan_mark(input, ','))
        return CATENC_OK;
    TRY(ce_scan_word(input, "sep=, as in each(tags, sep=\"|\")"));
    if (!ce_scan_is(input, "sep") || !ce_scan_mark(input, '='))
        return FAIL_HERE(input, "the one option of each is sep=, as in each(tags, sep=\"|\")");
    TRY(ce_scan_word(input, "a separator in double quotes"));
    if (input->word.length == 0)
        return FAIL_HERE(input, "sep cannot be empty; give the text between the members");
    return ce_scan_copy(input, &step->text);
}

static void print_separator(const key_step *step, byte_buffer *text) {
    if (!step->text)
        return;
    ce_buffer_append_string(text, ", sep=");
    ce_print_word(text, step->text);
}

const key_function ce_function_each = {.name = "each",
                                       .reads = READ_LISTS,
                                       .has_members = true,
                                       .parse = parse_separator,
                                       .print = print_separator};
const key_function ce_function_words = {.name = "words", .reads = READ_LISTS, .has_members = true};

static bool splits_words(const key_term *term) {
    return term->steps[term->step_count - 1].function == &ce_function_words;
}

catenc_status ce_member_reader_create(const key_term *term, const term_rules *rules,
                                      member_reader **created, catenc_error *error) {
    assert(term_has_members(term));
    ALLOCATE(*created, 1, error);
    member_reader *reader = *created;

    reader->term = term;
    reader->rules = *rules;
    reader->separator = text_of(term->steps[term->step_count - 1].text);
    reader->gaps = term->step_count == 1 && !splits_words(term) ? rules->missing_keys : NULL;
    ALLOCATE_UNSET(reader->step_room, term_room(term), error);
    return ce_dictionary_create(&reader->met, error);
}

void ce_member_reader_free(member_reader *reader) {
    if (!reader)
        return;
    ce_dictionary_free(reader->met);
    ce_word_splitter_clear(&reader->words);
    ce_release(reader->step_room);
    ce_release(reader->item_room);
    ce_release(reader->last_rows);
    ce_release(reader->ids);
    ce_release(reader->item_ids);
    ce_release(reader);
}

/* Nearly every member is there already, and finding is the quicker. */
static catenc_status find_or_add(dictionary *met, key *keys, size_t count, uint32_t *ids,
                                 catenc_error *error) {
    row_list longs;
    row_list absent;
    uint32_t places[KEY_BLOCK];
    miss misses[KEY_BLOCK];
    ce_list_long_keys(keys, count, &longs);
    ce_dictionary_probe(met, keys, count, &longs, places, ids, &absent);
    for (size_t i = 0; i < absent.count; i++)
        misses[i] = (miss){keys[absent.rows[i]], absent.rows[i], places[absent.rows[i]]};
    return absent.count > 0
               ? ce_dictionary_add_misses(met, misses, absent.count, met->mask, ids, error)
               : CATENC_OK;
}

catenc_status ce_member_reader_drain(member_reader *reader, catenc_error *error) {
    const size_t count = reader->waiting;
    uint32_t found[KEY_BLOCK];
    reader->waiting = reader->waiting_bytes = 0;
    if (!reader->ends)
        return ce_dictionary_add_block(reader->met, reader->keys, count, found, error);
    TRY(find_or_add(reader->met, reader->keys, count, found, error));
    RESERVE(reader->last_rows, reader->met->size, error);
    RESERVE_UNSET(reader->ids, reader->id_count + count, error);
    uint32_t *last_rows = reader->last_rows;
    uint32_t *ids = reader->ids;
    size_t *ends = reader->ends;
    size_t kept = reader->id_count;
    /* A member is a repeat if this row was the last to have it. Rows count from 1, as 0 is none. */
    for (size_t i = 0; i < count; i++) {
        const uint32_t row = reader->rows[i];
        ids[kept] = found[i];
        kept += last_rows[found[i]] != row;
        last_rows[found[i]] = row;
        ends[row - 1] = kept;
    }
    reader->id_count = kept;
    return CATENC_OK;
}

ALWAYS_INLINE catenc_status enqueue(member_reader *reader, key member, catenc_error *error) {
    reader->has_member = true;
    reader->keys[reader->waiting] = member;
    reader->rows[reader->waiting] = reader->row;
    return ++reader->waiting == KEY_BLOCK ? ce_member_reader_drain(reader, error) : CATENC_OK;
}

/* A long key's bytes may not outlive the call, so it is copied, or else looked up at once. */
static catenc_status enqueue_long(member_reader *reader, key member, catenc_error *error) {
    if (member.length > WAITING_BYTES - reader->waiting_bytes) {
        TRY(ce_check_key_length(member, reader->term->column, reader->rules.first_row, error));
        TRY(enqueue(reader, member, error));
        return ce_member_reader_drain(reader, error);
    }
    member.data = memcpy(reader->bytes + reader->waiting_bytes, member.data, member.length);
    reader->waiting_bytes += member.length;
    return enqueue(reader, member, error);
}

ALWAYS_INLINE catenc_status add_member(member_reader *reader, key member, catenc_error *error) {
    const bool is_empty = member.tail == inline_key(0, 0, 0).tail;
    if (is_empty || key_is_missing(member) || stands_for_missing(reader->gaps, member))
        return CATENC_OK;
    return key_is_long(member) ? enqueue_long(reader, member, error)
                               : enqueue(reader, member, error);
}

static catenc_status add_words(member_reader *reader, catenc_text text, catenc_error *error) {
    TRY(ce_split_words(&reader->words, text, reader->term->column, reader->rules.first_row, error));
    const word_splitter words = reader->words;
    const uint32_t row = reader->row;
    size_t waiting = reader->waiting; /* in a register, but for the odd word that needs a call */
    for (size_t i = 0; i < words.count; i++) {
        const key word = word_key(&words, i);
        if (__builtin_expect(key_is_long(word) || waiting + 1 == KEY_BLOCK, 0)) {
            reader->waiting = waiting;
            TRY(add_member(reader, word, error));
            waiting = reader->waiting;
            continue;
        }
        reader->keys[waiting] = word;
        reader->rows[waiting++] = row;
    }
    reader->waiting = waiting;
    reader->has_member |= words.count > 0;
    return CATENC_OK;
}

ALWAYS_INLINE catenc_status add_piece(member_reader *reader, catenc_text piece,
                                      catenc_error *error) {
    const key_term *term = reader->term;
    if (term->step_count > 1)
        TRY(ce_apply_steps(term, &reader->rules, reader->step_room, &piece, error));
    if (splits_words(term))
        return add_words(reader, piece, error);
    return add_member(reader, text_key(piece.data, piece.length, reader->rules.exact), error);
}

/* For an item that has met the key rule. */
static catenc_status add_pieces(member_reader *reader, catenc_text item, catenc_error *error) {
    const catenc_text separator = reader->separator;
    while (item.length > 0) {
        const char *cut = separator.length == 1 ? memchr(item.data, *separator.data, item.length)
                          : separator.data
                              ? memmem(item.data, item.length, separator.data, separator.length)
                              : NULL;
        const size_t length = cut ? (size_t)(cut - item.data) : item.length;
        TRY(add_piece(reader, (catenc_text){item.data, length}, error));
        const size_t taken = cut ? length + separator.length : length;
        item = (catenc_text){item.data + taken, item.length - taken};
    }
    return CATENC_OK;
}

static bool cuts_items(const member_reader *reader) {
    return reader->separator.data || splits_words(reader->term);
}

static bool takes_keys(const member_reader *reader) {
    return !cuts_items(reader) && reader->term->step_count == 1;
}

ALWAYS_INLINE catenc_status add_item(member_reader *reader, catenc_text item, catenc_error *error) {
    if (!cuts_items(reader))
        return add_piece(reader, item, error);
    char buffer[NUMBER_TEXT];
    return add_pieces(reader, ce_canonical_text(item, &reader->rules, buffer), error);
}

static void start_row(member_reader *reader) {
    reader->row++;
    reader->has_member = false;
}

static catenc_status end_row(member_reader *reader, catenc_error *error) {
    return reader->has_member ? CATENC_OK : enqueue(reader, MISSING_KEY, error);
}

static catenc_status add_spelling(member_reader *reader, catenc_text spelling,
                                  catenc_error *error) {
    list_text list;
    if (ce_list_text_open(spelling, !cuts_items(reader), &list)) {
        RESERVE_UNSET(reader->item_room, spelling.length, error);
        for (catenc_text item; ce_list_text_next(&list, reader->item_room, &item);)
            TRY(add_item(reader, item, error));
        return CATENC_OK;
    }
    if (cuts_items(reader))
        return add_pieces(reader, spelling, error);
    return FAIL_AT(error, reader->rules.first_row, CATENC_BAD_DATA,
                   "column %s has %s, which is not a list such as [\"a\", \"b\"]; for text with "
                   "separators, give each its sep=, as in each(tags, sep=\"|\")",
                   ce_quote_name(reader->term->column).text,
                   ce_quote(spelling.data, spelling.length).text);
}

catenc_status ce_read_members_of_text(member_reader *reader, catenc_text spelling,
                                      catenc_error *error) {
    char buffer[NUMBER_TEXT];
    start_row(reader);
    spelling = ce_canonical_text(spelling, &reader->rules, buffer);
    if (spelling.length > 0)
        TRY(add_spelling(reader, spelling, error));
    return end_row(reader, error);
}

catenc_status ce_read_members_of_list(member_reader *reader, const column *items, size_t first,
                                      size_t count, catenc_error *error) {
    start_row(reader);
    for (size_t at = first; at < first + count; at++) {
        char buffer[CATENC_KEY_BUFFER];
        if (takes_keys(reader))
            TRY(add_member(reader, ce_column_key(items, at, reader->rules.exact, buffer), error));
        else
            TRY(add_item(reader, ce_row_text(items, at, buffer), error));
    }
    return end_row(reader, error);
}

/* The stretch of items that holds those of the rows, or none if it is mostly others. */
static column items_of_rows(const list_chunk *chunk, size_t first, size_t count, size_t *lowest,
                            size_t *total) {
    size_t end = 0;
    *lowest = SIZE_MAX;
    *total = 0;
    for (size_t row = first, item, length; row < first + count; row++) {
        if (!list_items(chunk, row, &item, &length))
            return (column){0};
        *lowest = length > 0 ? MIN(*lowest, item) : *lowest;
        end = length > 0 ? MAX(end, item + length) : end;
        *total += length;
    }
    if (*total == 0 || end - *lowest > 2 * *total)
        return (column){0};
    column items = chunk->items;
    items.rows = end - *lowest;
    items.offset += *lowest;
    items.valid.offset += *lowest;
    return items;
}

catenc_status ce_read_members_of_lists(member_reader *reader, const list_chunk *chunk, size_t first,
                                       size_t count, bool *are_read, catenc_error *error) {
    size_t lowest, total;
    *are_read = false;
    if (!takes_keys(reader) || count < KEY_BLOCK)
        return CATENC_OK;
    const column items = items_of_rows(chunk, first, count, &lowest, &total);
    if (items.rows == 0)
        return CATENC_OK;
    TRY(ce_member_reader_drain(reader, error));
    RESERVE_UNSET(reader->item_ids, items.rows, error);
    const lookup search = {&items, reader->rules.exact, .chance.missing_keys = reader->gaps};
    if (ce_lookup_add(search, reader->met, NULL, 1, reader->item_ids, NULL) != CATENC_OK)
        return CATENC_OK; /* going by rows will name the row */
    uint32_t missing;
    TRY(ce_dictionary_add(reader->met, MISSING_KEY, &missing, error));
    const uint32_t empty = dictionary_find(reader->met, inline_key(0, 0, 0));
    RESERVE(reader->last_rows, reader->met->size, error);
    RESERVE_UNSET(reader->ids, reader->id_count + total + count + 1, error);
    uint32_t *last_rows = reader->last_rows;
    uint32_t *ids = reader->ids;
    size_t kept = reader->id_count;
    for (size_t place = first, item, length; place < first + count; place++) {
        const uint32_t row = ++reader->row;
        const size_t start = kept;
        list_items(chunk, place, &item, &length);
        for (size_t i = 0; i < length; i++) {
            const uint32_t id = ids[kept] = reader->item_ids[item - lowest + i];
            kept += (last_rows[id] != row) & (id != missing) & (id != empty);
            last_rows[id] = row;
        }
        ids[kept] = missing;
        reader->ends[row - 1] = kept += kept == start;
    }
    reader->id_count = kept;
    *are_read = true;
    return CATENC_OK;
}

catenc_status ce_member_reader_reserve(member_reader *reader, catenc_error *error) {
    /* A block's repeats take room until they are found out. */
    TRY(ce_dictionary_reserve(reader->met, USUAL_MEMBERS + KEY_BLOCK, error));
    RESERVE_UNSET(reader->met->arena, USUAL_ROW_BYTES, error);
    RESERVE_UNSET(reader->item_room, USUAL_ROW_BYTES, error);
    return splits_words(reader->term)
               ? ce_word_splitter_reserve(&reader->words, USUAL_ROW_BYTES, error)
               : CATENC_OK;
}

catenc_status ce_read_lone_members(member_reader *reader, catenc_text spelling,
                                   catenc_error *error) {
    ce_dictionary_truncate(reader->met, 0);
    reader->waiting = reader->waiting_bytes = 0;
    TRY(ce_read_members_of_text(reader, spelling, error));
    return ce_member_reader_drain(reader, error);
}
