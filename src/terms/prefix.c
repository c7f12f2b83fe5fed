/* prefix(zip, 3): the first characters of the key. */
#include "base/text.h"
#include "terms/made_text.h"

static catenc_status parse(scanner *input, key_step *step) {
    if (!ce_scan_mark(input, ','))
        return FAIL_HERE(input, "prefix needs a number of characters, as in prefix(zip, 3)");
    TRY(ce_scan_word(input, "a number of characters"));
    int64_t count;
    if (!ce_parse_integer(input->word.data, input->word.length, &count) || count < 1 ||
        count > MAX_KEY_BYTES)
        return FAIL_HERE(input,
                         "prefix needs a whole number of characters from 1 to %d, as in "
                         "prefix(zip, 3)",
                         MAX_KEY_BYTES);
    ALLOCATE(step->numbers, 1, input->error);
    step->numbers[step->number_count++] = (double)count;
    return CATENC_OK;
}

static void print(const key_step *step, byte_buffer *text) {
    ce_buffer_print(text, ", %d", (int)step->numbers[0]);
}

static catenc_status derive_text(const key_step *step, const char *name, const term_rules *rules,
                                 catenc_text *text, char *room, catenc_error *error) {
    (void)name, (void)error;
    *text = ce_canonical_text(*text, rules, room);
    size_t end = 0;
    for (int left = (int)step->numbers[0]; left > 0 && end < text->length; left--)
        end += text->data[end] & 0x80 ? character_length(text->data + end, text->length - end) : 1;
    text->length = end;
    return CATENC_OK;
}

const key_function ce_function_prefix = {.name = "prefix",
                                         .parse = parse,
                                         .print = print,
                                         .derive = ce_derive_by_text,
                                         .derive_text = derive_text,
                                         .room_bytes = NUMBER_TEXT};
