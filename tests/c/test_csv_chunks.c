/* Which lines are rows, totals or notes does not depend on where the chunks are cut. */
#include <unistd.h>

#include "base/memory.h"
#include "csv/notes.h"
#include "csv/reader.h"
#include "support/check.h"
#include "support/random.h"

typedef struct {
    int64_t rows;
    int64_t totals;
    int64_t notes;
} line_counts;

static catenc_status count_lines(const byte_buffer *table, size_t chunk_bytes,
                                 line_counts *counts) {
    FILE *file = tmpfile();
    assert_non_null(file);
    assert_int_equal(write(fileno(file), table->data, table->length), table->length);
    assert_int_equal(lseek(fileno(file), 0, SEEK_SET), 0);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    const string_list names = {(const char *[]){"shop"}, 1};
    const csv_settings settings = {.totals = TOTALS_DROP};
    csv_reader reader;
    csv_chunk chunk = {0};
    catenc_error error;
    catenc_status status = csv_reader_open(&reader, path, &settings, &names, false, &error);
    while (status == CATENC_OK && !reader.finished) {
        status = csv_reader_take(&reader, chunk_bytes, &chunk, &error);
        if (status == CATENC_OK)
            status = csv_chunk_parse(&chunk, &reader, 1, &error);
        counts->rows += (int64_t)chunk.row_count;
        counts->totals += chunk.dropped_totals;
        counts->notes += chunk.note_lines;
    }
    csv_chunk_free(&chunk);
    csv_reader_close(&reader);
    fclose(file);
    return status;
}

static line_counts append_rows(byte_buffer *table, uint64_t *state) {
    static const char *const rows[] = {"Esso,Nice,4\n", "Total,Lyon,7\r\n", "\"B\nP\",Metz,1\n"};
    line_counts counts = {.totals = 1};
    ce_buffer_append_string(table, "shop,city,sales\n");
    for (size_t left = 12000 + random_below(state, 4000); left > 0; left--, counts.rows++) {
        ce_buffer_append_string(table, rows[random_below(state, COUNT(rows))]);
        if (random_below(state, 50) == 0) {
            ce_buffer_append_string(table, "Total,,99\n");
            counts.totals++;
        }
    }
    /* This one is totals only because it is the last row. */
    ce_buffer_append_string(table, "Total,all,99\n\n");
    return counts;
}

TEST(any_chunks_find_the_same_lines) {
    static const char note[] = "\"A note of\n two lines\"\n";
    static const size_t sizes[] = {700, 4096, 50000, 1 << 20};
    const size_t most = NOTES_REACH / strlen(note);
    const size_t note_counts[] = {0, 1, 300, most, most + 2};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT(note_counts); i++) {
        byte_buffer table = {0};
        line_counts expected = append_rows(&table, &seed);
        for (; expected.notes < (int64_t)note_counts[i]; expected.notes++)
            ce_buffer_append_string(&table, note);
        for (size_t j = 0; j < COUNT(sizes); j++) {
            line_counts found = {0};
            catenc_status status = count_lines(&table, sizes[j], &found);
            assert_int_equal(status, note_counts[i] > most ? CATENC_BAD_DATA : CATENC_OK);
            if (status == CATENC_OK)
                assert_memory_equal(&found, &expected, sizeof found);
        }
        ce_release(table.data);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_chunks_find_the_same_lines)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
