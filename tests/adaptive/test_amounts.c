/* Totals, signs and quantiles, from revision 2. */
#include "adaptive/stream.h"
#include "algorithms/amounts/histogram.h"
#include "support/suite.h"

static void start(Subject *subject, const char *params) {
    stream_revision(subject, 2, TASK_REGRESSION, params);
}

/* Mostly 0, and otherwise log-normal, with a chance that follows `risk`. */
static double draw_claim(Random *random, double risk) {
    return random_unit(random) < 0.3 * risk ? maths_exp(5 + 1.5 * random_normal(random)) : 0;
}

static double total_ratio_of_claims(const char *params) {
    Subject subject;
    start(&subject, params);
    Random random = random_start(1, 0);
    double actual = 0, predicted = 0;
    for (int t = 0; t < 10000; t++) {
        double x[2] = {random_unit(&random), random_normal(&random)}, y = draw_claim(&random, x[0]);
        Prediction said = subject_update(&subject, stream_numbers(x, 2), stream_numbers(&y, 1));
        EXPECT(&subject, t == 0 || (said.values[0] >= 0 && said.interval[0] >= 0), "at %d", t);
        actual += t >= 2000 ? y : 0;
        predicted += t >= 2000 ? said.values[0] : 0;
    }
    subject_finish(&subject);
    return predicted / actual;
}

START_TEST(totals_add_up_unless_robust_and_nothing_is_negative) {
    ck_assert_double_eq_tol(total_ratio_of_claims("features=16"), 1, 0.05);
    ck_assert_double_lt(total_ratio_of_claims("features=16 robust=true"), 0.5);
}
END_TEST

/* Such a stream sets off the watch for drift every few hundred rows. */
START_TEST(totals_add_up_when_one_target_in_fifty_is_not_zero) {
    Subject subject;
    start(&subject, "features=16 replays=1");
    Random random = random_start(6, 0);
    double actual = 0, predicted = 0;
    for (int t = 0; t < 9000; t++) {
        static const double CLAIMS[] = {20, 50, 30, 1000, 100};
        double x = random_unit(&random);
        double y = random_below(&random, 50) ? 0 : CLAIMS[random_below(&random, COUNT_OF(CLAIMS))];
        Prediction said = subject_update(&subject, stream_numbers(&x, 1), stream_numbers(&y, 1));
        actual += y;
        predicted += t ? said.values[0] : 0;
    }
    ck_assert_double_eq_tol(predicted / actual, 1, 0.1);
    subject_finish(&subject);
}
END_TEST

/* The class lives in a corner, where trees lead, and now and then anywhere. */
START_TEST(the_probabilities_of_a_rare_class_add_up_to_its_count) {
    Subject subject;
    stream_revision(&subject, 2, TASK_CLASSIFICATION, "features=8 replays=1");
    Random random = random_start(7, 0);
    double actual = 0, predicted = 0;
    for (int t = 0; t < 4000; t++) {
        double x[4];
        for (int i = 0; i < 4; i++) {
            x[i] = random_unit(&random);
        }
        bool rare = t && random_unit(&random) < (x[0] > 0.8 && x[1] < 0.3 ? 0.7 : 0.01);
        Prediction said = subject_update(&subject, stream_numbers(x, 4), scalar("%d", rare));
        actual += t >= 1000 && rare;
        predicted += t >= 1000 ? said.values[1] : 0;
    }
    ck_assert_double_eq_tol(predicted / actual, 1, 0.05);
    subject_finish(&subject);
}
END_TEST

START_TEST(predictions_turn_negative_once_a_target_has) {
    Subject subject;
    start(&subject, "features=16");
    for (int t = 0; t < 300; t++) {
        subject_update(&subject, object("a=%d", t % 10), scalar("%d", t % 10));
    }
    ck_assert_double_eq(subject_predict(&subject, object("a=-10")).values[0], 0);
    subject_update(&subject, object("a=-1"), scalar("-1"));
    subject_restart(&subject);
    ck_assert_double_lt(subject_predict(&subject, object("a=-10")).values[0], -1);
    subject_finish(&subject);
}
END_TEST

START_TEST(learns_a_target_that_was_constant_for_long) {
    static const double BEFORE[] = {0, 0, 5e6}, UNITS[] = {1, 1e-8, 1};
    Subject subject;
    start(&subject, _i ? "features=32 robust=true" : "");
    Random random = random_start(2, 0);
    double error = 0;
    for (int t = 0; t < 4000; t++) {
        double u = random_unit(&random), y = BEFORE[_i] + (t < 3000 ? 0 : 100 * u * UNITS[_i]);
        double own = stream_regress(&subject, stream_numbers(&u, 1), y);
        error += t >= 3500 ? own / UNITS[_i] / 500 : 0;
    }
    ck_assert_double_lt(error, 3);
    subject_finish(&subject);
}
END_TEST

