/* Large blocks, whose pages are kept and used again. */
#include "base/memory.h"
#include "support/check.h"
#include "support/random.h"

static bool is_all(const unsigned char *bytes, size_t size, unsigned char value) {
    return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

TEST(blocks_start_zeroed_and_keep_their_contents_as_they_grow) {
    enum { BLOCKS = 4, STEP = 3 << 20 };
    unsigned char *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    uint64_t seed = 1;
    for (int turn = 0; turn < 80; turn++) {
        size_t which = random_below(&seed, BLOCKS);
        unsigned char mark = (unsigned char)(which + 1);
        if (random_below(&seed, 4) == 0) {
            ce_release(blocks[which]);
            blocks[which] = NULL;
            sizes[which] = 0;
        }
        size_t more = 1 + random_below(&seed, STEP);
        assert_true(ce_reserve((void *)&blocks[which], sizes[which] + more, 1));
        assert_true(is_all(blocks[which], sizes[which], mark));
        assert_true(is_all(blocks[which] + sizes[which], more, 0));
        memset(blocks[which] + sizes[which], mark, more);
        sizes[which] += more;
    }
    for (size_t which = 0; which < BLOCKS; which++)
        ce_release(blocks[which]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_start_zeroed_and_keep_their_contents_as_they_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
