#include "csv/unpack.h"

#include <string.h>

#include "base/memory.h"
#include "csv/gzip.h"

static bool has_prefix(const char *data, size_t length, const char *prefix) {
    return length >= strlen(prefix) && memcmp(data, prefix, strlen(prefix)) == 0;
}

/* Plain text goes around libarchive, which would cost it a copy. */
static bool is_packed(const input_file *file) {
    static const char *const signatures[] = {"\x1F\x8B", "\x28\xB5\x2F\xFD", "\xFD\x37zXZ",
                                             "PK\x03\x04", "P*M\x18"};
    for (size_t i = 0; i < COUNT_OF(signatures); i++) {
        if (has_prefix(file->peeked, file->peeked_length, signatures[i]))
            return true;
    }
    return has_prefix(file->peeked, file->peeked_length, "BZh") && file->peeked_length >= 10 &&
           memcmp(file->peeked + 4, "1AY&SY", 6) == 0;
}

#ifdef CATENC_HAVE_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>

enum { BLOCK_BYTES = 64 * 1024 };

struct unpacker {
    input_file *file;
    gzip_reader *gzip; /* or NULL; libarchive then sees what it gives, which may be packed again */
    struct archive *archive;
    bool ended;
    catenc_status read_status;
    catenc_error read_error;
    /* The last two blocks that were read, which hold all that libarchive has not yet consumed. */
    int64_t supplied;
    char blocks[2][BLOCK_BYTES];
};

/* Every block but the last is full, so a byte's place follows from its position. */
static char *place_of(unpacker *self, int64_t position) {
    return &self->blocks[position / BLOCK_BYTES % 2][position % BLOCK_BYTES];
}

static la_ssize_t supply(struct archive *archive, void *context, const void **block) {
    (void)archive;
    unpacker *self = context;
    char *room = place_of(self, self->supplied);
    size_t length = 0;
    *block = room;
    if (self->read_status == CATENC_OK && self->supplied % BLOCK_BYTES == 0)
        self->read_status =
            self->gzip ? gzip_read(self->gzip, room, BLOCK_BYTES, &length, &self->read_error)
                       : input_file_read(self->file, room, BLOCK_BYTES, &length, &self->read_error);
    if (self->read_status != CATENC_OK)
        return -1;
    self->supplied += (int64_t)length;
    return (la_ssize_t)length;
}

static catenc_status fail_unpacking(const unpacker *self, catenc_error *error) {
    if (self->read_status != CATENC_OK) {
        *error = self->read_error;
        return self->read_status;
    }
    const char *cause = archive_error_string(self->archive);
    return FAIL_UNPACKING(error, cause ? cause : "its data ends early");
}

/* -1 at the end. */
static int next_byte(unpacker *self, int64_t *position) {
    const void *unused;
    if (*position == self->supplied && supply(NULL, self, &unused) <= 0)
        return -1;
    return (unsigned char)*place_of(self, (*position)++);
}

/* libarchive stops where a zip's directory starts. Returns whether the record that ends it, which
 * closes with a comment of stated length, is whole. */
static bool skip_zip_directory(unpacker *self, int64_t *position) {
    enum { END_SIGNATURE = 0x504B0506 /* "PK", 5, 6 */, FIELD_BYTES = 18 };
    int byte = 0;
    for (uint32_t recent = 0; byte >= 0 && recent != END_SIGNATURE;)
        recent = recent << 8 | (uint8_t)(byte = next_byte(self, position));
    unsigned comment = 0;
    for (int i = 0; i < FIELD_BYTES; i++)
        comment = comment >> 8 | (unsigned)(uint8_t)(byte = next_byte(self, position)) << 8;
    while (comment-- > 0)
        byte = next_byte(self, position);
    return byte >= 0;
}

/* libarchive ends without a word at bytes that it does not know, and they may be half the table. */
static catenc_status check_rest(unpacker *self, catenc_error *error) {
    int64_t position = archive_filter_bytes(self->archive, -1);
    const bool is_zip = archive_format(self->archive) != ARCHIVE_FORMAT_RAW;
    if (is_zip && archive_filter_count(self->archive) > 1)
        return CATENC_OK; /* its directory lies inside another format, out of sight */
    if (position < self->supplied - 2 * (int64_t)BLOCK_BYTES)
        return FAIL_TRAILING_BYTES(error);
    if (is_zip && !skip_zip_directory(self, &position))
        return fail_unpacking(self, error);
    for (int byte; (byte = next_byte(self, &position)) >= 0;)
        if (byte != 0)
            return FAIL_TRAILING_BYTES(error);
    return self->read_status == CATENC_OK ? CATENC_OK : fail_unpacking(self, error);
}

