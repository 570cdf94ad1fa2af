/* Deep Generate and Test, seen through what it reports to users and checked against the
 * definitions, in doubles. test_every_algorithm.c has its saving, resuming and explaining. */
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "support/suite.h"
#include "support/world.h"

enum { FEATURES = 10, INPUTS = 2, OUTPUTS = 3 };
enum { TANH, SIGMOID, RELU, LTU, KINDS };

static const char *const ACTIVATIONS[KINDS] = {"tanh", "sigmoid", "relu", "ltu"};
static const double X[INPUTS] = {0.7, -0.4}, Y[OUTPUTS] = {0.5, -1, 2};

/* in[layer][feature] is the bias, and then the weight from each input or feature below. */
typedef struct {
    int depth, kind;
    double in[LIMIT_LAYERS][FEATURES][1 + FEATURES], out[FEATURES][OUTPUTS];
} Weights;

typedef struct {
    double active[LIMIT_LAYERS][FEATURES], result[OUTPUTS];
} Pass;

static void start(Subject *subject, Task task, int depth, int kind, const char *params) {
    subject_create(
        subject,
        (Definition){.task = task,
                     .algorithm = slice_of("generate_and_test"),
                     .params = object("features=%d layers=%d activation=%s normalize=false %s",
                                      FEATURES, depth, ACTIVATIONS[kind], params),
                     .labels = task == TASK_REGRESSION ? (Fields){0} : array("p q r")});
}

static void set(Subject *subject, const char *params) {
    ck_assert_int_eq(subject_try_change(subject, (Definition){.params = object("%s", params)}),
                     STATUS_OK);
}

static Feature feature_at(const Subject *subject, int layer, int k) {
    Feature feature;
    REQUIRE(
        subject->model->algorithm->feature(subject->model->state, layer * FEATURES + k, &feature),
        "no slot");
    return feature;
}

/* A member of one feature's page. */
static double member(const Subject *subject, int layer, int k, const char *name) {
    Buffer page = {0};
    char key[32];
    subject->model->algorithm->describe(subject->model->state, layer * FEATURES + k, true, &page);
    buffer_add_byte(&page, '\0');
    snprintf(key, sizeof key, "\"%s\":", name);
    const char *at = strstr(page.data, key);
    REQUIRE(at, "%s is not in %s", key, page.data);
    double value = strtod(at + strlen(key), NULL);
    buffer_finish(&page);
    return value;
}

static double link_to(const Subject *subject, int layer, int k, Feature other) {
    char id[24];
    snprintf(id, sizeof id, "%llu", (unsigned long long)other.id);
    return member(subject, layer, k, id);
}

static Weights weights_of(const Subject *subject, int depth, int kind) {
    Weights weights = {.depth = depth, .kind = kind};
    for (int k = 0; k < FEATURES; k++) {
        weights.in[0][k][1] = member(subject, 0, k, "a");
        weights.in[0][k][2] = member(subject, 0, k, "b");
        for (int n = 0; n < depth; n++) {
            weights.in[n][k][0] = member(subject, n, k, "bias");
            for (int i = 0; n > 0 && i < FEATURES; i++) {
                weights.in[n][k][1 + i] = link_to(subject, n, k, feature_at(subject, n - 1, i));
                REQUIRE(weights.in[n][k][1 + i] ==
                            link_to(subject, n - 1, i, feature_at(subject, n, k)),
                        "the two ends of a weight differ");
            }
        }
        for (int o = 0; o < OUTPUTS; o++) {
            weights.out[k][o] = member(subject, depth - 1, k, (char[]){(char)('p' + o), '\0'});
        }
    }
    return weights;
}

/* It leaves out the outputs' biases, which are 0 until a step has been taken. */
static Pass run(const Weights *weights, const double x[INPUTS]) {
    Pass pass = {0};
    for (int n = 0; n < weights->depth; n++) {
        for (int k = 0; k < FEATURES; k++) {
            double sum = weights->in[n][k][0];
            for (int i = 0; i < (n ? FEATURES : INPUTS); i++) {
                sum += weights->in[n][k][1 + i] * (n ? pass.active[n - 1][i] : x[i]);
            }
            const double results[KINDS] = {tanh(sum), 1 / (1 + exp(-sum)), fmax(sum, 0), sum > 0};
            pass.active[n][k] = results[weights->kind];
        }
    }
    for (int i = 0; i < FEATURES * OUTPUTS; i++) {
        pass.result[i % OUTPUTS] +=
            weights->out[i / OUTPUTS][i % OUTPUTS] * pass.active[weights->depth - 1][i / OUTPUTS];
    }
    return pass;
}

