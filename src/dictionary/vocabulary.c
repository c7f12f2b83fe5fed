#include "dictionary/vocabulary.h"

#include "dictionary/order.h"

catenc_status ce_vocabulary_sort(const vocabulary *keys, uint32_t **sorted, catenc_error *error) {
    if (keys->part_count == 1)
        return ce_sorted_ids(keys->index, sorted, error);
    return ce_sorted_tuples(keys->index, keys->parts, keys->part_count, sorted, error);
}

void ce_vocabulary_print(const vocabulary *keys, uint32_t id, const char *separator,
                         const char *missing, byte_buffer *text) {
    for (size_t part = 0; part < keys->part_count; part++) {
        char buffer[NUMBER_TEXT];
        catenc_text printed = ce_key_text(vocabulary_key(keys, id, part), buffer);
        ce_buffer_append_string(text, part > 0 ? separator : "");
        if (printed.data)
            ce_buffer_append(text, printed.data, printed.length);
        else
            ce_buffer_append_string(text, missing);
    }
}
