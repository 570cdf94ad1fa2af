/* From revision 2, a weight counts as that many like rows. */
#include "adaptive/stream.h"
#include "support/suite.h"

static void teach(Subject *subject, Fields x, Fields y, double weight) {
    Example example = {.x = x, .y = y, .weight = weight};
    REQUIRE(subject_try_update(subject, example, &(Prediction){0}) == STATUS_OK, "%s",
            subject->error.detail);
}

START_TEST(a_heavy_example_pulls_towards_its_label_and_no_further) {
    static const double NOISES[] = {0.01, 0.1, 1}, WEIGHTS[] = {100, 1e4, 1e9};
    static const int ROWS[] = {30, 300, 1500};
    Subject subject;
    stream_revision(&subject, 2, TASK_REGRESSION, "features=32");
    Random random = random_start(1, _i);
    for (int t = 0; t < ROWS[_i / 9]; t++) {
        teach(&subject, object("a=%g", random_unit(&random)),
              scalar("%g", 10 + NOISES[_i % 3] * random_normal(&random)), 1);
    }
    double before = subject_predict(&subject, object("a=0.5")).values[0];
    teach(&subject, object("a=0.5"), scalar("7"), WEIGHTS[_i / 3 % 3]);
    double after = subject_predict(&subject, object("a=0.5")).values[0];
    EXPECT(&subject, after >= 7 && after <= before, "(%g, %g)", before, after);
    subject_finish(&subject);
}
END_TEST

START_TEST(weights_set_the_odds_and_the_mean) {
    static const double PAIRS[][2] = {{900, 100}, {9, 1}, {0.9, 0.1}, {1, 99}, {3, 2}};
    const double *weights = PAIRS[_i / 2];
    Subject subject;
    stream_revision(&subject, 2, _i % 2 ? TASK_CLASSIFICATION : TASK_REGRESSION, "features=32");
    double wanted = weights[0] / (weights[0] + weights[1]);
    for (int t = 0; t < 1000; t++) {
        teach(&subject, object("a=1"), scalar("%d", 1 - t % 2), weights[t % 2]);
        double said = subject_predict(&subject, object("a=1")).values[0];
        EXPECT(&subject, t < 300 || fabs(said - wanted) < 0.03, "(%g, %g) at %d", said, wanted, t);
    }
    subject_finish(&subject);
}
END_TEST

START_TEST(rare_heavy_rows_make_up_for_sampling) {
    Subject subject;
    stream_revision(&subject, 2, TASK_CLASSIFICATION, "features=32");
    Random random = random_start(2, 0);
    double sum = 0;
    for (int t = 0; t < 4000; t++) {
        bool rare = t > 0 && random_below(&random, 51) == 0;
        teach(&subject, object("a=%g", random_unit(&random)), scalar("%d", rare), rare ? 50 : 1);
        sum += t >= 2000 ? subject_predict(&subject, object("a=0.5")).values[0] / 2000 : 0;
    }
    ck_assert_double_eq_tol(sum, 0.5, 0.1);
    subject_finish(&subject);
}
END_TEST

static uint64_t replies_with_weights_of(double unit) {
    Subject subject;
    stream_revision(&subject, 2, TASK_REGRESSION, "features=16");
    Random random = random_start(3, 0);
    for (int t = 0; t < 400; t++) {
        double a = random_normal(&random);
        teach(&subject, object("a=%g", a), scalar("%g", a * a), unit * (1 + t % 3));
    }
    uint64_t replies = subject.replies;
    subject_finish(&subject);
    return replies;
}

START_TEST(only_the_ratios_of_weights_matter) {
    ck_assert(replies_with_weights_of(1) == replies_with_weights_of(4096));
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_heavy_example_pulls_towards_its_label_and_no_further, 0, 27);
    tcase_add_loop_test(tests, weights_set_the_odds_and_the_mean, 0, 10);
    tcase_add_test(tests, rare_heavy_rows_make_up_for_sampling);
    tcase_add_test(tests, only_the_ratios_of_weights_matter);
    return "weights";
}
