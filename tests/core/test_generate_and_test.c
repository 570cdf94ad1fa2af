/* Generate and Test against the thesis (Elsayed 2022), seen through what it reports to users. */
#include <stdio.h>
#include <stdlib.h>

#include "algorithms/network/tester.h"
#include "base/random.h"
#include "support/suite.h"
#include "support/world.h"

enum { FEATURES = 10, INPUTS = 2, OUTPUTS = 3, ROW = 1 + INPUTS + OUTPUTS };

/* For each feature: its bias, its input weights and its outgoing weights. */
typedef struct {
    double of[FEATURES][ROW];
} Weights;

static void start(Subject *subject, Task task, const char *params) {
    subject_create(subject,
                   (Definition){.task = task,
                                .algorithm = slice_of("generate_and_test"),
                                .params = object("features=%d %s", FEATURES, params),
                                .labels = task == TASK_REGRESSION ? (Fields){0} : array("p q r")});
}

static void set(Subject *subject, const char *params) {
    ck_assert_int_eq(subject_try_change(subject, (Definition){.params = object("%s", params)}),
                     STATUS_OK);
}

static Feature feature_at(const Subject *subject, uint32_t slot) {
    Feature feature;
    REQUIRE(subject->model->algorithm->feature(subject->model->state, slot, &feature), "no slot");
    return feature;
}

static Weights weights_of(const Subject *subject) {
    static const char *const KEYS[ROW] = {
        "\"bias\":", "\"a\":", "\"b\":", "\"p\":", "\"q\":", "\"r\":"};
    Weights weights;
    for (uint32_t slot = 0; slot < FEATURES; slot++) {
        Buffer page = {0};
        subject->model->algorithm->describe(subject->model->state, slot, true, &page);
        buffer_add_byte(&page, '\0');
        for (int i = 0; i < ROW; i++) {
            const char *at = strstr(page.data, KEYS[i]);
            REQUIRE(at, "%s is not in %s", KEYS[i], page.data);
            weights.of[slot][i] = strtod(at + strlen(KEYS[i]), NULL);
        }
        buffer_finish(&page);
    }
    return weights;
}

static const double X[INPUTS] = {0.7, -0.4}, Y[OUTPUTS] = {0.5, -1, 2};

static Prediction teach_fixed(Subject *subject) {
    bool regression = subject->model->setup.task == TASK_REGRESSION;
    return subject_update(subject, object("a=%g b=%g", X[0], X[1]),
                          regression ? object("p=%g q=%g r=%g", Y[0], Y[1], Y[2]) : scalar("q"));
}

static void teach(Subject *subject, int steps) {
    for (int i = 0; i < steps; i++) {
        Random random = random_start(3, subject->model->step);
        double a = random_normal(&random), b = random_normal(&random);
        subject_update(subject, object("a=%.3f b=%.3f", a, b),
                       subject->model->setup.task == TASK_REGRESSION
                           ? object("p=%g q=%g r=%g", a, a * b, fabs(b))
                           : scalar("%c", a < -0.4 ? 'p' : 'q' + (b > 0)));
    }
}

static const char *const ACTIVATIONS[] = {"tanh", "sigmoid", "relu", "ltu"};

static double activation_of(const double *row, int kind) {
    double sum = row[0] + row[1] * X[0] + row[2] * X[1];
    const double results[] = {tanh(sum), 1 / (1 + exp(-sum)), fmax(sum, 0), sum > 0};
    return results[kind];
}

/* The loss on the fixed example, in doubles and from the definitions alone. */
static double loss_of(const Weights *weights, int kind, Task task) {
    double out[OUTPUTS] = {0}, squares = 0, exponentials = 0;
    for (int o = 0; o < OUTPUTS; o++) {
        for (int k = 0; k < FEATURES; k++) {
            out[o] += weights->of[k][1 + INPUTS + o] * activation_of(weights->of[k], kind);
        }
        squares += (out[o] - Y[o]) * (out[o] - Y[o]);
        exponentials += exp(out[o]);
    }
    return task == TASK_REGRESSION ? squares : log(exponentials) - out[1];
}

