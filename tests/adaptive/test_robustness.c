/* Units, faults and changes of scale, for both learners that standardise. */
#include "adaptive/stream.h"
#include "support/suite.h"

enum { INPUTS = 3, TARGET = INPUTS, ROWS = 3500, LONGEST = ROWS + 1100 };

/* The loop index chooses the algorithm, and whether an input or the target is disturbed. */
static const char *const ALGORITHMS[] = {"adaptive", "generate_and_test"};
enum { CASES = 4 };

/* Rows from `from` up to `to` have one value multiplied and shifted. */
typedef struct {
    int from, to;
    double factor, shift;
} Disturbance;

/* Fills in the errors of so many rows, in the clean stream's units. */
static void run(int which, Disturbance change, int rows, double *errors) {
    Subject subject;
    stream_learner(&subject, ALGORITHMS[which / 2], TASK_REGRESSION, 1, "features=32");
    Random random = random_start(7, 0);
    int place = which % 2 ? TARGET : 0;
    for (int t = 0; t < rows; t++) {
        double row[INPUTS + 1];
        for (int i = 0; i < INPUTS; i++) {
            row[i] = 2 + random_normal(&random);
        }
        row[TARGET] = 3 * row[0] + row[1] * row[2] + random_normal(&random);
        bool changed = t >= change.from && t < change.to;
        row[place] = changed ? row[place] * change.factor + change.shift : row[place];
        double error = stream_regress(&subject, stream_numbers(row, INPUTS), row[TARGET]);
        errors[t] = error / (changed && place == TARGET ? change.factor : 1);
    }
    subject_finish(&subject);
}

static void expect_near_clean(int which, Disturbance change, int first, int scored, double most) {
    static double clean[CASES][LONGEST], disturbed[LONGEST];
    if (clean[which][LONGEST - 1] == 0) {
        run(which, (Disturbance){0}, LONGEST, clean[which]);
    }
    run(which, change, first + scored, disturbed);
    double sums[2] = {0};
    for (int t = first; t < first + scored; t++) {
        sums[0] += disturbed[t];
        sums[1] += clean[which][t];
    }
    double ratio = sums[0] / sums[1];
    ck_assert_msg(ratio < 1 + most, "%s: x %g + %g from row %d multiplies the error by %g",
                  ALGORITHMS[which / 2], change.factor, change.shift, change.from, ratio);
}

START_TEST(units_do_not_matter) {
    expect_near_clean(_i, (Disturbance){0, ROWS, 1e6, 0}, 0, ROWS, 0.002);
    expect_near_clean(_i, (Disturbance){0, ROWS, 1e-6, 0}, 0, ROWS, 0.002);
    expect_near_clean(_i, (Disturbance){0, ROWS, 1, 1e9}, 0, ROWS, 0.002);
}
END_TEST

START_TEST(one_absurd_value_costs_little) {
    static const int AT[] = {0, 1, 2, 20, 1000};
    for (size_t i = 0; i < COUNT_OF(AT); i++) {
        expect_near_clean(_i, (Disturbance){AT[i], AT[i] + 1, 1, 1e300}, AT[i] + 1, ROWS, 0.05);
    }
}
END_TEST

/* It could be real, so the first few predictions may follow it. */
START_TEST(one_large_value_is_soon_forgotten) {
    static const int AT[] = {0, 1, 2, 1000};
    for (size_t i = 0; i < COUNT_OF(AT); i++) {
        expect_near_clean(_i, (Disturbance){AT[i], AT[i] + 1, 1, -5e19}, AT[i] + 5, ROWS, 0.05);
    }
}
END_TEST

START_TEST(follows_a_lasting_change_of_scale) {
    expect_near_clean(_i, (Disturbance){1500, 9999, 1e3, 0}, 2000, 1000, 0.1);
    expect_near_clean(_i, (Disturbance){1500, 9999, 1e-3, 0}, 2000, 1000, 0.1);
    expect_near_clean(_i, (Disturbance){1500, 9999, 1, 1e9}, 2000, 1000, 0.1);
}
END_TEST

START_TEST(learns_from_words_that_are_only_ever_1) {
    Subject subject;
    stream_learner(&subject, ALGORITHMS[_i], TASK_CLASSIFICATION, 1, "");
    Random random = random_start(8, 0);
    int right = 0;
    for (int t = 0; t < 3000; t++) {
        int word = (int)random_below(&random, 20);
        Fields x = object("w%d=1 other%u=1", word, random_below(&random, 10));
        right += stream_classify(&subject, x, word % 2) && t >= 2000;
    }
    ck_assert_int_gt(right, 950);
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, units_do_not_matter, 0, CASES);
    tcase_add_loop_test(tests, one_absurd_value_costs_little, 0, CASES);
    tcase_add_loop_test(tests, one_large_value_is_soon_forgotten, 0, CASES);
    tcase_add_loop_test(tests, follows_a_lasting_change_of_scale, 0, CASES);
    tcase_add_loop_test(tests, learns_from_words_that_are_only_ever_1, 0, 2);
    return "robustness";
}
