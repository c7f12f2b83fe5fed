#include "csv/gzip.h"

#include "base/memory.h"

#ifdef CATENC_HAVE_LIBARCHIVE
#include <zlib.h>

enum { GZIP_FORMAT = 16, FIRST_MAGIC_BYTE = 0x1F };

struct gzip_reader {
    input_file *file;
    z_stream stream;
    bool is_between_members;
    unsigned char block[64 * 1024];
};

catenc_status gzip_open(input_file *file, gzip_reader **result, catenc_error *error) {
    ALLOCATE(*result, 1, error);
    (*result)->file = file;
    return inflateInit2(&(*result)->stream, GZIP_FORMAT + MAX_WBITS) == Z_OK ? CATENC_OK
                                                                             : FAIL_MEMORY(error);
}

void gzip_free(gzip_reader *self) {
    if (self)
        inflateEnd(&self->stream);
    ce_release(self);
}

catenc_status gzip_read(gzip_reader *self, char *data, unsigned room, size_t *length,
                        catenc_error *error) {
    z_stream *stream = &self->stream;
    stream->next_out = (unsigned char *)data;
    stream->avail_out = room;
    while (stream->avail_out > 0) {
        if (stream->avail_in == 0) {
            size_t count;
            TRY(input_file_read(self->file, (char *)self->block, sizeof self->block, &count,
                                error));
            stream->next_in = self->block;
            stream->avail_in = (unsigned)count;
        }
        if (self->is_between_members && stream->avail_in == 0)
            break;
        if (self->is_between_members && *stream->next_in == 0) { /* padding, as on a tape */
            stream->next_in++;
            stream->avail_in--;
            continue;
        }
        if (self->is_between_members && *stream->next_in != FIRST_MAGIC_BYTE)
            return FAIL_TRAILING_BYTES(error);
        const int result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR)
            return FAIL_MEMORY(error);
        if (result != Z_OK && result != Z_STREAM_END)
            return FAIL_UNPACKING(error, stream->msg ? stream->msg : "its data ends early");
        self->is_between_members = result == Z_STREAM_END;
        if (self->is_between_members)
            inflateReset(stream);
    }
    *length = room - stream->avail_out;
    return CATENC_OK;
}
#endif
