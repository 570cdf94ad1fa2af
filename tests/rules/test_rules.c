#include "rules/driver.h"
#include "support/notation.h"

enum { CHECK_EVERY = 250 };

static void start(Driver *driver, Task task) {
    driver_start(driver, "rules", task, NULL, 0);
}

static void feed(Driver *driver, const Target *target, double noise, int count, Random *random) {
    for (int i = 0; i < count; i++) {
        driver_learn_target(driver, target, noise, random);
    }
}

/* How many examples it took to match the target everywhere; over `most` if it never did. */
static int examples_to_match(Driver *driver, const Target *target, int most, Random *random) {
    int count = CHECK_EVERY;
    for (; count <= most; count += CHECK_EVERY) {
        feed(driver, target, 0, CHECK_EVERY, random);
        if (driver_target_error(driver, target) < 1e-10) {
            break;
        }
    }
    return count;
}

static bool holds_just(Driver *driver, const Target *target) {
    bool holds = driver_feature_count(driver) == target->count;
    for (uint32_t i = 0; i < target->count; i++) {
        holds &= driver_holds_term(driver, &target->terms[i], 1e-6);
    }
    return holds;
}

START_TEST(finds_the_five_features_of_table_2) {
    int successes = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        Driver driver;
        start(&driver, TASK_REGRESSION);
        Random random = random_start(seed, 1);
        int taken = examples_to_match(&driver, &TABLE_2, 4000, &random);
        feed(&driver, &TABLE_2, 0, 10000 - taken, &random);
        successes += taken <= 4000 && holds_just(&driver, &TABLE_2);
        driver_finish(&driver);
    }
    ck_assert_int_ge(successes, 9);
}
END_TEST

START_TEST(matches_random_targets_of_eight_features) {
    int successes = 0;
    for (uint64_t seed = 0; seed < 20; seed++) {
        Driver driver;
        start(&driver, TASK_REGRESSION);
        Random random = random_start(seed, 2);
        Target target = target_draw(&random, 8);
        successes += examples_to_match(&driver, &target, 5000, &random) <= 5000;
        driver_finish(&driver);
    }
    ck_assert_int_ge(successes, 19);
}
END_TEST

START_TEST(keeps_few_rules_under_noise) {
    Driver driver;
    start(&driver, TASK_REGRESSION);
    Random random = random_start(_i, 3);
    feed(&driver, &TABLE_2, 10, 10000, &random);
    ck_assert_uint_le(driver_feature_count(&driver), 7);
    ck_assert_double_lt(driver_target_error(&driver, &TABLE_2), 2);
    driver_finish(&driver);
}
END_TEST

/* Numbers, and categories of few and of many levels, offer noise many chances. */
START_TEST(finds_next_to_nothing_in_pure_noise) {
    static const uint32_t CLASSES[] = {0, 2, 5};
    Driver driver;
    start(&driver, CLASSES[_i] ? TASK_CLASSIFICATION : TASK_REGRESSION);
    Random random = random_start(_i, 4);
    for (int i = 0; i < 10000; i++) {
        double u = random_unit(&random), v = random_normal(&random);
        uint32_t few = random_below(&random, 3), many = random_below(&random, 200);
        double y = CLASSES[_i] ? random_below(&random, CLASSES[_i]) : random_normal(&random);
        driver_learn(&driver, object("u=%g v=%g few=f%u many=m%u", u, v, few, many),
                     value_number(y), 1);
    }
    ck_assert_uint_le(driver_feature_count(&driver), 2);
    driver_finish(&driver);
}
END_TEST

START_TEST(is_exact_again_after_the_target_changes) {
    Driver driver;
    start(&driver, TASK_REGRESSION);
    Random random = random_start(_i, 5);
    feed(&driver, &TABLE_2, 0, 6000, &random);
    Target next = target_draw(&random, 4);
    /* Sooner than the window would empty by itself. */
    ck_assert_int_le(examples_to_match(&driver, &next, 3000, &random), 3000);
    driver_finish(&driver);
}
END_TEST

