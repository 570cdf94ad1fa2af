/* What each part of the adaptive learner is there for. */
#include "adaptive/stream.h"
#include "base/maths.h"
#include "support/suite.h"

static void start(Subject *subject, Task task, const char *params) {
    stream_learner(subject, "adaptive", task, 1, params);
}

static Fields normals(Random *random, double *x, int count) {
    for (int i = 0; i < count; i++) {
        x[i] = random_normal(random);
    }
    return stream_numbers(x, count);
}

START_TEST(learns_outputs_of_different_scales) {
    Subject subject;
    start(&subject, TASK_REGRESSION, "");
    Random random = random_start(1, 0);
    double x[3], errors[2] = {0};
    for (int t = 0; t < 3000; t++) {
        Fields inputs = normals(&random, x, 3);
        double y[2] = {1e6 * x[0] * x[1], 1e-3 * fabs(x[2])};
        Prediction prediction = subject_update(&subject, inputs, stream_numbers(y, 2));
        for (int o = 0; t >= 2000 && o < 2; o++) {
            errors[o] += fabs(prediction.values[o] - y[o]) / 1000;
        }
    }
    ck_assert_double_lt(errors[0], 0.1 * 1e6);
    ck_assert_double_lt(errors[1], 0.1 * 1e-3);
    subject_finish(&subject);
}
END_TEST

/* The mean error over the last third of a stream of steps in one input. */
static double staircase_error(const char *params, int rows) {
    Subject subject;
    start(&subject, TASK_REGRESSION, params);
    Random random = random_start(2, 0);
    double sum = 0;
    for (int t = 0; t < 3 * rows; t++) {
        double x[2] = {random_below(&random, 8), random_normal(&random)};
        double error = stream_regress(&subject, stream_numbers(x, 2), (int)x[0] % 2 + x[1] * x[1]);
        sum += t >= 2 * rows ? error : 0;
    }
    subject_finish(&subject);
    return sum / rows;
}

START_TEST(knots_learn_a_zigzag_with_few_features) {
    ck_assert_double_lt(staircase_error("features=2", 1000), 0.3); /* ignoring it costs 0.5 */
}
END_TEST

START_TEST(replay_learns_from_fewer_examples) {
    ck_assert_double_lt(staircase_error("", 150), 0.7 * staircase_error("replays=0", 150));
}
END_TEST

/* The error on y[t] = a y[t - 1] + b y[t - 2] + noise, where the noise alone would cost 1. */
static double series_error(const char *params, double a, double b) {
    Subject subject;
    start(&subject, TASK_REGRESSION, params);
    Random random = random_start(3, 0);
    double x, last = 0, before = 0, sum = 0, noise = 0;
    for (int t = 0; t < 4000; t++) {
        double shock = random_normal(&random), y = a * last + b * before + shock;
        sum += stream_regress(&subject, normals(&random, &x, 1), y);
        noise += fabs(shock);
        before = last;
        last = y;
    }
    subject_finish(&subject);
    return sum / noise;
}

START_TEST(the_echo_follows_a_persistent_target_and_costs_little_otherwise) {
    ck_assert_double_lt(series_error("", 0.95, 0), 1.05);
    ck_assert_double_gt(series_error("echo=false", 0.95, 0), 1.3);
    ck_assert_double_lt(series_error("", 0, 0), 1.02);
}
END_TEST

START_TEST(lags_reach_further_back) {
    ck_assert_double_lt(series_error("lags=2", 0, -0.9), 1.05);
    ck_assert_double_gt(series_error("", 0, -0.9), 1.5);
}
END_TEST

START_TEST(lags_feed_classes_back) {
    Subject subject;
    start(&subject, TASK_CLASSIFICATION, "lags=1");
    int right = 0;
    for (int t = 0; t < 600; t++) {
        right += stream_classify(&subject, object("a=1"), t % 5) && t >= 500;
    }
    ck_assert_int_eq(right, 100);
    subject_finish(&subject);
}
END_TEST

static double mean_prediction_of_rare_claims(const char *params) {
    Subject subject;
    start(&subject, TASK_REGRESSION, params);
    Random random = random_start(7, 0);
    double x, sum = 0;
    for (int t = 0; t < 5000; t++) {
        Fields inputs = normals(&random, &x, 1);
        Prediction said =
            subject_update(&subject, inputs, scalar("%d", random_below(&random, 10) ? 0 : 100));
        sum += said.count ? said.values[0] : 0;
    }
    subject_finish(&subject);
    return sum / 5000;
}

