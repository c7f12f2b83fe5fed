#include "files/model_file.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "files/input.h"

/* The library reads files, and gives up early on one that is not its own. */
static bool is_pipe(const char *path) {
    struct stat file;
    return strcmp(path, "-") == 0 || (stat(path, &file) == 0 && !S_ISREG(file.st_mode));
}

catenc_status model_read(const char *path, catenc_model **model, catenc_error *error) {
    if (!is_pipe(path))
        return catenc_model_load(path, model, error);
    byte_buffer bytes = {0};
    catenc_status status = input_file_slurp(path, &bytes, error);
    if (status == CATENC_OK)
        status = catenc_model_from_bytes(bytes.data, bytes.length, model, error);
    ce_release(bytes.data);
    return status;
}

catenc_status tally_read(const char *path, catenc_tally **tally, catenc_error *error) {
    if (!is_pipe(path))
        return catenc_tally_load(path, tally, error);
    byte_buffer bytes = {0};
    catenc_status status = input_file_slurp(path, &bytes, error);
    if (status == CATENC_OK)
        status = catenc_tally_from_bytes(bytes.data, bytes.length, tally, error);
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
