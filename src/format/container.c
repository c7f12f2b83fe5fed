#include "format/container.h"

#include <assert.h>

#include "base/hash.h"
#include "base/memory.h"

/* Like PNG's, the magic number shows at once if a transfer has changed line ends or high bits. */
static const char magic[8] = {'\x89', 'C', 'A', 'T', 'E', 'N', 'C', '\n'};

/* Version 2 is version 1 with more sections, and more words in its features. A file has the lowest
 * that can hold it. */
enum { FIRST_VERSION = 1, FORMAT_VERSION = 2 };
enum { KIND_AT = 8, VERSION_AT = 12, LENGTH_AT = 16, HEADER_BYTES = 24, CHECKSUM_BYTES = 4 };
enum { TAG_BYTES = 4 };

static const struct {
    const char *tag;
    const char *name;
    const char *use;
} kinds[] = {
    [FILE_MODEL] = {"MODL", "model", "it is for transforming rows"},
    [FILE_TALLY] = {"TALY", "tally", "merge it to make a model"},
    [FILE_HISTORY] = {"HIST", "history", "it is the state of point-in-time features"},
};

void ce_put_integer(byte_buffer *file, uint64_t value) {
    ce_buffer_append(file, &value, sizeof value);
}

void ce_put_numbers(byte_buffer *file, const double *values, size_t count) {
    ce_buffer_append(file, values, count * sizeof *values);
}

void ce_file_begin(byte_buffer *file, file_kind kind) {
    uint32_t version = FIRST_VERSION;
    ce_buffer_append(file, magic, sizeof magic);
    ce_buffer_append(file, kinds[kind].tag, TAG_BYTES);
    ce_buffer_append(file, &version, sizeof version);
    ce_put_integer(file, 0);
}

size_t ce_section_begin(byte_buffer *file, const char *tag) {
    assert(strlen(tag) == TAG_BYTES);
    ce_buffer_append(file, tag, TAG_BYTES);
    ce_put_integer(file, 0);
    return file->length;
}

void ce_file_needs_format_2(byte_buffer *file) {
    const uint32_t version = FORMAT_VERSION;
    if (!file->failed)
        memcpy(file->data + VERSION_AT, &version, sizeof version);
}

size_t ce_optional_section_begin(byte_buffer *file, const char *tag) {
    ce_file_needs_format_2(file);
    return ce_section_begin(file, tag);
}

void ce_section_end(byte_buffer *file, size_t mark) {
    assert(file->failed || (mark > HEADER_BYTES && mark <= file->length));
    uint64_t length = file->length - mark;
    if (!file->failed)
        memcpy(file->data + mark - sizeof length, &length, sizeof length);
}

catenc_status ce_file_finish(byte_buffer *file, void **bytes, size_t *size, catenc_error *error) {
    uint64_t length = file->length + CHECKSUM_BYTES;
    if (!file->failed) {
        memcpy(file->data + LENGTH_AT, &length, sizeof length);
        uint32_t checksum = ce_crc32(file->data, file->length);
        ce_buffer_append(file, &checksum, sizeof checksum);
    }
    char *sealed = NULL;
    catenc_status status = ce_buffer_finish(file, &sealed, error);
    *bytes = sealed;
    *size = sealed ? length : 0;
    return status;
}

bool ce_has_magic(const void *bytes, size_t size) {
    return size > 0 && memcmp(bytes, magic, MIN(size, sizeof magic)) == 0;
}

static catenc_status check_kind(const char *tag, file_kind wanted, catenc_error *error) {
    if (memcmp(tag, kinds[wanted].tag, TAG_BYTES) == 0)
        return CATENC_OK;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        if (memcmp(tag, kinds[kind].tag, TAG_BYTES) == 0)
            return FAIL(error, CATENC_BAD_FILE, "the file holds a %s, not a %s; %s",
                        kinds[kind].name, kinds[wanted].name, kinds[kind].use);
    return FAIL_MALFORMED(error);
}

