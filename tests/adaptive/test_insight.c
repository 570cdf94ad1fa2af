/* Importance and explanations. */
#include <stdio.h>

#include "adaptive/stream.h"
#include "support/suite.h"

enum { INPUTS = 23 };

/* The loop index chooses the algorithm and the task. */
static void start(Subject *subject, int which) {
    stream_learner(subject, which / 2 ? "generate_and_test" : "adaptive",
                   which % 2 ? TASK_CLASSIFICATION : TASK_REGRESSION, 3, "");
}

static void teach(Subject *subject, Fields x, double y) {
    if (subject->model->setup.task == TASK_REGRESSION) {
        stream_regress(subject, x, y);
    } else {
        stream_classify(subject, x, y > 0);
    }
}

static double of(const Subject *subject, const double *by_input, const char *name) {
    return by_input[dictionary_find(&subject->model->schema.names, slice_of(name))];
}

/* Three inputs from `first` matter, the last only through a product. generate_and_test takes far
 * longer to learn one, and importance shows only what was learned, so it gets a sum. */
static void expect_found(Subject *subject, Random *random, int first, int steps) {
    for (int t = 0; t < steps; t++) {
        double x[INPUTS];
        for (int i = 0; i < INPUTS; i++) {
            x[i] = random_normal(random);
        }
        bool sum = slice_is(slice_of(subject->model->algorithm->name), "generate_and_test");
        double y = x[first] + x[first + 1] + x[first + 2] * (sum ? 1 : 1.5 * x[first + 1]) +
                   0.1 * random_normal(random);
        teach(subject, stream_numbers(x, INPUTS), y);
    }
    double importance[INPUTS + 1] = {0}, least_signal = INFINITY, most_noise = 0;
    subject->model->algorithm->importance(subject->model->state, importance);
    for (int i = 0; i < INPUTS; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        if (i >= first && i < first + 3) {
            least_signal = fmin(least_signal, of(subject, importance, name));
        } else {
            most_noise = fmax(most_noise, of(subject, importance, name));
        }
    }
    EXPECT(subject, least_signal > most_noise, "(%g, %g) from %d", least_signal, most_noise, first);
}

START_TEST(ranks_the_inputs_that_matter_and_follows_them) {
    Subject subject;
    Random random = random_start(1, _i);
    start(&subject, _i);
    expect_found(&subject, &random, 4, 10000);
    expect_found(&subject, &random, 15, 5000);
    subject_finish(&subject);
}
END_TEST

START_TEST(a_category_that_matters_outranks_one_with_500_levels) {
    Subject subject;
    Random random = random_start(2, _i);
    start(&subject, _i);
    for (int t = 0; t < 5000; t++) {
        uint32_t level = random_below(&random, 4);
        teach(&subject, object("real=r%u noise=n%u", level, random_below(&random, 500)),
              level - 1.5 + random_normal(&random));
    }
    double importance[3] = {0};
    subject.model->algorithm->importance(subject.model->state, importance);
    double real = of(&subject, importance, "real"), noise = of(&subject, importance, "noise");
    EXPECT(&subject, real > 1.5 * noise, "(%g, %g)", real, noise);
    subject_finish(&subject);
}
END_TEST

START_TEST(explains_a_sum_by_its_terms) {
    Subject subject;
    Random random = random_start(3, 0);
    start(&subject, 2 * _i);
    for (int t = 0; t < 8000; t++) {
        double a = random_normal(&random);
        bool red = random_below(&random, 4) == 0;
        teach(&subject,
              object("a=%g c=%s idle=%g", 50 + a, red ? "red" : "blue", random_normal(&random)),
              100 + 10 * a + 20 * red);
    }
    double predicted = subject_predict(&subject, object("a=51 c=red idle=1")).values[0];
    double parts[4] = {0};
    Model *model = subject.model;
    double base = model->algorithm->explain(model->state, &model->binder.row, 0, parts);
    ck_assert_double_eq_tol(base + parts[0] + parts[1] + parts[2] + parts[3], predicted, 1e-3);
    ck_assert_double_eq_tol(base, 105, 5);
    ck_assert_double_eq_tol(of(&subject, parts, "a"), 10, 3);
    ck_assert_double_eq_tol(of(&subject, parts, "c"), 15, 4);
    ck_assert_double_eq_tol(of(&subject, parts, "idle"), 0, 2);
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, ranks_the_inputs_that_matter_and_follows_them, 0, 4);
    tcase_add_loop_test(tests, a_category_that_matters_outranks_one_with_500_levels, 0, 4);
    tcase_add_loop_test(tests, explains_a_sum_by_its_terms, 0, 2);
    return "insight";
}
