/* The rules of `act`, and what each agent makes of them. */
#include "support/subject.h"
#include "support/suite.h"

static const char *const ALGORITHMS[] = {"adaptive", "generate_and_test"};
enum { ADAPTIVE, GENERATE_AND_TEST };

static void create(Subject *subject, int algorithm, const char *params) {
    subject_create(subject, (Definition){.task = TASK_CONTROL,
                                         .algorithm = slice_of(ALGORITHMS[algorithm]),
                                         .params = object("%s ", params),
                                         .labels = array("0 1 2")});
}

static Outcome act(Subject *subject, const char *episode, Turn turn) {
    Outcome outcome;
    turn.episode = slice_of(episode);
    REQUIRE(subject_try_act(subject, turn, &outcome) == STATUS_OK, "%s", subject->error.detail);
    return outcome;
}

static Turn rewarding(double reward, Fields x) {
    return (Turn){.x = x, .reward = reward, .rewarded = true};
}

static Turn ending(double reward) {
    return (Turn){.reward = reward, .rewarded = true, .terminated = true};
}

static void expect_refusal(Subject *subject, const char *episode, Turn turn, const char *code) {
    uint64_t before = subject_state(subject);
    turn.episode = slice_of(episode);
    ck_assert_int_eq(subject_try_act(subject, turn, &(Outcome){0}), STATUS_INVALID);
    ck_assert_str_eq(subject->error.code, code);
    ck_assert(subject_state(subject) == before);
}

START_TEST(refuses_turns_out_of_order) {
    Subject subject;
    create(&subject, _i, "");
    expect_refusal(&subject, "e", rewarding(1, object("a=1")), "no_action");
    act(&subject, "e", (Turn){.x = object("a=1")});
    expect_refusal(&subject, "e", (Turn){.x = object("b=1")}, "missing_reward");
    expect_refusal(&subject, "e", (Turn){.terminated = true}, "missing_reward");
    expect_refusal(&subject, "f", (Turn){.x = object("b=1"), .available = array("0 7")},
                   "unknown_action");
    act(&subject, "e", rewarding(2, object("a=2")));
    ck_assert_double_eq(act(&subject, "e", ending(3)).total, 5);
    expect_refusal(&subject, "e", ending(1), "no_action");
    subject_finish(&subject);
}
END_TEST

/* The value of a state that always pays 5, in episodes of one step. */
static double value_when(int algorithm, bool truncated) {
    Subject subject;
    create(&subject, algorithm, "discount=0.75");
    double value = 0;
    for (int i = 0; i < 4000; i++) {
        value = act(&subject, "e", (Turn){.x = object("at=start")}).decision.value;
        Turn turn = rewarding(5, object("at=start"));
        turn.truncated = true;
        turn.terminated = !truncated;
        act(&subject, "e", turn);
    }
    subject_finish(&subject);
    return value;
}

START_TEST(bootstraps_from_a_truncation_alone) {
    ck_assert_double_eq_tol(value_when(_i, false), 5, 0.5);
    ck_assert_double_eq_tol(value_when(_i, true), 20, 1);
}
END_TEST

/* Action 0 becomes a near certainty, and is then withdrawn. */
START_TEST(learns_among_the_available_actions) {
    Subject subject;
    create(&subject, _i, _i == GENERATE_AND_TEST ? "tester=none" : "");
    for (int i = 0; i < 6000; i++) {
        bool limited = i >= 3000;
        Turn turn = {.x = object("at=%s", limited ? "shut" : "open"),
                     .available = limited ? array("2 1") : (Fields){0}};
        Decision decision = act(&subject, "e", turn).decision;
        REQUIRE(!limited || (decision.action != 0 && decision.probabilities[0] == 0), "at %d", i);
        if (i == 2999 || i == 5999) {
            ck_assert_double_gt(decision.probabilities[limited ? 2 : 0], 0.9);
        }
        act(&subject, "e", ending(decision.action == (limited ? 2 : 0)));
    }
    subject_finish(&subject);
}
END_TEST

START_TEST(a_waiting_episode_holds_only_its_observation) {
    enum { EPISODES = 1000 };
    Subject subject;
    create(&subject, _i, "");
    act(&subject, "first", (Turn){.x = array("1 2 3 4")});
    size_t before = subject.heap.bytes;
    for (int i = 0; i < EPISODES; i++) {
        char name[NUMBER_TEXT_SIZE];
        number_format_integer(i, name);
        act(&subject, name, (Turn){.x = array("%d 2 3 4", i)});
    }
    /* Less than one row of a trace. */
    ck_assert_uint_lt((subject.heap.bytes - before) / EPISODES, 128 * sizeof(float));
    subject_finish(&subject);
}
END_TEST

START_TEST(traces_are_counted_bounded_and_given_back) {
    enum { LEVELS = 500, ROW = 128 * sizeof(float) };
    Subject subject;
    create(&subject, ADAPTIVE, "");
    for (int level = 0; level < LEVELS; level++) {
        act(&subject, "e", (Turn){.x = object("at=s%d", level)});
        act(&subject, "e", ending(level % 2));
    }
    size_t before = subject.heap.bytes;
    act(&subject, "e", (Turn){.x = object("at=s0")});
    for (int level = 0; level < LEVELS; level++) {
        act(&subject, "e", rewarding(level % 2, object("at=s%d", level)));
    }
    ck_assert_uint_gt(subject.heap.bytes, before + 10 * (size_t)ROW);
    ck_assert_uint_lt(subject.heap.bytes, before + 100 * (size_t)ROW);
    act(&subject, "e", ending(0));
    ck_assert_uint_eq(subject.heap.bytes, before);
    subject_finish(&subject);
}
END_TEST