static double slope_of(Weights weights, int k, int i, int kind, Task task) {
    weights.of[k][i] += 1e-6;
    double above = loss_of(&weights, kind, task);
    weights.of[k][i] -= 2e-6;
    return (above - loss_of(&weights, kind, task)) / 2e-6;
}

/* Takes one step of size 0.5 from random weights, and gives them before and after. */
static void step_once(Task task, int kind, const char *optimizer, Weights *before, Weights *after) {
    char params[160];
    snprintf(params, sizeof params,
             "activation=%s optimizer=%s step_size=0 tester=none normalize=false "
             "output_init=normal",
             ACTIVATIONS[kind], optimizer);
    Subject subject;
    start(&subject, task, params);
    teach_fixed(&subject);
    *before = weights_of(&subject);
    set(&subject, "step_size=0.5");
    teach_fixed(&subject);
    *after = weights_of(&subject);
    subject_finish(&subject);
}

START_TEST(gradients_match_finite_differences) {
    Task task = _i % 2 ? TASK_CLASSIFICATION : TASK_REGRESSION;
    int kind = _i / 2, steep[ROW] = {0};
    Weights before, after;
    step_once(task, kind, "sgd", &before, &after);
    for (int k = 0; k < FEATURES; k++) {
        for (int i = 0; i < ROW; i++) {
            double slope = slope_of(before, k, i, kind, task);
            ck_assert_double_eq_tol((before.of[k][i] - after.of[k][i]) / 0.5, slope,
                                    2e-5 * (1 + fabs(slope)));
            steep[i] += fabs(slope) > 1e-3;
        }
    }
    /* Zeros would agree and prove nothing. Only a threshold unit's inputs have no gradient. */
    for (int i = 0; i < ROW; i++) {
        ck_assert_int_eq(steep[i] >= 2, kind != ACTIVATION_LTU || i > INPUTS);
    }
}
END_TEST

/* With its bias corrected, Adam moves a weight by the step size while its gradient is constant. */
START_TEST(adam_corrects_its_bias) {
    Weights before, after;
    step_once(TASK_REGRESSION, ACTIVATION_TANH, "adam", &before, &after);
    for (int k = 0; k < FEATURES; k++) {
        for (int i = 0; i < ROW; i++) {
            double slope = slope_of(before, k, i, ACTIVATION_TANH, TASK_REGRESSION);
            ck_assert_double_eq_tol(before.of[k][i] - after.of[k][i], copysign(0.5, slope), 1e-3);
        }
    }
}
END_TEST

/* Section 4.4: the feature that separates the classes more has the smaller magnitude. */
START_TEST(ranks_the_counterexample_as_the_thesis_does) {
    static const float UTILITIES[2][2] = {[TESTER_WEIGHT_DEVIATION] = {2, 1}, {4, 9}};
    Heap heap = {0};
    Network network;
    Tester tester;
    REQUIRE(network_init(&network, &heap, &(NetworkDesign){.features = 2, .networks = 1}) &&
                network_grow(&network, 1, 1, 2) && tester_init(&tester, &network),
            "out of memory");
    network.out[0][0] = 3, network.out[1][0] = 1;
    network.out[0][1] = 4, network.out[1][1] = 5;
    TesterSettings settings = {.kind = _i, .softmax = true, .rate = 0.5};
    tester_observe(&tester, &settings);
    ck_assert_mem_eq(tester.utility, UTILITIES[_i], sizeof UTILITIES[_i]);
    tester_replace(&tester, &settings);
    ck_assert_uint_eq(network_feature_id(&network, _i == TESTER_MAGNITUDE ? 0 : 1), 2);
    heap_finish(&heap);
}
END_TEST

static double outgoing_mean(const double *row) {
    return (row[1 + INPUTS] + row[2 + INPUTS] + row[3 + INPUTS]) / OUTPUTS;
}

static double outgoing_spread(const double *row, double centre) {
    return fabs(row[1 + INPUTS] - centre) + fabs(row[2 + INPUTS] - centre) +
           fabs(row[3 + INPUTS] - centre);
}