START_TEST(drops_a_rule_after_a_change_too_small_to_notice) {
    Driver driver;
    start(&driver, TASK_REGRESSION);
    Random random = random_start(0, 6);
    feed(&driver, &TABLE_2, 0, 6000, &random);
    Target next = TABLE_2;
    next.count--;
    feed(&driver, &next, 0, 10000, &random);
    ck_assert(holds_just(&driver, &next));
    driver_finish(&driver);
}
END_TEST

static void teach_weather(Driver *driver, int count, Random *random) {
    static const char *const COLORS[] = {"red", "blue", "green", "grey"};
    for (int i = 0; i < count; i++) {
        uint32_t color = i < 4 ? (uint32_t)i : random_below(random, 4);
        double temp = random_below(random, 400) / 10.0, wind = random_unit(random);
        driver_learn(driver, object("color=%s temp=%g wind=%g", COLORS[color], temp, wind),
                     value_number(color < 2 && temp > 21.5 ? 12 : 2), 1);
    }
}

START_TEST(learns_a_cut_point) {
    Driver driver;
    start(&driver, TASK_REGRESSION);
    Random random = random_start(0, 7);
    teach_weather(&driver, 4000, &random);
    ck_assert_uint_eq(driver_feature_count(&driver), 2);
    ck_assert_uint_ne(driver_find_rule(&driver, "color in {red, blue} and temp > 21.5"), NONE);
    driver_finish(&driver);
}
END_TEST

START_TEST(keeps_its_rules_through_a_wild_target) {
    Driver driver;
    start(&driver, TASK_REGRESSION);
    Random random = random_start(0, 8);
    teach_weather(&driver, 3000, &random);
    driver_learn(&driver, object("color=red temp=30 wind=0"), value_number(1e308), 1);
    teach_weather(&driver, 600, &random);
    ck_assert_double_eq_tol(driver_predict(&driver, object("color=red temp=30 wind=0")), 12, 1e-6);
    driver_finish(&driver);
}
END_TEST

START_TEST(fits_the_weighted_mean) {
    Driver driver;
    driver_start(&driver, "rules", TASK_REGRESSION, "search_every", 1);
    for (int i = 0; i < 1000; i++) {
        driver_learn(&driver, object("a=1"), value_number(i % 2 ? 10 : 0), i % 2 ? 3 : 1);
    }
    ck_assert_double_eq_tol(driver_predict(&driver, object("a=1")), 7.5, 0.05);
    driver_finish(&driver);
}
END_TEST

/* The share of the last 500 of `count` examples whose class, the parity of `bits` inputs, was
 * predicted. */
static double parity_accuracy(uint32_t bits, int count) {
    Driver driver;
    start(&driver, TASK_CLASSIFICATION);
    Random random = random_start(bits, 9);
    driver_learn(&driver, array("0 0 0 0 0 0"), value_number(0), 1);
    double right = 0;
    for (int i = count; i > 0; i--) {
        uint32_t x = random_below(&random, 64), odd = __builtin_parity(x % (1u << bits));
        Fields row = array("%u %u %u %u %u %u", x & 1, x & 2, x & 4, x & 8, x & 16, x & 32);
        bool said_odd = driver_learn(&driver, row, value_number(odd), 1) < 0.5;
        right += i <= 500 && said_odd == odd;
    }
    driver_finish(&driver);
    return right / 500;
}

START_TEST(learns_inputs_that_matter_only_together) {
    ck_assert_double_eq(parity_accuracy(2, 1000), 1);
    ck_assert_double_eq(parity_accuracy(3, 2000), 1);
}
END_TEST

/* Weights grow large where classes never overlap, and two copies of a rule would share a ridge. */
START_TEST(holds_no_rule_twice) {
    Driver driver;
    start(&driver, TASK_CLASSIFICATION);
    Random random = random_start(0, 13);
    for (int i = 0; i < 6000; i++) {
        uint32_t point = random_below(&random, TARGET_POINTS);
        uint32_t label = (point % 3 + point / 3 % 3 + point / 9 % 3 + point / 27 % 3) / 3;
        driver_learn(&driver, target_inputs(point, &driver.x), value_number(label), 1);
    }
    uint32_t count = driver_feature_count(&driver);
    for (uint32_t i = 1; i < count; i++) {
        for (uint32_t j = 0; j < i; j++) {
            Box first = driver_term(&driver, i), second = driver_term(&driver, j);
            ck_assert_str_ne(first.digits, second.digits);
        }
    }
    ck_assert(count > 8);
    driver_finish(&driver);
}
END_TEST