/* Two outputs, whose noise grows tenfold with one input and falls tenfold with it. */
START_TEST(quantiles_follow_the_row_and_cover_their_share) {
    enum { ROWS = 6000, SCORED = 4000, LEVELS = 5 };
    static const double WANTED[LEVELS] = {0.02, 0.1, 0.5, 0.75, 0.9};
    Subject subject;
    start(&subject, "features=16");
    Random random = random_start(3, 0);
    double below[LEVELS][2][2] = {0}, widths[2][2] = {0}, quantiles[LEVELS][2];
    for (int t = 0; t < ROWS; t++) {
        int wide = (int)random_below(&random, 2);
        double x[2] = {wide, random_normal(&random)};
        double y[2] = {5 * x[1] + (wide ? 10 : 1) * random_normal(&random),
                       1e3 * (wide ? 1 : 10) * random_normal(&random)};
        if (t >= ROWS - SCORED) {
            Prediction said = subject_predict(&subject, stream_numbers(x, 2));
            model_quantiles(subject.model, WANTED, LEVELS, &quantiles[0][0]);
            for (int o = 0; o < 2; o++) {
                REQUIRE(said.interval[o] == quantiles[1][o] &&
                            said.interval[2 + o] == quantiles[4][o],
                        "the interval differs");
                widths[o][wide] += quantiles[4][o] - quantiles[1][o];
                for (int level = 0; level < LEVELS; level++) {
                    below[level][o][wide] += (y[o] < quantiles[level][o]) / (SCORED / 2.0);
                }
            }
        }
        subject_update(&subject, stream_numbers(x, 2), stream_numbers(y, 2));
    }
    for (int i = 0; i < LEVELS * 4; i++) {
        ck_assert_double_eq_tol(below[i / 4][i / 2 % 2][i % 2], WANTED[i / 4], 0.04);
    }
    ck_assert_double_eq_tol(widths[0][1] / widths[0][0], 10, 3);
    ck_assert_double_eq_tol(widths[1][0] / widths[1][1], 10, 3);
    subject_finish(&subject);
}
END_TEST

START_TEST(coverage_returns_after_the_noise_changes) {
    Subject subject;
    start(&subject, "features=16");
    Random random = random_start(4, 0);
    int inside = 0;
    for (int t = 0; t < 3500; t++) {
        double x = random_normal(&random);
        double y = 10 * x + ((t < 2000) == _i ? 1 : 8) * random_normal(&random);
        Prediction said = subject_update(&subject, stream_numbers(&x, 1), stream_numbers(&y, 1));
        inside += t >= 2500 && said.interval[0] <= y && y <= said.interval[1];
    }
    ck_assert_double_eq_tol(inside / 1000.0, 0.8, 0.06);
    subject_finish(&subject);
}
END_TEST

START_TEST(a_histograms_quantiles_never_cross) {
    Random random = random_start(5, 0);
    Histogram histogram = {0};
    for (int round = 0; round < 60; round++) {
        double before = -INFINITY;
        for (int i = 1; i < 500; i++) {
            double quantile = histogram_quantile(&histogram, i / 500.0);
            REQUIRE(isfinite(quantile) && quantile >= before, "in round %d at %d", round, i);
            before = quantile;
        }
        histogram_add(&histogram, random_normal(&random) * maths_exp(5 * random_normal(&random)),
                      (float)maths_exp(3 * random_signed(&random)), 0.9f);
    }
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, totals_add_up_unless_robust_and_nothing_is_negative);
    tcase_add_test(tests, totals_add_up_when_one_target_in_fifty_is_not_zero);
    tcase_add_test(tests, the_probabilities_of_a_rare_class_add_up_to_its_count);
    tcase_add_test(tests, predictions_turn_negative_once_a_target_has);
    tcase_add_loop_test(tests, learns_a_target_that_was_constant_for_long, 0, 3);
    tcase_add_test(tests, quantiles_follow_the_row_and_cover_their_share);
    tcase_add_loop_test(tests, coverage_returns_after_the_noise_changes, 0, 2);
    tcase_add_test(tests, a_histograms_quantiles_never_cross);
    return "amounts";
}