/* Theorem 5.1. It needs one step size for all weights, so it fails for Adam. */
START_TEST(sgd_keeps_the_mean_of_outgoing_weights) {
    Subject subject;
    start(&subject, TASK_CLASSIFICATION,
          _i ? "optimizer=adam step_size=0.05 tester=none output_init=normal"
             : "optimizer=sgd step_size=0.05 tester=none output_init=normal");
    teach(&subject, 1);
    Weights before = weights_of(&subject);
    teach(&subject, 1000);
    Weights after = weights_of(&subject);
    double drift = 0, moved = 0;
    for (int k = 0; k < FEATURES; k++) {
        drift = fmax(drift, fabs(outgoing_mean(after.of[k]) - outgoing_mean(before.of[k])));
        moved = fmax(moved, fabs(after.of[k][1 + INPUTS] - before.of[k][1 + INPUTS]));
    }
    ck_assert_double_gt(moved, 0.3);
    ck_assert(_i ? drift > 1e-2 : drift < 1e-5);
    subject_finish(&subject);
}
END_TEST

/* Corollary 5.1.1 */
START_TEST(the_testers_agree_from_zero_weights) {
    Subject one, other;
    start(&one, TASK_CLASSIFICATION, "optimizer=sgd step_size=0.05 tester=magnitude");
    start(&other, TASK_CLASSIFICATION, "optimizer=sgd step_size=0.05 tester=weight_deviation");
    teach(&one, 1000);
    teach(&other, 1000);
    uint64_t newest = 0;
    for (uint32_t k = 0; k < FEATURES; k++) {
        Feature a = feature_at(&one, k), b = feature_at(&other, k);
        ck_assert_uint_eq(a.id, b.id);
        ck_assert_double_gt(a.utility, 0);
        ck_assert_double_eq_tol(a.utility, b.utility, 1e-5);
        newest = a.id > newest ? a.id : newest;
    }
    ck_assert_uint_gt(newest, FEATURES);
    subject_finish(&one);
    subject_finish(&other);
}
END_TEST

static const struct {
    const char *tester;
    Task task;
    bool centred, active;
} UTILITIES[] = {
    {"tester=magnitude", TASK_REGRESSION, false, false},
    {"tester=contribution", TASK_REGRESSION, false, true},
    {"tester=none", TASK_REGRESSION, false, false},
    {"tester=magnitude", TASK_CLASSIFICATION, false, false},
    {"tester=weight_deviation", TASK_CLASSIFICATION, true, false},
    {"tester=contribution", TASK_CLASSIFICATION, true, true},
    {"tester=random", TASK_CLASSIFICATION, true, false},
    {"tester=none", TASK_CLASSIFICATION, true, false},
};

START_TEST(traces_each_utility) {
    Subject subject;
    start(&subject, UTILITIES[_i].task,
          "step_size=0 replacement_rate=0 utility_decay=0.75 normalize=false output_init=normal");
    set(&subject, UTILITIES[_i].tester);
    teach_fixed(&subject);
    teach_fixed(&subject);
    Weights weights = weights_of(&subject);
    for (uint32_t k = 0; k < FEATURES; k++) {
        const double *row = weights.of[k];
        double utility = outgoing_spread(row, UTILITIES[_i].centred ? outgoing_mean(row) : 0) *
                         (UTILITIES[_i].active ? fabs(activation_of(row, ACTIVATION_TANH)) : 1);
        ck_assert_double_eq_tol(feature_at(&subject, k).utility, (1 - 0.75 * 0.75) * utility, 1e-5);
    }
    subject_finish(&subject);
}
END_TEST

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

