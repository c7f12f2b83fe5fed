/* Encoding one row allocates nothing. The linker routes the library's allocations through here. */
#include <sys/types.h>

#include "support/fitted.h"

static size_t allocations;

#define COUNTED(name, parameters, arguments)                                                       \
    void *__real_##name parameters;                                                                \
    void *__wrap_##name parameters {                                                               \
        allocations++;                                                                             \
        return __real_##name arguments;                                                            \
    }

COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *block, size_t size), (block, size))
COUNTED(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
COUNTED(mmap, (void *address, size_t size, int protection, int flags, int file, off_t offset),
        (address, size, protection, flags, file, offset))

TEST(a_row_allocates_nothing_whatever_its_keys) {
    enum { LONG_KEY = 100000 };
    char *long_key = memset(allocate(LONG_KEY, 1), 'k', LONG_KEY);
    size_t before = allocations;
    fitted model = fit("count(a), count(a*b), target(b, m=0)", NULL,
                       BATCH("a: 7 7 _", "b: a-key-too-long-to-be-inline true true", "y: 1 0 0"));
    assert_true(allocations > before);

    const catenc_text rows[][2] = {{{" 7.0", 4}, {"a-key-too-long-to-be-inline", 27}},
                                   {{NULL, 0}, {"TRUE", 4}},
                                   {{"new", 3}, {"", 0}},
                                   {{long_key, LONG_KEY}, {long_key, LONG_KEY}}};
    double values[COUNT(rows) * 3];
    before = allocations;
    for (size_t row = 0; row < COUNT(rows); row++)
        assert_ok(
            catenc_encoder_transform_row(model.encoder, rows[row], values + row * 3, &last_error));
    assert_int_equal(allocations, before);
    assert_values(values, 2, 1, 1, 1, 1, 0, 0, 0, 1.0 / 3, 0, 0, 1.0 / 3);
    fitted_free(&model);
    free(long_key);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_allocates_nothing_whatever_its_keys),
    };
    return cmocka_run_group_tests(tests, NULL, release_batches);
}