/* An agent's is the log probability of its action, whose gradient the advantage scales. */
static double loss_of(const Weights *weights, Task task, uint32_t label) {
    Pass pass = run(weights, X);
    double squares = 0, exponentials = 0;
    for (int o = 0; o < OUTPUTS; o++) {
        squares += (pass.result[o] - Y[o]) * (pass.result[o] - Y[o]);
        exponentials += exp(pass.result[o]);
    }
    return task == TASK_REGRESSION ? squares : log(exponentials) - pass.result[label];
}

static double slope_of(Weights *weights, double *weight, Task task, uint32_t label) {
    double old = *weight;
    *weight = old + 1e-6;
    double above = loss_of(weights, task, label);
    *weight = old - 1e-6;
    double below = loss_of(weights, task, label);
    *weight = old;
    return (above - below) / 2e-6;
}

/* Returns the class taught, or the action that earned a reward of 1 where 0 was expected. */
static uint32_t teach_at(Subject *subject, const double x[INPUTS]) {
    Fields inputs = object("a=%g b=%g", x[0], x[1]);
    if (!subject->episodes) {
        bool regression = subject->model->setup.task == TASK_REGRESSION;
        subject_update(subject, inputs,
                       regression ? object("p=%g q=%g r=%g", Y[0], Y[1], Y[2]) : scalar("q"));
        return 1;
    }
    Outcome outcome;
    Turn turn = {.episode = slice_of("e"), .x = inputs};
    ck_assert_int_eq(subject_try_act(subject, turn, &outcome), STATUS_OK);
    turn = (Turn){.episode = turn.episode, .rewarded = true, .reward = 1, .terminated = true};
    ck_assert_int_eq(subject_try_act(subject, turn, &(Outcome){0}), STATUS_OK);
    return outcome.decision.action;
}

START_TEST(gradients_match_finite_differences) {
    static const Task TASKS[] = {TASK_REGRESSION, TASK_CLASSIFICATION, TASK_CONTROL};
    Task task = TASKS[_i % 3];
    int kind = _i / 3 % KINDS, depth = 1 + _i / 3 / KINDS;
    Subject subject;
    start(&subject, task, depth, kind, "optimizer=sgd step_size=0 tester=none output_init=normal");
    teach_at(&subject, X);
    Weights before = weights_of(&subject, depth, kind);
    set(&subject, "step_size=0.5");
    uint32_t label = teach_at(&subject, X);
    Weights after = weights_of(&subject, depth, kind);
    int steep[LIMIT_LAYERS + 1] = {0};
    for (int n = 0; n <= depth; n++) {
        /* Without `normalize`, an agent's first layer has no biases. */
        int first = n == 0 && task == TASK_CONTROL;
        int end = n == depth ? OUTPUTS : n ? 1 + FEATURES : 1 + INPUTS;
        for (int k = 0; k < FEATURES; k++) {
            for (int i = first; i < end; i++) {
                double *old = n < depth ? &before.in[n][k][i] : &before.out[k][i];
                double now = n < depth ? after.in[n][k][i] : after.out[k][i];
                double slope = slope_of(&before, old, task, label);
                REQUIRE(fabs((*old - now) / 0.5 - slope) < 2e-5 * (0.1 + fabs(slope)),
                        "layer %d moved by %g, against %g", n, (*old - now) / 0.5, slope);
                steep[n] += fabs(slope) > 2e-4;
            }
        }
        /* Zeros would agree and prove nothing. No gradient passes a threshold unit. */
        ck_assert_int_eq(steep[n] >= 3, kind != LTU || n == depth);
    }
    subject_finish(&subject);
}
END_TEST

static const double OTHER[INPUTS] = {-1.5, 0.9};

/* After two examples, a feature is half their difference from its mean. */
START_TEST(traces_the_utility_of_every_layer) {
    enum { DEPTH = 3 };
    bool handed_back = _i;
    Subject subject;
    start(&subject, TASK_REGRESSION, DEPTH, TANH,
          "step_size=0 replacement_rate=0 utility_decay=0 output_init=normal");
    set(&subject, handed_back ? "lower_utility=handed_back" : "lower_utility=contribution");
    teach_at(&subject, OTHER);
    teach_at(&subject, X);
    Weights weights = weights_of(&subject, DEPTH, TANH);
    Pass one = run(&weights, OTHER), other = run(&weights, X);
    double utility[DEPTH][FEATURES] = {0};
    for (int n = DEPTH - 1; n >= 0; n--) {
        for (int j = 0; j < (n == DEPTH - 1 ? OUTPUTS : FEATURES); j++) {
            double pulls[FEATURES], sum = 0;
            for (int i = 0; i < FEATURES; i++) {
                double weight = n == DEPTH - 1 ? weights.out[i][j] : weights.in[n + 1][j][1 + i];
                sum += pulls[i] = fabs(weight * (one.active[n][i] - other.active[n][i]) / 2);
            }
            for (int i = 0; i < FEATURES; i++) {
                utility[n][i] +=
                    pulls[i] * (handed_back && n < DEPTH - 1 ? utility[n + 1][j] / sum : 1);
            }
        }
        for (int i = 0; i < FEATURES; i++) {
            ck_assert_double_gt(utility[n][i], 1e-3);
            ck_assert_double_eq_tol(feature_at(&subject, n, i).utility, utility[n][i], 1e-5);
        }
    }
    subject_finish(&subject);
}
END_TEST

