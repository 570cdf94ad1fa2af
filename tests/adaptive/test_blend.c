/* The lasso, and how revision 2 wakes and weighs its experts. */
#include "adaptive/stream.h"
#include "algorithms/adaptive/least_squares.h"
#include "support/suite.h"

static void start(Subject *subject, Task task) {
    stream_revision(subject, 2, task, "features=16");
    ck_assert_int_eq(
        subject_try_change(subject, (Definition){.inputs = declared("note", INPUT_TEXT)}),
        STATUS_OK);
}

/* The first two terms are nearly the same, and the third is noise. */
START_TEST(least_squares_finds_the_weights_of_correlated_terms) {
    Heap heap = {0};
    LeastSquares squares = {0};
    Random random = random_start(1, 0);
    for (uint32_t i = 0; i < 3; i++) {
        ck_assert(squares_reset_term(&squares, &heap, i));
    }
    SquaresTerm *terms = squares.terms;
    for (int t = 0; t < 2000; t++) {
        terms[0].value = 5 + random_normal(&random);
        terms[1].value = terms[0].value + 0.1 * random_normal(&random);
        terms[2].value = random_normal(&random);
        double target = 7 + 3 * terms[0].value - 2 * terms[1].value;
        squares_observe(&squares, target + 0.01 * random_normal(&random), 1, 1);
        squares_solve(&squares, 1e-4);
    }
    ck_assert_double_eq_tol(terms[0].weight, 3, 0.03);
    ck_assert_double_eq_tol(terms[1].weight, -2, 0.03);
    ck_assert_double_eq_tol(terms[2].weight, 0, 0.001);
    terms[0].value = terms[1].value = terms[2].value = 0;
    ck_assert_double_eq_tol(squares_predict(&squares), 7, 0.01);
    heap_finish(&heap);
}
END_TEST

static void learn_fare(Subject *subject, Random *random) {
    double km = maths_exp(1 + 0.8 * random_normal(random));
    double minutes = km * (2 + random_unit(random));
    int zone = (int)random_below(random, 3);
    subject_update(
        subject, object("km=%g minutes=%g zone=z%d", km, minutes, zone),
        scalar("%g", 3 + 2 * km + minutes / 2 + 5 * (zone == 1) + 0.3 * random_normal(random)));
}

START_TEST(a_linear_amount_is_followed_far_into_its_tail_and_explained) {
    Subject subject;
    start(&subject, TASK_REGRESSION);
    Random random = random_start(2, 0);
    for (int t = 0; t < 1500; t++) {
        learn_fare(&subject, &random);
    }
    ck_assert_double_gt(stream_expert(&subject, "lasso").share, 0.7);
    Model *model = subject.model;
    double fare = subject_predict(&subject, object("km=60 minutes=150 zone=z1")).values[0];
    ck_assert_double_eq_tol(fare, 203, 15);
    double parts[5] = {0};
    double base = model->algorithm->explain(model->state, &model->binder.row, 0, parts);
    ck_assert_double_eq_tol(base + parts[1] + parts[2] + parts[3] + parts[4], fare, 1e-2);
    ck_assert_double_eq_tol(parts[1], 112, 15);
    ck_assert_double_eq_tol(parts[3], 5 - 5.0 / 3, 0.5);
    subject_finish(&subject);
}
END_TEST

START_TEST(the_lasso_resumes_bit_for_bit_after_an_input_is_retyped) {
    Subject subjects[2];
    for (Subject *subject = subjects; subject < subjects + 2; subject++) {
        Random random = random_start(3, 0);
        start(subject, TASK_REGRESSION);
        for (int t = 0; t < 400; t++) {
            learn_fare(subject, &random);
            if (t == 200) {
                Definition change = {.inputs = declared("km", INPUT_CATEGORY)};
                ck_assert_int_eq(subject_try_change(subject, change), STATUS_OK);
            }
            if (subject == subjects && t % 25 == 0) {
                subject_restart(subject);
            }
        }
    }
    ck_assert(stream_expert(subjects, "lasso").awake);
    ck_assert(subjects[0].replies == subjects[1].replies);
    ck_assert(subject_state(&subjects[0]) == subject_state(&subjects[1]));
    subject_finish(&subjects[0]);
    subject_finish(&subjects[1]);
}
END_TEST

/* The networks and naive Bayes overfit this, and grow sure of what is not there. */
START_TEST(rare_events_in_noise_cost_little_more_than_their_rate) {
    Subject subject;
    start(&subject, TASK_CLASSIFICATION);
    Random random = random_start(4, 0);
    double loss = 0, least = 0;
    for (int t = 0; t < 2500; t++) {
        bool rare = t > 0 && random_below(&random, 20) == 0;
        double a = random_normal(&random);
        uint64_t bits = random_bits(&random);
        Fields x = object("a=%g c=k%d note=w%d-w%d-w%d", a, (uint8_t)bits, (uint8_t)(bits >> 8),
                          (uint8_t)(bits >> 16), t);
        Prediction said = subject_update(&subject, x, scalar("%d", rare));
        loss -= t >= 500 ? maths_log(said.values[rare]) : 0;
        least -= t >= 500 ? maths_log(rare ? 0.05 : 0.95) : 0;
    }
    ck_assert(stream_expert(&subject, "bayes").awake);
    ck_assert_double_lt(loss, 1.025 * least);
    subject_finish(&subject);
}
END_TEST

START_TEST(an_expert_sleeps_until_the_data_has_work_for_it) {
    Subject subject;
    start(&subject, TASK_CLASSIFICATION);
    for (int t = 0; t < 200; t++) {
        subject_update(&subject, object("c=k%d", t % 3), scalar("%d", t % 2));
    }
    ck_assert(stream_expert(&subject, "trees").awake);
    ck_assert(!stream_expert(&subject, "lasso").awake);
    subject_update(&subject, object("a=0.5"), scalar("1"));
    ck_assert(stream_expert(&subject, "lasso").awake);
    ck_assert(!stream_expert(&subject, "sparse").awake && !stream_expert(&subject, "bayes").awake);
    subject_update(&subject, object("note=some-words"), scalar("1"));
    ck_assert(stream_expert(&subject, "sparse").awake && stream_expert(&subject, "bayes").awake);
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, least_squares_finds_the_weights_of_correlated_terms);
    tcase_add_test(tests, a_linear_amount_is_followed_far_into_its_tail_and_explained);
    tcase_add_test(tests, the_lasso_resumes_bit_for_bit_after_an_input_is_retyped);
    tcase_add_test(tests, rare_events_in_noise_cost_little_more_than_their_rate);
    tcase_add_test(tests, an_expert_sleeps_until_the_data_has_work_for_it);
    return "blend";
}