START_TEST(predicts_the_mean_when_not_robust) {
    ck_assert_double_eq_tol(mean_prediction_of_rare_claims("robust=false"), 10, 1.5);
    ck_assert_double_lt(mean_prediction_of_rare_claims("robust=true"), 5);
}
END_TEST

START_TEST(recovers_from_a_reversal) {
    Subject subject;
    start(&subject, TASK_CLASSIFICATION, "");
    Random random = random_start(4, 0);
    int right = 0;
    for (int t = 0; t < 6000; t++) {
        double x[4];
        Fields inputs = normals(&random, x, 4);
        right += stream_classify(&subject, inputs, (x[0] * x[1] > 0) == (t < 5000)) && t >= 5500;
    }
    ck_assert_int_gt(right, 450);
    subject_finish(&subject);
}
END_TEST

static uint32_t replaced_features(const char *params) {
    Subject subject;
    start(&subject, TASK_REGRESSION, params);
    Random random = random_start(5, 0);
    for (int t = 0; t < 2000; t++) {
        double x[2];
        Fields inputs = normals(&random, x, 2);
        stream_regress(&subject, inputs, x[0]);
    }
    uint32_t replaced = 0;
    Feature feature;
    for (uint32_t i = 0; subject.model->algorithm->feature(subject.model->state, i, &feature);
         i++) {
        replaced += feature.age < 1800;
    }
    subject_finish(&subject);
    return replaced;
}

START_TEST(replacement_can_be_switched_off) {
    ck_assert_uint_gt(replaced_features(""), 3);
    ck_assert_uint_eq(replaced_features("replacement_rate=0"), 0);
}
END_TEST

START_TEST(a_young_learner_is_small) {
    Subject subject;
    start(&subject, _i, "");
    Random random = random_start(6, 0);
    for (int t = 0; t < 100; t++) {
        double x[16];
        subject_update(&subject, normals(&random, x, 16), scalar("%d", t % 2));
    }
    ck_assert_uint_lt(subject.heap.bytes, 85000);
    subject_finish(&subject);
}
END_TEST

START_TEST(follows_an_input_into_a_tail_that_the_target_shares) {
    Subject subject;
    start(&subject, TASK_REGRESSION, "features=16");
    Random random = random_start(11, 0);
    for (int t = 0; t < 8000; t++) {
        double x[2] = {maths_exp(random_normal(&random)), random_normal(&random)};
        double y = 3 * x[0] + x[1];
        x[1] = t % 300 == 299 ? 9999 : x[1];
        stream_regress(&subject, stream_numbers(x, 2), y);
    }
    subject_restart(&subject);
    Prediction far = subject_predict(&subject, stream_numbers((double[]){30, 0}, 2));
    ck_assert_double_eq_tol(far.values[0], 90, 12);
    Prediction coded = subject_predict(&subject, stream_numbers((double[]){1, 9999}, 2));
    ck_assert_double_eq_tol(coded.values[0], 3, 5);
    subject_finish(&subject);
}
END_TEST

START_TEST(rare_events_are_not_ruled_out) {
    Subject subject;
    start(&subject, TASK_CLASSIFICATION, "features=32");
    Random random = random_start(12, 0);
    double surprise = 0, events = 0;
    for (int t = 0; t < 20000; t++) {
        double x[8];
        Fields inputs = normals(&random, x, 8);
        int label = t % 500 == 499;
        Prediction prediction = subject_update(&subject, inputs, scalar("%d", label));
        if (label && prediction.count == 2) {
            surprise -= maths_log(prediction.values[1]);
            events++;
        }
    }
    ck_assert_double_lt(surprise / events, maths_log(500) + 1.35); /* undamped, it is 1.7 over */
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, learns_outputs_of_different_scales);
    tcase_add_test(tests, knots_learn_a_zigzag_with_few_features);
    tcase_add_test(tests, replay_learns_from_fewer_examples);
    tcase_add_test(tests, the_echo_follows_a_persistent_target_and_costs_little_otherwise);
    tcase_add_test(tests, lags_reach_further_back);
    tcase_add_test(tests, lags_feed_classes_back);
    tcase_add_test(tests, predicts_the_mean_when_not_robust);
    tcase_add_test(tests, follows_an_input_into_a_tail_that_the_target_shares);
    tcase_add_test(tests, rare_events_are_not_ruled_out);
    tcase_add_test(tests, recovers_from_a_reversal);
    tcase_add_test(tests, replacement_can_be_switched_off);
    tcase_add_loop_test(tests, a_young_learner_is_small, TASK_REGRESSION, TASK_CONTROL);
    return "adaptive";
}
