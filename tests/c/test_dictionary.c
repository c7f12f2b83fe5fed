/* Taking keys out of the table again. */
#include "dictionary/dictionary.h"
#include "support/check.h"
#include "support/random.h"

/* Threads that refill a grown table may seat a later key ahead of an earlier one. Here all are. */
static void seat_newest_first(dictionary *keys) {
    memset(keys->slots, 0, (keys->mask + 1) * sizeof(slot));
    for (uint32_t id = keys->size; id-- > 0;) {
        const slot entry = keys->entries[id];
        size_t at = slot_hash(keys->seeds, entry.word, entry.tail) >> keys->shift;
        while (keys->slots[at].tail != 0)
            at = (at + 1) & keys->mask;
        keys->slots[at] = entry;
    }
}

TEST(keys_that_sat_behind_a_forgotten_one_are_still_found) {
    enum { KEYS = 2000, KEPT = 1000 };
    dictionary *keys;
    uint64_t seed = 1;
    int64_t values[KEYS];
    assert_ok(ce_dictionary_create(&keys, &last_error));
    keys->seeds[0] = random_next(&seed);
    keys->seeds[1] = random_next(&seed);
    for (uint32_t i = 0, id; i < KEYS; i++) {
        values[i] = (int64_t)random_next(&seed);
        assert_ok(ce_dictionary_add(keys, integer_key(values[i]), &id, &last_error));
    }
    seat_newest_first(keys);
    ce_dictionary_truncate(keys, KEPT);
    for (uint32_t id = 0; id < KEYS; id++)
        assert_int_equal(dictionary_find(keys, integer_key(values[id])), id < KEPT ? id : NO_ID);
    ce_dictionary_free(keys);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_that_sat_behind_a_forgotten_one_are_still_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
