/* The index must know every key that the store still has, or a retry would be learned twice. */
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "runtime/key_index.h"
#include "support/suite.h"

enum { KEYS = 400000 };

static Slice key_of(size_t number) {
    static char text[32];
    return (Slice){text, (size_t)snprintf(text, sizeof text, "key-%zu", number)};
}

/* The second round has a reply of a megabyte now and then, so that places wrap many times. */
START_TEST(it_finds_each_kept_key_in_bounded_memory) {
    Budget budget = {.limit = 5 << 20};
    KeyIndex *index = key_index_create(&budget);
    uint64_t *places = calloc(KEYS, sizeof *places), end = 0;
    Random random = random_start(7, 0);
    size_t wrong = 0;
    for (size_t i = 0; i < KEYS; i++) {
        double draw = random_unit(&random);
        places[i] = end += _i && draw < 0.01 ? 1 << 20 : LEAST_REPLY_BYTES + (draw < 0.1) * 300;
        wrong += key_index_find(index, key_of(i)) != NO_PLACE;
        wrong += !key_index_add(index, key_of(i), end);
    }
    size_t kept = 0;
    for (size_t i = 0; i < KEYS; i++) {
        if (places[i] + KEPT_REPLY_BYTES + (1 << 20) > end) {
            kept++;
            wrong += key_index_find(index, key_of(i)) != places[i] - places[i] % LEAST_REPLY_BYTES;
        }
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert(kept > 1000 && kept < KEYS / 2);
    ck_assert_uint_eq(key_index_end(index), end);
    key_index_destroy(index);
    ck_assert_uint_eq(budget.used, 0);
    free(places);
}
END_TEST

START_TEST(a_key_that_comes_again_moves) {
    KeyIndex *index = key_index_create(NULL);
    ck_assert(key_index_add(index, key_of(1), 512) && key_index_add(index, key_of(1), 1100));
    ck_assert_uint_eq(key_index_find(index, key_of(1)), 1024);
    key_index_destroy(index);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, it_finds_each_kept_key_in_bounded_memory, 0, 2);
    tcase_add_test(tests, a_key_that_comes_again_moves);
    return "key index";
}
