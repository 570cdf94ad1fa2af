#include "algorithms/rules/elf_matrix.h"
#include "rules/driver.h"

static const Box TABLE_3[] = {{783.80916, "76575557"}, {-783.80916, "76575577"},
                              {699.81335, "77777777"}, {-347.47649, "77677356"},
                              {347.47649, "37677356"}, {-30.23763, "77377777"},
                              {-18.92694, "67657367"}};

/* Learns Table 2 until the moving mean squared error is under 1e-10, and says whether it got
 * there. */
static bool converge(Driver *driver, uint64_t seed) {
    Random random = random_start(seed, 0);
    double moving = 1;
    for (int step = 0; step < 2000000 && moving >= 1e-10; step++) {
        double error = driver_learn_target(driver, &TABLE_2, 0, &random);
        moving += (error * error - moving) / 1000;
    }
    return moving < 1e-10;
}

static uint32_t count_weighty(Driver *driver) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < driver_feature_count(driver); i++) {
        count += fabs(driver_term(driver, i).weight) > 0.01;
    }
    return count;
}

START_TEST(matches_as_in_table_1) {
    static const char *const F6[3] = {"11101", "10011", "11011"};
    static const uint32_t ELEMENTS[2][5] = {{2, 0, 0, 1, 1}, {1, 0, 1, 1, 2}}; /* x4 and x7 */
    Heap heap = {0};
    Schema schema;
    Matrix matrix = {0};
    Cell cells[2][5];
    ck_assert(schema_init(&schema, &heap, true));
    for (uint16_t input = 0; input < 5; input++) {
        ck_assert_uint_eq(schema_add_input(&schema, (Slice){&"vwxyz"[input], 1}), input);
        uint32_t columns[3];
        for (int level = 0; level < 3; level++) {
            columns[level] = schema_level_column(&schema, input, (Slice){&"abc"[level], 1}, true);
            ck_assert(matrix_grow(&matrix, &schema));
            if (F6[level][input] == '0') {
                matrix_exclude(&matrix, (MatrixBit){input, columns[level]});
            }
        }
        for (int e = 0; e < 2; e++) {
            cells[e][input] =
                (Cell){.column = columns[ELEMENTS[e][input]], .input = input, .kind = CELL_LEVEL};
        }
    }
    ck_assert(matrix_covers(&matrix, &(Row){.cells = cells[0], .count = 5}));
    ck_assert(!matrix_covers(&matrix, &(Row){.cells = cells[1], .count = 5}));
    heap_finish(&heap);
}
END_TEST

START_TEST(finds_the_features_of_table_3) {
    Driver driver;
    driver_start(&driver, "elf", TASK_REGRESSION, "delete_below", 0);
    ck_assert(converge(&driver, 1));
    for (size_t i = 0; i < COUNT_OF(TABLE_3); i++) {
        ck_assert_msg(driver_holds_term(&driver, &TABLE_3[i], 1e-3), "%s", TABLE_3[i].digits);
    }
    ck_assert_uint_eq(count_weighty(&driver), 7);
    ck_assert_uint_gt(driver_feature_count(&driver), 15);
    driver_finish(&driver);
}
END_TEST

START_TEST(deletes_features_whose_weights_stay_near_zero) {
    Driver driver;
    driver_start(&driver, "elf", TASK_REGRESSION, NULL, 0);
    ck_assert(converge(&driver, 1));
    Random random = random_start(2, 0);
    for (int step = 0; step < 500000; step++) {
        driver_learn_target(&driver, &TABLE_2, 0, &random);
    }
    ck_assert_uint_le(driver_feature_count(&driver), count_weighty(&driver) + 1);
    ck_assert_double_lt(driver_target_error(&driver, &TABLE_2), 1e-10);
    driver_finish(&driver);
}
END_TEST

START_TEST(the_cap_bounds_features_and_memory) {
    Driver driver;
    driver_start(&driver, "elf", TASK_REGRESSION, "max_features", 4);
    Random random = random_start(1, 0);
    size_t bytes = 0;
    for (int step = 0; step < 60000; step++) {
        driver_learn_target(&driver, &TABLE_2, 0, &random);
        bytes = step == 30000 ? driver.heap.bytes : bytes;
    }
    ck_assert_uint_eq(driver_feature_count(&driver), 4);
    ck_assert_uint_eq(driver.heap.bytes, bytes);
    driver_finish(&driver);
}
END_TEST

static Fields colour(Driver *driver, const char *level) {
    draft_reset(&driver->x);
    draft_add(&driver->x, slice_of("colour"), value_text(slice_of(level)));
    return draft_fields(&driver->x, SHAPE_OBJECT);
}

START_TEST(missing_is_a_level_and_a_new_level_is_not_missing) {
    static const char *const LEVELS[] = {"red", "blue", "green", ""};
    Driver driver;
    driver_start(&driver, "elf", TASK_REGRESSION, NULL, 0);
    Random random = random_start(1, 0);
    for (int step = 0; step < 5000; step++) {
        const char *level = LEVELS[random_below(&random, 4)];
        driver_learn(&driver, colour(&driver, level), value_number(level[0] ? 10 : 2), 1);
    }
    ck_assert_uint_ne(driver_find_rule(&driver, "colour not in {null}"), NONE);
    ck_assert_double_eq_tol(driver_predict(&driver, colour(&driver, "")), 2, 1e-6);
    ck_assert_double_eq_tol(driver_predict(&driver, colour(&driver, "red")), 10, 1e-6);
    ck_assert_double_eq_tol(driver_predict(&driver, colour(&driver, "never seen")), 10, 1e-6);
    driver_finish(&driver);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, matches_as_in_table_1);
    tcase_add_test(tests, finds_the_features_of_table_3);
    tcase_add_test(tests, deletes_features_whose_weights_stay_near_zero);
    tcase_add_test(tests, the_cap_bounds_features_and_memory);
    tcase_add_test(tests, missing_is_a_level_and_a_new_level_is_not_missing);
    return "elf";
}