catenc_status ce_file_open(const void *bytes, size_t size, file_kind kind, reader *file,
                           catenc_error *error) {
    const char *start = bytes;
    if (!ce_has_magic(bytes, size))
        return FAIL(error, CATENC_BAD_FILE, "the file is %s a catenc %s; check the path",
                    size == 0 ? "empty, and not" : "not", kinds[kind].name);
    if (size >= LENGTH_AT && load32(start + VERSION_AT) > FORMAT_VERSION)
        return FAIL(error, CATENC_BAD_FILE,
                    "the file has format version %u, so it is from a newer catenc than this one, "
                    "which reads up to version %d; upgrade catenc",
                    load32(start + VERSION_AT), FORMAT_VERSION);
    if (size < HEADER_BYTES + CHECKSUM_BYTES || size < load64(start + LENGTH_AT))
        return FAIL(error, CATENC_BAD_FILE,
                    "the file is damaged: it is cut short, at %zu bytes; copy it again", size);
    size_t body = size - CHECKSUM_BYTES;
    if (size != load64(start + LENGTH_AT) || ce_crc32(start, body) != load32(start + body))
        return FAIL(error, CATENC_BAD_FILE,
                    "the file is damaged: its checksum does not match; restore it, or make it "
                    "again");
    *file = (reader){start + HEADER_BYTES, start + body, load32(start + VERSION_AT) == 0};
    return check_kind(start + KIND_AT, kind, error);
}

const char *ce_get_bytes(reader *section, size_t count, size_t size) {
    section->failed |= size > 0 && count > (size_t)(section->end - section->at) / size;
    if (section->failed)
        return NULL;
    const char *bytes = section->at;
    section->at += count * size;
    return bytes;
}

uint64_t ce_get_integer(reader *section, uint64_t most) {
    const char *bytes = ce_get_bytes(section, 1, sizeof(uint64_t));
    section->failed |= bytes && load64(bytes) > most;
    return !bytes || section->failed ? 0 : load64(bytes);
}

double ce_get_number(reader *section) {
    uint64_t bits = ce_get_integer(section, UINT64_MAX);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

catenc_status ce_get_numbers(reader *section, size_t count, double **values, catenc_error *error) {
    const char *bytes = ce_get_bytes(section, count, sizeof **values);
    if (!bytes)
        return FAIL_MALFORMED(error);
    *values = ce_duplicate(bytes, count, sizeof **values);
    return *values ? CATENC_OK : FAIL_MEMORY(error);
}

reader ce_get_section(reader *file, const char *tag) {
    const char *found = ce_get_bytes(file, TAG_BYTES, 1);
    file->failed |= found && memcmp(found, tag, TAG_BYTES) != 0;
    size_t length = ce_get_integer(file, UINT64_MAX);
    const char *body = ce_get_bytes(file, length, 1);
    return body ? (reader){body, body + length, false} : (reader){file->at, file->at, true};
}

bool ce_comes_next(reader file, const char *tag) {
    return !ce_get_section(&file, tag).failed && !file.failed;
}

catenc_status ce_reader_close(const reader *section, bool is_sound, catenc_error *error) {
    return is_sound && !section->failed && section->at == section->end ? CATENC_OK
                                                                       : FAIL_MALFORMED(error);
}

catenc_status ce_file_close(const reader *file, bool is_sound, catenc_error *error) {
    reader rest = *file;
    const char *tag = ce_get_bytes(&rest, TAG_BYTES, 1);
    if (is_sound && ce_get_bytes(&rest, ce_get_integer(&rest, UINT64_MAX), 1))
        return FAIL(error, CATENC_BAD_FILE,
                    "the file has a section %s that this catenc does not know, so it is damaged or "
                    "from a newer one; upgrade catenc",
                    ce_quote(tag, TAG_BYTES).text);
    return ce_reader_close(file, is_sound, error);
}