/* The first of four actions decides the last reward. Its episode waits while others run, so a
 * trace shared between episodes would credit the wrong action. */
START_TEST(credit_stays_within_an_episode) {
    enum { EPISODES = 20, LENGTH = 4 };
    Subject subject;
    create(&subject, ADAPTIVE, "");
    uint32_t first[EPISODES] = {0};
    for (int i = 0; i < 150 * EPISODES * (LENGTH + 1); i++) {
        int seat = i % EPISODES, step = i / EPISODES % (LENGTH + 1);
        char name[] = {(char)('a' + seat), 0};
        if (step == 0) {
            first[seat] = act(&subject, name, (Turn){.x = object("at=start")}).decision.action;
        } else {
            act(&subject, name,
                step == LENGTH ? ending(first[seat] == 1) : rewarding(0, object("at=s%d", step)));
        }
    }
    ck_assert_double_gt(subject_predict(&subject, object("at=start")).values[1], 0.85);
    subject_finish(&subject);
}
END_TEST

static uint32_t count_replaced(const Subject *subject, const char *network) {
    const Model *model = subject->model;
    uint32_t count = 0;
    Feature feature;
    for (uint32_t i = 0; model->algorithm->feature(model->state, i, &feature); i++) {
        count += feature.age < model->step && strcmp(feature.network, network) == 0;
    }
    return count;
}

static void wander(Subject *subject, int steps) {
    uint32_t action = act(subject, "e", (Turn){.x = array("0 0")}).decision.action;
    for (int i = 0; i < steps; i++) {
        action = act(subject, "e", rewarding(action == i % 3u, array("%d %d", (i + 1) % 3, i % 7)))
                     .decision.action;
    }
}

START_TEST(algorithm_6_searches_only_the_policy) {
    static const char *const TESTERS[] = {"tester=none", "tester=random", "tester=magnitude",
                                          "tester=contribution", "tester=weight_deviation"};
    Subject subject;
    create(&subject, GENERATE_AND_TEST, TESTERS[_i]);
    wander(&subject, 200);
    ck_assert_int_eq(count_replaced(&subject, "policy") > 0, _i > 0);
    ck_assert_uint_eq(count_replaced(&subject, "value"), 0);
    subject_finish(&subject);
}
END_TEST

START_TEST(adaptive_renews_both_networks) {
    Subject subject;
    create(&subject, ADAPTIVE, "");
    wander(&subject, 3000);
    ck_assert_uint_gt(count_replaced(&subject, "policy"), 0);
    ck_assert_uint_gt(count_replaced(&subject, "value"), 0);
    subject_finish(&subject);
}
END_TEST

/* The most extreme settings and numbers must leave a state that still loads. */
START_TEST(stays_finite) {
    static const char *const PARAMS[] = {
        "discount=1 trace_decay=1 pace=2 exploration=1 features=3",
        "step_size=10 optimizer=sgd activation=relu normalize=false features=3",
        "discount=0 exploration=0 replacement_rate=1 features=1", "step_size=10 features=9"};
    static const double SIZES[] = {1.7e308, -1.7e308, 0, 5e-324, 1e-200, -1, 1e29};
    Subject subject;
    create(&subject, _i % 2, PARAMS[_i]);
    act(&subject, "e", (Turn){.x = array("0 0")});
    for (size_t i = 0; i < 6000; i++) {
        double reward = SIZES[(i < 3000 ? i / 300 : i * i) % COUNT_OF(SIZES)];
        Turn turn = rewarding(reward, array("%g %zu", SIZES[i % 5], i % 2));
        Decision decision = act(&subject, "e", turn).decision;
        REQUIRE(isfinite(decision.value) &&
                    subject_is_sound(&subject, (Prediction){3, .values = decision.probabilities}),
                "at %zu", i);
        if (i % 50 == 0) {
            subject_restart(&subject);
        }
    }
    subject_finish(&subject);
}
END_TEST

const char *test_suite(TCase *tests) {
    const TTest *for_both[] = {refuses_turns_out_of_order, bootstraps_from_a_truncation_alone,
                               learns_among_the_available_actions,
                               a_waiting_episode_holds_only_its_observation};
    for (size_t i = 0; i < COUNT_OF(for_both); i++) {
        tcase_add_loop_test(tests, for_both[i], 0, COUNT_OF(ALGORITHMS));
    }
    tcase_add_test(tests, traces_are_counted_bounded_and_given_back);
    tcase_add_test(tests, credit_stays_within_an_episode);
    tcase_add_loop_test(tests, algorithm_6_searches_only_the_policy, 0, 5);
    tcase_add_test(tests, adaptive_renews_both_networks);
    tcase_add_loop_test(tests, stays_finite, 0, 4);
    return "episodes";
}
