/* Keys that differ only in letter case, accents, width or blanks. */
#include "audit/audit.h"
#include "keys/unicode.h"

typedef struct {
    uint32_t commonest; /* of the keys that fold alike */
    uint32_t second;    /* or NO_ID */
} family;

typedef struct {
    dictionary *folded; /* an id is a family */
    family *families;
    byte_buffer text;
    size_t twins;     /* keys that are not their family's commonest */
    double twin_rows; /* and their rows */
    bool lacks_unicode;
} twin_search;

/* U+0300 to U+036F. Other marks, such as the vowels of Hindi and Thai, make another word. */
static bool is_accent(const unsigned char *pair) {
    return pair[1] >= 0x80 && (pair[0] == 0xCC || (pair[0] == 0xCD && pair[1] < 0xB0));
}

/* Goes further than folded(): accents and all blanks are dropped too. */
static void fold(twin_search *search, catenc_text text) {
    byte_buffer *folded = &search->text;
    search->lacks_unicode |= ce_check_foldable(text, "", -1, NULL) != CATENC_OK;
    size_t length = text.length;
    do {
        folded->length = 0;
        if (!ce_buffer_extend(folded, length))
            return;
        length = ce_fold_text(text, FOLD_DECOMPOSED, folded->data, length);
    } while (length > folded->length);
    folded->length = 0;
    for (size_t i = 0; i < length; i++) {
        if (i + 1 < length && is_accent((const unsigned char *)folded->data + i))
            i++;
        else if (folded->data[i] != ' ')
            folded->data[folded->length++] = folded->data[i];
    }
}

static catenc_status join_family(twin_search *search, const double *counts, uint32_t id,
                                 catenc_error *error) {
    uint32_t known = search->folded->size;
    uint32_t place;
    if (search->text.failed)
        return FAIL_MEMORY(error);
    RESERVE(search->families, known + 1, error);
    /* Folding can lengthen a key past the limit, and then its start must do. */
    TRY(ce_dictionary_add(
        search->folded, ce_key_of_bytes(search->text.data, MIN(search->text.length, MAX_KEY_BYTES)),
        &place, error));
    family *own = &search->families[place];
    if (place == known) {
        *own = (family){id, NO_ID};
        return CATENC_OK;
    }
    uint32_t lesser = counts[id] > counts[own->commonest] ? own->commonest : id;
    own->commonest = lesser == id ? own->commonest : id;
    if (own->second == NO_ID || counts[lesser] > counts[own->second])
        own->second = lesser;
    search->twins++;
    search->twin_rows += counts[lesser];
    return CATENC_OK;
}

static void say_twins(audit_report *report, const twin_search *search, const double *counts) {
    leaders largest = {0};
    for (uint32_t place = 0; place < search->folded->size; place++)
        if (search->families[place].second != NO_ID)
            ce_leaders_offer(&largest, place, counts[search->families[place].second]);
    double share = search->twin_rows / ce_pool_weight(report->model, report->vocabulary);
    SAY(report,
        "twins: %zu key%s, in %s of the %s, differ%s from another only in letter case, accents "
        "or blanks",
        search->twins, search->twins == 1 ? "" : "s", ce_percent(share).text,
        counted_things(report->model, report->vocabulary), search->twins == 1 ? "s" : "");
    for (size_t i = 0; i < largest.count; i++) {
        const family *twins = &search->families[largest.ids[i]];
        SAY(report, i == 0 ? ", as in " : "; ");
        ce_say_key(report, twins->commonest);
        SAY(report, " (%s) and ", few_digits(counts[twins->commonest]).text);
        ce_say_key(report, twins->second);
        SAY(report, " (%s)", few_digits(counts[twins->second]).text);
    }
    ADVISE(report, "if they mean the same, spell them one way, both in training and in serving, or "
                   "use folded()");
    ce_add_finding(report, NULL, "twins", LEVEL_WARNING, (double)search->twins, NAN);
}

catenc_status ce_check_twins(audit_report *report, catenc_error *error) {
    const dictionary *keys = report->model->dictionaries[report->vocabulary];
    const double *counts = report->model->vocabularies[report->vocabulary].counts;
    twin_search search = {0};
    catenc_status status = ce_dictionary_create(&search.folded, error);
    for (uint32_t id = 0; status == CATENC_OK && id < keys->size; id++) {
        char buffer[NUMBER_TEXT];
        if (id == keys->missing_id)
            continue;
        fold(&search, ce_key_text(dictionary_key(keys, id), buffer));
        status = join_family(&search, counts, id, error);
    }
    if (status == CATENC_OK && search.twins > 0)
        say_twins(report, &search, counts);
    if (search.lacks_unicode) {
        SAY(report, "this build lacks utf8proc, so only ASCII letters were compared for twins");
        ADVISE(report, "install libutf8proc-dev, and build catenc again");
        ce_add_finding(report, NULL, "unicode", LEVEL_NOTE, NAN, NAN);
    }
    ce_dictionary_free(search.folded);
    ce_release(search.families);
    ce_release(search.text.data);
    return status;
}