START_TEST(tracks_a_level_that_wanders) {
    Driver driver;
    start(&driver, TASK_REGRESSION);
    Random random = random_start(0, 10);
    double level = 0, squares = 0;
    for (int i = 0; i < 5000; i++) {
        level += random_normal(&random);
        double error = level - driver_learn(&driver, object("a=%d", i % 2), value_number(level), 1);
        squares += error * error / 5000;
    }
    /* Repeating the last target would score 1, and the window's mean some hundreds. */
    ck_assert_double_lt(squares, 3);
    driver_finish(&driver);
}
END_TEST

START_TEST(finds_the_few_inputs_that_matter_among_hundreds) {
    Driver driver;
    start(&driver, TASK_REGRESSION);
    Random random = random_start(0, 11);
    for (int i = 0; i < 4000; i++) {
        uint32_t a = random_below(&random, 100), b = 100 + random_below(&random, 100);
        driver_learn(&driver, object("w%u=1 w%u=1", a, b), value_number((a == 7) - (b == 150)), 1);
    }
    ck_assert_uint_eq(driver_feature_count(&driver), 3);
    ck_assert_double_eq_tol(driver_predict(&driver, object("w7=1 w101=1")), 1, 1e-6);
    driver_finish(&driver);
}
END_TEST

START_TEST(learns_more_classes_than_one_search_takes) {
    Driver driver;
    start(&driver, TASK_CLASSIFICATION);
    for (int i = 0; i < 3000; i++) {
        driver_learn(&driver, object("row=r%d file=f%d", i % 49 / 7, i % 7), value_number(i % 49),
                     1);
    }
    for (uint32_t label = 0; label < 49; label++) {
        Fields x = object("row=r%u file=f%u", label / 7, label % 7);
        Prediction prediction;
        ck_assert_int_eq(model_predict(driver.model, &x, &prediction, &(Error){0}), STATUS_OK);
        ck_assert_uint_eq(prediction.best, label);
    }
    driver_finish(&driver);
}
END_TEST

START_TEST(never_holds_more_than_max_rules) {
    static const uint32_t CAPS[] = {1, 3, 70};
    Driver driver;
    driver_start(&driver, "rules", TASK_REGRESSION, "max_rules", CAPS[_i]);
    Random random = random_start(0, 12);
    uint32_t most = 0;
    for (int i = 0; i < 4000; i++) {
        double u = random_unit(&random), v = random_unit(&random);
        driver_learn(&driver, object("u=%g v=%g", u, v), value_number(u * v + u), 1);
        uint32_t count = i % 16 ? 0 : driver_feature_count(&driver);
        most = count > most ? count : most;
    }
    ck_assert_uint_eq(most, CAPS[_i]);
    driver_finish(&driver);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, finds_the_five_features_of_table_2);
    tcase_add_test(tests, matches_random_targets_of_eight_features);
    tcase_add_loop_test(tests, keeps_few_rules_under_noise, 0, 3);
    tcase_add_loop_test(tests, finds_next_to_nothing_in_pure_noise, 0, 3);
    tcase_add_loop_test(tests, is_exact_again_after_the_target_changes, 0, 3);
    tcase_add_test(tests, drops_a_rule_after_a_change_too_small_to_notice);
    tcase_add_test(tests, learns_a_cut_point);
    tcase_add_test(tests, keeps_its_rules_through_a_wild_target);
    tcase_add_test(tests, fits_the_weighted_mean);
    tcase_add_test(tests, learns_inputs_that_matter_only_together);
    tcase_add_test(tests, holds_no_rule_twice);
    tcase_add_test(tests, tracks_a_level_that_wanders);
    tcase_add_test(tests, finds_the_few_inputs_that_matter_among_hundreds);
    tcase_add_test(tests, learns_more_classes_than_one_search_takes);
    tcase_add_loop_test(tests, never_holds_more_than_max_rules, 0, 3);
    return "rules";
}
