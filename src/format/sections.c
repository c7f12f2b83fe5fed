#include "format/sections.h"

void ce_put_plan(byte_buffer *file, const fit_plan *plan) {
    if (!ce_plan_is_in_format_1(plan))
        ce_file_needs_format_2(file);
    size_t mark = ce_section_begin(file, "OPTS");
    ce_print_fit_options(&plan->options, file);
    ce_section_end(file, mark);
    mark = ce_section_begin(file, "FEAT");
    for (size_t i = 0; i < plan->feature_count; i++) {
        ce_plan_print_feature(&plan->features[i], true, file);
        ce_buffer_append_string(file, "\n");
    }
    ce_section_end(file, mark);
}

static catenc_status get_text(reader *file, const char *tag, char **text, catenc_error *error) {
    reader section = ce_get_section(file, tag);
    size_t length = (size_t)(section.end - section.at);
    if (section.failed || memchr(section.at, '\0', length))
        return FAIL_MALFORMED(error);
    *text = ce_duplicate_text(section.at, length);
    return *text ? CATENC_OK : FAIL_MEMORY(error);
}

catenc_status ce_get_plan(reader *file, const feature_kind *const *kinds, fit_plan **plan,
                          catenc_error *error) {
    char *options = NULL;
    char *features = NULL;
    catenc_status status = get_text(file, "OPTS", &options, error);
    if (status == CATENC_OK)
        status = get_text(file, "FEAT", &features, error);
    catenc_error reason;
    if (status == CATENC_OK &&
        (status = ce_plan_parse(kinds, features, options, plan, &reason)) == CATENC_NO_MEMORY)
        status = FAIL_MEMORY(error);
    ce_release(options);
    ce_release(features);
    if (status == CATENC_BAD_USAGE || status == CATENC_PAST_LIMIT)
        return FAIL(
            error, CATENC_BAD_FILE,
            "the file's features cannot be read (%.*s), so it is damaged or from a newer catenc; "
            "upgrade catenc, or make the file again",
            (int)MIN(strcspn(reason.message, ";\n"), 300), reason.message);
    return status;
}

/* A key's first byte says what follows it. Values up to SHORT_TEXT are the length of its bytes. */
enum { SHORT_TEXT = 252, MARK_LONG_TEXT, MARK_INTEGER, MARK_MISSING };

static void put_key(byte_buffer *file, key value) {
    char buffer[NUMBER_TEXT];
    uint32_t length = value.length;
    catenc_text body = {(const char *)&value.word, sizeof value.word};
    if (value.tail != TAIL_INTEGER)
        body = ce_key_text(value, buffer);
    unsigned char mark = value.tail == TAIL_INTEGER ? MARK_INTEGER
                         : !body.data               ? MARK_MISSING
                         : body.length > SHORT_TEXT ? MARK_LONG_TEXT
                                                    : (unsigned char)body.length;
    size_t header = mark == MARK_LONG_TEXT ? 1 + sizeof length : 1;
    char *room = ce_buffer_extend(file, header + body.length);
    if (!room)
        return;
    room[0] = (char)mark;
    memcpy(room + 1, &length, header - 1);
    if (body.data)
        memcpy(room + header, body.data, body.length);
}

void ce_put_keys(byte_buffer *file, const char *tag, const dictionary *index) {
    size_t mark = ce_section_begin(file, tag);
    ce_put_integer(file, index ? index->size : 0);
    for (uint32_t id = 0; index && id < index->size; id++)
        put_key(file, dictionary_key(index, id));
    ce_section_end(file, mark);
}

static key get_key(reader *section) {
    const char *first = ce_get_bytes(section, 1, 1);
    size_t length = first ? (unsigned char)*first : MARK_MISSING;
    if (length == MARK_MISSING)
        return MISSING_KEY;
    if (length == MARK_INTEGER)
        return integer_key((int64_t)ce_get_integer(section, UINT64_MAX));
    if (length == MARK_LONG_TEXT) {
        const char *stated = ce_get_bytes(section, 1, sizeof(uint32_t));
        length = stated ? load32(stated) : 0;
        section->failed |= length > MAX_KEY_BYTES;
    }
    const char *bytes = ce_get_bytes(section, length, 1);
    /* Any other key 0 is written as an integer, so this text is free to stand for it. */
    if (bytes && length == 1 && *bytes == '0')
        return FORGOTTEN_KEY;
    return bytes ? ce_key_of_bytes(bytes, length) : MISSING_KEY;
}

catenc_status ce_get_keys(reader *file, const char *tag, dictionary **index, catenc_error *error) {
    reader section = ce_get_section(file, tag);
    size_t count =
        ce_get_integer(&section, MIN((size_t)(section.end - section.at), MAX_CATEGORIES));
    ce_dictionary_free(*index);
    *index = NULL;
    TRY(ce_dictionary_create(index, error));
    TRY(ce_dictionary_reserve(*index, count, error));
    for (size_t first = 0; first < count && !section.failed; first += KEY_BLOCK) {
        key keys[KEY_BLOCK];
        uint32_t ids[KEY_BLOCK];
        size_t size = MIN(KEY_BLOCK, count - first);
        for (size_t i = 0; i < size; i++)
            keys[i] = get_key(&section);
        TRY(ce_dictionary_add_block(*index, keys, size, ids, error));
    }
    return ce_reader_close(&section, (*index)->size == count, error);
}

void ce_put_vocabularies(byte_buffer *file, dictionary *const *dictionaries, size_t count) {
    for (size_t i = 0; i < count; i++)
        ce_put_keys(file, "KEYS", dictionaries[i]);
}

static bool holds_tuples(const vocabulary *keys) {
    for (uint32_t id = 0; id < keys->index->size; id++) {
        key tuple = dictionary_key(keys->index, id);
        char buffer[NUMBER_TEXT];
        if (tuple.tail == TAIL_INTEGER || ce_key_text(tuple, buffer).length != 4 * keys->part_count)
            return false;
        for (size_t part = 0; part < keys->part_count; part++)
            if (vocabulary_part_id(keys, id, part) >= keys->parts[part]->size)
                return false;
    }
    return true;
}

catenc_status ce_get_vocabularies(reader *file, const fit_plan *plan, size_t count,
                                  dictionary **dictionaries, catenc_error *error) {
    for (size_t i = 0; i < count; i++) {
        TRY(ce_get_keys(file, "KEYS", &dictionaries[i], error));
        vocabulary keys = plan_vocabulary(plan, dictionaries, i);
        if (keys.part_count > 1 && !holds_tuples(&keys))
            return FAIL_MALFORMED(error);
    }
    return CATENC_OK;
}
