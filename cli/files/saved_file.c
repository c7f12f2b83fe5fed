#include "files/saved_file.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "files/input.h"

/* The kind's tag follows the magic number (docs/file-format.md). */
static bool has_kind(const input_file *file, const char *tag) {
    enum { KIND_AT = 8, KIND_BYTES = 4 };
    return file->peeked_length >= KIND_AT + KIND_BYTES &&
           memcmp(file->peeked + KIND_AT, tag, KIND_BYTES) == 0;
}

/* The library reads a regular file itself, and gives up early on one that is not its own. */
catenc_status saved_file_read(const char *path, catenc_model **model, catenc_tally **tally,
                              catenc_history **history, catenc_error *error) {
    input_file file;
    byte_buffer bytes = {0};
    catenc_status status = input_file_open(&file, path, false, error);
    const bool is_tally = tally && (!model || has_kind(&file, "TALY"));
    const bool is_history = history && has_kind(&file, "HIST");
    const bool is_pipe = strcmp(path, "-") == 0 || !S_ISREG(file.at_open.st_mode);
    if (status == CATENC_OK && is_pipe)
        status = input_file_read_rest(&file, &bytes, error);
    input_file_close(&file);
    if (status == CATENC_OK && is_pipe)
        status = is_tally     ? catenc_tally_from_bytes(bytes.data, bytes.length, tally, error)
                 : is_history ? catenc_history_from_bytes(bytes.data, bytes.length, history, error)
                              : catenc_model_from_bytes(bytes.data, bytes.length, model, error);
    else if (status == CATENC_OK)
        status = is_tally     ? catenc_tally_load(path, tally, error)
                 : is_history ? catenc_history_load(path, history, error)
                              : catenc_model_load(path, model, error);
    ce_release(bytes.data);
    return status;
}

catenc_status model_output_open(output_file *output, const char *path, catenc_error *error) {
    TRY(output_open(output, path, error));
    if (isatty(output->descriptor))
        return FAIL(error, CATENC_BAD_USAGE, "a model is not text; give -o a file or a pipe");
    return CATENC_OK;
}

catenc_status saved_bytes_write(void *bytes, size_t size, output_file *output,
                                catenc_error *error) {
    catenc_status status = ce_save_write(output, bytes, size, error);
    catenc_bytes_free(bytes);
    if (is_closed_pipe(status, error)) /* part of a table is of use, but part of a model is not */
        error->system_error = 0;
    return status == CATENC_OK ? ce_save_sync(output, error) : status;
}

catenc_status model_write(const catenc_model *model, output_file *output, catenc_error *error) {
    void *bytes;
    size_t size;
    TRY(catenc_model_to_bytes(model, &bytes, &size, error));
    return saved_bytes_write(bytes, size, output, error);
}

catenc_status tally_write(const catenc_tally *tally, output_file *output, catenc_error *error) {
    void *bytes;
    size_t size;
    TRY(catenc_tally_to_bytes(tally, &bytes, &size, error));
    return saved_bytes_write(bytes, size, output, error);
}