START_TEST(replaces_the_least_useful_with_a_fresh_feature) {
    Subject subject;
    start(&subject, TASK_REGRESSION, "replacement_rate=0 normalize=false");
    teach(&subject, 300);
    double sorted[FEATURES];
    uint32_t least = 0;
    for (uint32_t k = 0; k < FEATURES; k++) {
        sorted[k] = feature_at(&subject, k).utility;
        least = sorted[k] < sorted[least] ? k : least;
    }
    qsort(sorted, FEATURES, sizeof *sorted, compare_doubles);
    Weights before = weights_of(&subject);
    set(&subject, "replacement_rate=0.1 step_size=0 utility_decay=1");
    teach(&subject, 1);
    Weights after = weights_of(&subject);
    for (uint32_t k = 0; k < FEATURES; k++) {
        for (int i = 0; i < ROW; i++) {
            ck_assert_int_eq(before.of[k][i] != after.of[k][i], k == least);
        }
    }
    Feature born = feature_at(&subject, least);
    ck_assert(born.id == FEATURES && born.age == 0 && outgoing_spread(after.of[least], 0) == 0);
    ck_assert_double_eq_tol(born.utility, (sorted[4] + sorted[5]) / 2, 1e-6);

    /* Its optimiser is new too, so its first step has the full size. */
    set(&subject, "replacement_rate=0 step_size=0.01");
    teach_fixed(&subject);
    ck_assert_double_eq_tol(outgoing_spread(weights_of(&subject).of[least], 0), 0.03, 1e-4);
    subject_finish(&subject);
}
END_TEST

static const struct {
    const char *params;
    int births, oldest;
} RATES[] = {
    {"replacement_rate=0.0125", 25, -1},
    {"replacement_rate=0.25", 500, -1},
    {"replacement_rate=1", 2000, 0},
    {"replacement_rate=1 maturity=50", 40, 0},
    {"replacement_rate=0.25 tester=random", 500, 40},
    {"replacement_rate=1 tester=none", 0, 200},
};

START_TEST(replaces_at_the_rate_asked) {
    Subject subject;
    start(&subject, TASK_CLASSIFICATION, RATES[_i].params);
    teach(&subject, 200);
    uint64_t newest = 0;
    for (uint32_t k = 0; k < FEATURES; k++) {
        Feature feature = feature_at(&subject, k);
        newest = feature.id > newest ? feature.id : newest;
        ck_assert_uint_le(feature.age, (uint64_t)RATES[_i].oldest);
    }
    ck_assert_uint_eq(newest + 1 - FEATURES, RATES[_i].births);
    subject_finish(&subject);
}
END_TEST

static const struct {
    const char *params;
    Draw draw;
} DRAWS[] = {
    {"tester=none generator=binary", DRAW_NORMAL},
    {"tester=none input_init=generator", DRAW_UNIFORM},
    {"tester=none input_init=generator generator=binary", DRAW_BINARY},
    {"replacement_rate=1", DRAW_UNIFORM},
    {"replacement_rate=1 generator=normal", DRAW_NORMAL},
    {"replacement_rate=1 generator=binary", DRAW_BINARY},
};

START_TEST(draws_input_weights_as_asked) {
    static const double SQUARE[] = {1.0 / 3, 1, 1}, SIZE[] = {0.5, 0.7979, 1};
    double mean = 0, square = 0, size = 0, share = 1.0 / (100 * FEATURES * (1 + INPUTS));
    for (uint64_t seed = 0; seed < 100; seed++) {
        Subject subject;
        subject_create(&subject, (Definition){.algorithm = slice_of("generate_and_test"),
                                              .seed = seed,
                                              .params = object("features=%d backprop=false %s",
                                                               FEATURES, DRAWS[_i].params)});
        teach(&subject, 2);
        Weights weights = weights_of(&subject);
        for (int i = 0; i < FEATURES * (1 + INPUTS); i++) {
            double weight = weights.of[i % FEATURES][i / FEATURES];
            mean += share * weight, square += share * weight * weight, size += share * fabs(weight);
        }
        subject_finish(&subject);
    }
    ck_assert_double_eq_tol(mean, 0, 0.06);
    ck_assert_double_eq_tol(square, SQUARE[DRAWS[_i].draw], 0.08);
    ck_assert_double_eq_tol(size, SIZE[DRAWS[_i].draw], 0.04);
}
END_TEST

