#include "csv/name_matching.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { SAME_FOLDED = 1, SAME_TRIMMED, IDENTICAL };
enum { NAMES_SHOWN = 6 };

static int compare_folded(const void *a, const void *b) {
    return strcmp(((const wanted_name *)a)->folded, ((const wanted_name *)b)->folded);
}

catenc_status name_matcher_init(name_matcher *matcher, const string_list *names,
                                catenc_error *error) {
    *matcher = (name_matcher){0};
    ALLOCATE(matcher->wanted, names->count, error);
    matcher->count = names->count;
    for (size_t i = 0; i < names->count; i++) {
        matcher->wanted[i] = (wanted_name){.name = names->items[i], .index = i};
        text_fold(text_of(names->items[i]), &matcher->folded);
        TRY(ce_buffer_finish(&matcher->folded, &matcher->wanted[i].folded, error));
    }
    qsort(matcher->wanted, matcher->count, sizeof *matcher->wanted, compare_folded);
    return CATENC_OK;
}

void name_matcher_free(name_matcher *matcher) {
    for (size_t i = 0; i < matcher->count; i++)
        ce_release(matcher->wanted[i].folded);
    ce_release(matcher->wanted);
    ce_release(matcher->value.data);
    ce_release(matcher->folded.data);
}

catenc_text csv_column_name(const csv_record *header, size_t column, byte_buffer *room) {
    catenc_text field = csv_field(header, column);
    room->length = 0;
    if (!ce_buffer_extend(room, field.length))
        return text_of("");
    catenc_text name = csv_unquote(field, room->data);
    memmove(room->data, name.data, name.length);
    room->data[name.length] = '\0';
    return (catenc_text){room->data, name.length};
}

static size_t first_not_below(const name_matcher *matcher, const char *folded) {
    size_t low = 0;
    for (size_t high = matcher->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(matcher->wanted[middle].folded, folded) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void offer_field(wanted_name *wanted, catenc_text name, size_t column) {
    int likeness = SAME_FOLDED;
    if (text_equals(name, wanted->name))
        likeness = IDENTICAL;
    else if (text_equals(text_trim(name), wanted->name))
        likeness = SAME_TRIMMED;
    if (likeness > wanted->likeness) {
        wanted->likeness = likeness;
        wanted->position = column;
    }
    if (likeness == wanted->likeness)
        wanted->rival = column;
}

size_t name_matcher_count(name_matcher *matcher, const csv_record *record) {
    enum { LONGEST_NAME = 64 * 1024 };
    size_t found = 0;
    for (size_t i = 0; i < matcher->count; i++)
        matcher->wanted[i].likeness = 0;
    for (size_t column = 0; column < record->width; column++) {
        if (csv_field(record, column).length > LONGEST_NAME)
            continue;
        catenc_text name = csv_column_name(record, column, &matcher->value);
        text_fold(name, &matcher->folded);
        if (matcher->folded.failed)
            break;
        catenc_text folded = {matcher->folded.data, matcher->folded.length};
        for (size_t i = first_not_below(matcher, folded.data);
             i < matcher->count && text_equals(folded, matcher->wanted[i].folded); i++) {
            found += matcher->wanted[i].likeness == 0;
            offer_field(&matcher->wanted[i], name, column);
        }
    }
    return found;
}

static catenc_status fail_absent(name_matcher *matcher, const csv_record *header, const char *name,
                                 catenc_error *error) {
    suggestion nearest = {.word = name};
    quoted guess = {""};
    byte_buffer shown = {0};
    for (size_t column = 0; column < header->width; column++) {
        catenc_text candidate = csv_column_name(header, column, &matcher->value);
        suggestion before = nearest;
        ce_suggestion_offer(&nearest, candidate.data);
        if (nearest.best && (!before.best || nearest.distance < before.distance))
            guess = ce_quote(candidate.data, candidate.length);
        if (column < NAMES_SHOWN)
            ce_buffer_print(&shown, "%s%s", column > 0 ? ", " : "",
                            ce_quote(candidate.data, candidate.length).text);
    }
    if (header->width > NAMES_SHOWN)
        ce_buffer_print(&shown, " and %u more", header->width - NAMES_SHOWN);
    if (nearest.best)
        ce_describe(error, -1, "there is no column %s; did you mean %s?", ce_quote_name(name).text,
                    guess.text);
    else
        ce_describe(
            error, -1, "there is no column %s; the %s has %s%s", ce_quote_name(name).text,
            matcher->is_header_certain ? "table" : "header", shown.data ? shown.data : "others",
            matcher->is_header_certain
                ? ""
                : ". If that is not the header, see --delimiter, --skip-rows and --no-header");
    ce_release(shown.data);
    return CATENC_NO_COLUMN;
}

catenc_status name_matcher_place(name_matcher *matcher, const csv_record *header, size_t *positions,
                                 catenc_error *error) {
    name_matcher_count(matcher, header);
    if (matcher->value.failed || matcher->folded.failed)
        return FAIL_MEMORY(error);
    const wanted_name *faulty = NULL;
    for (size_t i = 0; i < matcher->count; i++) {
        const wanted_name *wanted = &matcher->wanted[i];
        positions[wanted->index] = wanted->position;
        bool placed = wanted->likeness > 0 && wanted->rival == wanted->position;
        if (!placed && (!faulty || wanted->index < faulty->index))
            faulty = wanted;
    }
    if (!faulty)
        return CATENC_OK;
    if (faulty->likeness == 0)
        return fail_absent(matcher, header, faulty->name, error);
    return FAIL(error, CATENC_BAD_DATA, "columns %zu and %zu are both named %s; rename one of them",
                faulty->position + 1, faulty->rival + 1, ce_quote_name(faulty->name).text);
}

int compare_strings(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