static bool is_workbook_part(const char *name) {
    static const char *const parts[] = {"[Content_Types].xml", "_rels/", "docProps/", "xl/",
                                        "mimetype"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (has_prefix(name, strlen(name), parts[i]))
            return true;
    }
    return false;
}

/* Moves to the next member that a person would see, past folders and what macOS adds. */
static catenc_status next_member(unpacker *self, bool *found, catenc_error *error) {
    for (;;) {
        struct archive_entry *entry;
        int result = archive_read_next_header(self->archive, &entry);
        *found = result != ARCHIVE_EOF;
        if (!*found)
            return CATENC_OK;
        if (result < ARCHIVE_WARN)
            return fail_unpacking(self, error);
        const char *name = archive_entry_pathname(entry);
        if (!name || archive_format(self->archive) == ARCHIVE_FORMAT_RAW)
            return CATENC_OK;
        if (is_workbook_part(name))
            return FAIL(error, CATENC_BAD_FILE,
                        "this is an Excel or OpenDocument workbook; save the sheet as CSV");
        if (archive_entry_filetype(entry) != AE_IFDIR && !strstr(name, "__MACOSX/") &&
            !strstr(name, ".DS_Store"))
            return CATENC_OK;
    }
}

catenc_status unpacker_open(input_file *file, unpacker **result, catenc_error *error) {
    if (!is_packed(file))
        return CATENC_OK;
    ALLOCATE(*result, 1, error);
    unpacker *self = *result;
    self->file = file;
    if (has_prefix(file->peeked, file->peeked_length, "\x1F\x8B"))
        TRY(gzip_open(file, &self->gzip, error));
    self->archive = archive_read_new();
    if (!self->archive)
        return FAIL_MEMORY(error);
    archive_read_support_filter_gzip(self->archive);
    archive_read_support_filter_zstd(self->archive);
    archive_read_support_filter_xz(self->archive);
    archive_read_support_filter_bzip2(self->archive);
    archive_read_support_format_zip_streamable(self->archive);
    archive_read_support_format_raw(self->archive);
    if (archive_read_open(self->archive, self, NULL, supply, NULL) != ARCHIVE_OK)
        return fail_unpacking(self, error);
    bool found;
    TRY(next_member(self, &found, error));
    self->ended = !found;
    return CATENC_OK;
}

void unpacker_free(unpacker *self) {
    if (self && self->archive)
        archive_read_free(self->archive);
    if (self)
        gzip_free(self->gzip);
    ce_release(self);
}

catenc_status unpacker_read(unpacker *self, char *data, size_t room, size_t *length,
                            catenc_error *error) {
    *length = 0;
    while (*length < room && !self->ended) {
        la_ssize_t count = archive_read_data(self->archive, data + *length, room - *length);
        if (count < 0)
            return fail_unpacking(self, error);
        *length += (size_t)count;
        if (count > 0)
            continue;
        self->ended = true;
        bool found;
        TRY(next_member(self, &found, error));
        if (found)
            return FAIL(error, CATENC_BAD_FILE,
                        "the archive holds more than one file; pipe in the table that you mean, "
                        "as with unzip -p ARCHIVE TABLE.csv, and give - as the input");
        TRY(check_rest(self, error));
    }
    return CATENC_OK;
}
#else
static catenc_status fail_unsupported(catenc_error *error) {
    return FAIL(error, CATENC_BAD_FILE,
                "the file is compressed, and this catenc was built without libarchive; unpack it "
                "first, or install libarchive's headers and build again");
}

catenc_status unpacker_open(input_file *file, unpacker **result, catenc_error *error) {
    *result = NULL;
    return is_packed(file) ? fail_unsupported(error) : CATENC_OK;
}

void unpacker_free(unpacker *self) {
    ce_release(self);
}

catenc_status unpacker_read(unpacker *self, char *data, size_t room, size_t *length,
                            catenc_error *error) {
    (void)self, (void)data, (void)room;
    *length = 0;
    return fail_unsupported(error);
}
#endif