/* On one example, over and over, each feature is its own mean. So all may go, and nothing moves. */
START_TEST(a_replaced_feature_leaves_its_mean_behind) {
    int depth = 2 + _i / KINDS, kind = _i % KINDS;
    Subject subject;
    start(&subject, TASK_REGRESSION, depth, kind,
          "step_size=0 maturity=0 replacement_rate=0 output_init=normal");
    teach_at(&subject, X);
    double before[OUTPUTS];
    memcpy(before, subject_predict(&subject, object("a=%g b=%g", X[0], X[1])).values,
           sizeof before);
    set(&subject, "replacement_rate=0.3 tester=random");
    for (int step = 0; step < 3; step++) {
        teach_at(&subject, X);
        Prediction after = subject_predict(&subject, object("a=%g b=%g", X[0], X[1]));
        for (int o = 0; o < OUTPUTS; o++) {
            ck_assert_double_gt(fabs(before[o]), 1e-3);
            ck_assert_double_eq_tol(after.values[o], before[o], 1e-5);
        }
        Weights weights = weights_of(&subject, depth, kind);
        for (int n = 0; n < depth; n++) {
            int born = 0;
            for (int k = 0; k < FEATURES; k++) {
                bool young = feature_at(&subject, n, k).age == 0;
                born += young;
                for (int j = 0; young && j < (n + 1 < depth ? FEATURES : OUTPUTS); j++) {
                    REQUIRE((n + 1 < depth ? weights.in[n + 1][j][1 + k] : weights.out[k][j]) == 0,
                            "a newborn has an outgoing weight");
                }
            }
            ck_assert_int_eq(born, 3);
        }
    }
    subject_finish(&subject);
}
END_TEST

static void teach(Subject *subject, int steps) {
    for (int i = 0; i < steps; i++) {
        Random random = random_start(3, subject->model->step);
        double a = random_normal(&random), b = random_normal(&random);
        subject_update(subject, object("a=%.3f b=%.3f", a, b),
                       object("p=%g q=%g r=%g", a, a * b, fabs(b)));
    }
}

START_TEST(each_layer_replaces_its_least_useful_with_a_fresh_feature) {
    enum { DEPTH = 3 };
    Subject subject;
    start(&subject, TASK_REGRESSION, DEPTH, TANH, "replacement_rate=0 maturity=0");
    teach(&subject, 300);
    int least[DEPTH] = {0};
    for (int i = 0; i < DEPTH * FEATURES; i++) {
        int n = i / FEATURES, k = i % FEATURES;
        least[n] = feature_at(&subject, n, k).utility < feature_at(&subject, n, least[n]).utility
                       ? k
                       : least[n];
    }
    set(&subject, "replacement_rate=0.1 step_size=0 utility_decay=1");
    teach(&subject, 1);
    for (int i = 0; i < DEPTH * FEATURES; i++) {
        ck_assert_int_eq(feature_at(&subject, i / FEATURES, i % FEATURES).age == 0,
                         i % FEATURES == least[i / FEATURES]);
    }

    /* Its outgoing weights' moments are new too, so their first step has the full size. The newborn
     * above it has no gradient yet. */
    set(&subject, "replacement_rate=0 step_size=0.01");
    teach_at(&subject, X);
    Weights weights = weights_of(&subject, DEPTH, TANH);
    for (int i = 0; i < (DEPTH - 1) * FEATURES; i++) {
        int n = 1 + i / FEATURES, j = i % FEATURES;
        ck_assert_double_eq_tol(fabs(weights.in[n][j][1 + least[n - 1]]), j == least[n] ? 0 : 0.01,
                                2e-4);
    }
    subject_finish(&subject);
}
END_TEST

START_TEST(without_backprop_only_the_output_weights_learn) {
    Subject subject;
    start(&subject, TASK_REGRESSION, 3, RELU, "backprop=false tester=none");
    teach(&subject, 1);
    Weights before = weights_of(&subject, 3, RELU);
    teach(&subject, 200);
    Weights after = weights_of(&subject, 3, RELU);
    ck_assert_mem_eq(before.in, after.in, sizeof before.in);
    ck_assert_mem_ne(before.out, after.out, sizeof before.out);
    subject_finish(&subject);
}
END_TEST

