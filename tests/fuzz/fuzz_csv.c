/* The vector scanner against the portable one, and then the reader, asked for columns a and b
 * or, with no header, x0 and x1, under each rule for totals. */
#include <sys/mman.h>
#include <unistd.h>

#include "csv/reader.h"
#include "fuzz.h"

static bool same_offsets(const uint32_t *left, const uint32_t *right, size_t count) {
    return count == 0 || memcmp(left, right, count * sizeof *left) == 0;
}

static void require_same_marks(const char *text, size_t length, char delimiter) {
    csv_marks fast = {0}, plain = {0};
    REQUIRE(csv_scan(csv_kernel_choose(), text, length, delimiter, &fast));
    REQUIRE(csv_scan(csv_kernel_portable, text, length, delimiter, &plain));
    REQUIRE(fast.fields == plain.fields && fast.records == plain.records);
    REQUIRE(fast.lines == plain.lines && fast.after_quote == plain.after_quote);
    REQUIRE(fast.in_quotes == plain.in_quotes && fast.has_quotes == plain.has_quotes);
    REQUIRE(fast.has_non_ascii == plain.has_non_ascii);
    REQUIRE(same_offsets(fast.field_ends, plain.field_ends, plain.fields));
    REQUIRE(same_offsets(fast.record_ends, plain.record_ends, plain.records));
    csv_marks_free(&fast);
    csv_marks_free(&plain);
}

static void read_table(const char *path, size_t columns, csv_settings settings) {
    const char *named[] = {"a", "b"}, *numbered[] = {"x0", "x1"};
    const string_list names = {settings.no_header ? numbered : named, columns};
    csv_reader reader;
    csv_chunk chunk = {0};
    catenc_error error;
    catenc_status status = csv_reader_open(&reader, path, &settings, &names, false, &error);
    while (status == CATENC_OK && !reader.finished) {
        status = csv_reader_take(&reader, 1024, &chunk, &error);
        if (status == CATENC_OK)
            status = csv_chunk_parse(&chunk, &reader, columns, &error);
        for (size_t i = 0; status == CATENC_OK && i < columns * chunk.row_count; i++)
            REQUIRE(text_valid_length(chunk.cells[i]) == chunk.cells[i].length);
    }
    csv_chunk_free(&chunk);
    csv_reader_close(&reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (const char *delimiter = ",\t "; *delimiter; delimiter++)
        require_same_marks((const char *)data, size, *delimiter);
    char path[32];
    const int file = memfd_create("table", 0);
    REQUIRE(file >= 0 && write(file, data, size) == (ssize_t)size);
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    read_table(path, 1, (csv_settings){0});
    read_table(path, 2, (csv_settings){.totals = TOTALS_DROP});
    read_table(path, 1 + size % 2,
               (csv_settings){.no_header = true,
                              .totals = (totals_rule)(size % 3),
                              .delimiter = size % 5 == 0 ? ' ' : '\0'});
    close(file);
    return 0;
}
