#include "csv/unpack.h"

#include <string.h>

#include "base/memory.h"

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

struct unpacker {
    input_file *file;
    struct archive *archive;
    bool ended;
    catenc_status read_status;
    catenc_error read_error;
    char block[64 * 1024];
};

static la_ssize_t supply(struct archive *archive, void *context, const void **block) {
    (void)archive;
    unpacker *self = context;
    size_t length;
    *block = self->block;
    self->read_status =
        input_file_read(self->file, self->block, sizeof self->block, &length, &self->read_error);
    return self->read_status == CATENC_OK ? (la_ssize_t)length : -1;
}

static catenc_status fail_unpacking(const unpacker *self, catenc_error *error) {
    if (self->read_status != CATENC_OK) {
        *error = self->read_error;
        return self->read_status;
    }
    const char *cause = archive_error_string(self->archive);
    return FAIL(error, CATENC_BAD_FILE, "cannot unpack the file, which may be cut or damaged: %s",
                cause ? cause : "its data ends early");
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