START_TEST(starts_output_weights_as_asked) {
    static const char *const INITS[] = {"output_init=zero step_size=0",
                                        "output_init=normal step_size=0",
                                        "output_init=feature_wise step_size=0"};
    Subject subject;
    start(&subject, TASK_CLASSIFICATION, INITS[_i]);
    teach(&subject, 1);
    Weights weights = weights_of(&subject);
    for (int k = 1; k < FEATURES; k++) {
        const double *row = weights.of[k];
        ck_assert_int_eq(row[ROW - 1] == weights.of[0][ROW - 1], _i == OUTPUT_INIT_ZERO);
        ck_assert_int_eq(outgoing_spread(row, row[ROW - 1]) == 0, _i != OUTPUT_INIT_NORMAL);
    }
    subject_finish(&subject);
}
END_TEST

START_TEST(without_backprop_only_outgoing_weights_learn) {
    Subject subject;
    start(&subject, TASK_REGRESSION, "backprop=false tester=none");
    teach(&subject, 1);
    Weights before = weights_of(&subject);
    teach(&subject, 200);
    Weights after = weights_of(&subject);
    for (int i = 0; i < FEATURES * ROW; i++) {
        ck_assert_int_eq(before.of[i / ROW][i % ROW] != after.of[i / ROW][i % ROW],
                         i % ROW > INPUTS);
    }
    subject_finish(&subject);
}
END_TEST

START_TEST(learns_with_every_option) {
    static const char *const OPTIMIZERS[] = {"optimizer=adam step_size=0.003",
                                             "optimizer=sgd step_size=0.003"};
    int kind = _i % 4;
    bool backprop = _i / 4 % 2 && kind != ACTIVATION_LTU;
    Subject subject;
    subject_create(
        &subject,
        (Definition){.task = _i / 8 % 2 ? TASK_CLASSIFICATION : TASK_REGRESSION,
                     .algorithm = slice_of("generate_and_test"),
                     .params = object("features=48 activation=%s backprop=%s %s", ACTIVATIONS[kind],
                                      backprop ? "true" : "false", OPTIMIZERS[_i / 16])});
    World world = {0};
    world_run(&world, &subject, 6000);
    ck_assert_double_lt(world_run(&world, &subject, 500), 0.15);
    subject_finish(&subject);
}
END_TEST

/* The largest step allowed makes gradient descent diverge, which must stay finite. */
START_TEST(stays_finite_when_it_diverges) {
    Subject subject;
    start(&subject, _i % 2 ? TASK_CLASSIFICATION : TASK_REGRESSION,
          _i / 2 ? "activation=relu normalize=false step_size=10 optimizer=sgd"
                 : "activation=relu normalize=false step_size=10");
    for (int i = 0; i < 3000; i++) {
        subject_update(&subject, object("a=%g b=1e308", i % 3 * -1e300),
                       _i % 2 ? scalar("%c", 'p' + i % 2) : scalar("%g", i % 2 ? 1e308 : -1e308));
    }
    subject_restart(&subject);
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, gradients_match_finite_differences, 0, 2 * COUNT_OF(ACTIVATIONS));
    tcase_add_test(tests, adam_corrects_its_bias);
    tcase_add_loop_test(tests, ranks_the_counterexample_as_the_thesis_does, 0, 2);
    tcase_add_loop_test(tests, sgd_keeps_the_mean_of_outgoing_weights, 0, 2);
    tcase_add_test(tests, the_testers_agree_from_zero_weights);
    tcase_add_loop_test(tests, traces_each_utility, 0, COUNT_OF(UTILITIES));
    tcase_add_test(tests, replaces_the_least_useful_with_a_fresh_feature);
    tcase_add_loop_test(tests, replaces_at_the_rate_asked, 0, COUNT_OF(RATES));
    tcase_add_loop_test(tests, draws_input_weights_as_asked, 0, COUNT_OF(DRAWS));
    tcase_add_loop_test(tests, starts_output_weights_as_asked, 0, 3);
    tcase_add_test(tests, without_backprop_only_outgoing_weights_learn);
    tcase_add_loop_test(tests, learns_with_every_option, 0, 32);
    tcase_add_loop_test(tests, stays_finite_when_it_diverges, 0, 4);
    return "generate and test";
}