static const struct {
    Task task;
    const char *params;
} OPTIONS[] = {
    {TASK_REGRESSION, "layers=4"},
    {TASK_REGRESSION, "layers=2 activation=tanh tester=magnitude optimizer=sgd step_size=0.01"},
    {TASK_REGRESSION, "layers=3 activation=sigmoid lower_utility=handed_back step_size=0.003"},
    {TASK_REGRESSION, "layers=2 activation=ltu step_size=0.003"},
    {TASK_CLASSIFICATION, "layers=4 lower_utility=handed_back generator=binary"},
    {TASK_CLASSIFICATION, "layers=3 tester=weight_deviation optimizer=sgd step_size=0.01"},
    {TASK_CLASSIFICATION, "layers=3 activation=tanh tester=random output_init=feature_wise"},
    {TASK_CLASSIFICATION, "layers=2 backprop=false step_size=0.01"},
    {TASK_CONTROL, "layers=3"},
    {TASK_CONTROL, "layers=2 activation=tanh lower_utility=handed_back"},
};

START_TEST(learns_with_every_option) {
    Task task = OPTIONS[_i].task;
    Subject subject;
    subject_create(&subject,
                   (Definition){.task = task,
                                .algorithm = slice_of("generate_and_test"),
                                .params = object("features=48 %s", OPTIONS[_i].params),
                                .labels = task == TASK_CONTROL ? array("0 1 2") : (Fields){0}});
    World world = {0};
    world_run(&world, &subject, 6000);
    ck_assert_double_lt(world_run(&world, &subject, 1000), task == TASK_CONTROL ? 0.5 : 0.15);
    subject_finish(&subject);
}
END_TEST

START_TEST(stays_finite_when_it_diverges) {
    Subject subject;
    start(&subject, _i % 2 ? TASK_CLASSIFICATION : TASK_REGRESSION, 4, RELU,
          _i / 2 ? "optimizer=sgd" : "optimizer=adam");
    set(&subject, "step_size=10 replacement_rate=0.01 maturity=5 lower_utility=handed_back");
    for (int i = 0; i < 3000; i++) {
        Prediction made = subject_update(&subject, object("a=%g b=1e308", i % 3 * -1e300),
                                         _i % 2 ? scalar("%c", 'p' + i % 2)
                                                : scalar("%g", i % 2 ? 1e308 : -1e308));
        REQUIRE(i == 0 || subject_is_sound(&subject, made), "at step %d", i);
    }
    subject_restart(&subject);
    subject_finish(&subject);
}
END_TEST

/* So the release before it can load such a learner. */
START_TEST(one_layer_is_stored_as_if_it_were_not_named) {
    uint64_t states[2];
    for (int named = 0; named < 2; named++) {
        Subject subject;
        subject_create(&subject,
                       (Definition){.algorithm = slice_of("generate_and_test"),
                                    .params = object("features=8 %s", named ? "layers=1" : "")});
        teach(&subject, 300);
        Buffer saved = subject_save(&subject);
        ck_assert(!memmem(saved.data, saved.size, "layers", 6) &&
                  !memmem(saved.data, saved.size, "lower", 5));
        buffer_finish(&saved);
        states[named] = subject_state(&subject);
        subject_finish(&subject);
    }
    ck_assert(states[0] == states[1]);
}
END_TEST

START_TEST(refuses_a_size_past_the_limits_before_it_allocates) {
    static const char *const SIZES[] = {"layers=0",
                                        "layers=5",
                                        "layers=1.5",
                                        "layers=2 features=2049",
                                        "layers=3 features=1366",
                                        "layers=4 features=4096"};
    Subject subject;
    Definition definition = {.algorithm = slice_of("generate_and_test"),
                             .params = object("%s", SIZES[_i])};
    ck_assert_int_eq(subject_try_create(&subject, definition), STATUS_INVALID);
    ck_assert_str_eq(subject.error.code, "invalid_param");
    /* That is the record in which the parameters are checked. */
    ck_assert_uint_lt(subject.heap.bytes, 2 * sizeof(Model) + 1024);
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, gradients_match_finite_differences, 0, 3 * KINDS * LIMIT_LAYERS);
    tcase_add_loop_test(tests, traces_the_utility_of_every_layer, 0, 2);
    tcase_add_loop_test(tests, a_replaced_feature_leaves_its_mean_behind, 0,
                        KINDS * (LIMIT_LAYERS - 1));
    tcase_add_test(tests, each_layer_replaces_its_least_useful_with_a_fresh_feature);
    tcase_add_test(tests, without_backprop_only_the_output_weights_learn);
    tcase_add_loop_test(tests, learns_with_every_option, 0, COUNT_OF(OPTIONS));
    tcase_add_loop_test(tests, stays_finite_when_it_diverges, 0, 4);
    tcase_add_test(tests, one_layer_is_stored_as_if_it_were_not_named);
    tcase_add_loop_test(tests, refuses_a_size_past_the_limits_before_it_allocates, 0, 6);
    return "layers";
}
