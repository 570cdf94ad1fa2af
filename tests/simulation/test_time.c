/* What the runtime does as a clock that is passed in moves. */
#include <stdio.h>

#include "simulation/node.h"
#include "support/suite.h"

static const double DAY = 86400, YEARS = 1e8;

static Time now;
static Node node;
static uint64_t faults[FAULT_KIND_COUNT];

static void start(void) {
    now = (Time){.wall = 1.7e9};
    node_init(&node, &now, random_start(0, 0), faults);
}

static void stop(void) {
    node_finish(&node);
}

static void pass(double seconds, double leap) {
    now.wall += seconds + leap;
    now.steady += seconds;
    node_settle(&node);
}

static const Call *call(const char *method, int name, const char *route, const char *body,
                        const char *key) {
    Request request = {.method = method};
    snprintf(request.target, sizeof request.target, "/v1/learners/l%d%s", name, route);
    snprintf(request.key, sizeof request.key, "%s", key);
    buffer_add_text(&request.body, body);
    Flight *flight = node_send(&node, 0, &request);
    node_await(flight);
    buffer_finish(&request.body);
    ck_assert_int_lt(flight->status, 300);
    return &flight->exchange.call;
}

/* Its id teaches it when it expires, so the count of steps shows that without a call. */
static void hold_for(int name, int seconds) {
    char body[160];
    snprintf(body, sizeof body,
             "{\"task\": \"regression\", \"params\": {\"pending_ttl\": %d, \"default_y\": 0}}",
             seconds);
    call("PUT", name, "", body, "");
    call("POST", name, "/predict", "{\"id\": 1, \"x\": [1]}", "");
}

START_TEST(each_learner_is_woken_at_its_own_time_and_no_other_is_touched) {
    enum { COUNT = 101 };
    for (int name = 0; name < COUNT; name++) {
        hold_for(name, 10 + name * 37 % COUNT * 10);
    }
    node_restart(&node);
    call("DELETE", 30, "", "", ""); /* the last to be due */
    for (uint64_t due = 1; due <= COUNT - 1; due++) {
        pass(10, 0);
        RuntimeCounts counts = runtime_counts(node.site.runtime);
        ck_assert(counts.steps == due && counts.loads == due);
    }
}
END_TEST

START_TEST(an_idle_learner_notices_that_the_clock_has_come_back) {
    pass(1, YEARS);
    hold_for(0, 100);
    pass(1, -YEARS);
    pass(99, 0);
    ck_assert_uint_eq(runtime_counts(node.site.runtime).steps, 0);
    pass(1, 0);
    ck_assert_uint_eq(runtime_counts(node.site.runtime).steps, 1);
}
END_TEST

START_TEST(a_label_for_an_id_from_the_future_is_learned_once_its_delay_has_passed) {
    pass(1, YEARS);
    call("PUT", 0, "", "{\"task\": \"regression\", \"params\": {\"label_delay\": 100}}", "");
    call("POST", 0, "/predict", "{\"id\": 1, \"x\": [1]}", "");
    pass(1, -YEARS);
    pass(100, 0);
    ck_assert_uint_eq(call("POST", 0, "/update", "{\"id\": 1, \"y\": 1}", "")->summary.step, 1);
}
END_TEST

START_TEST(forgetting_does_not_restart_the_wait_of_an_id_from_the_future) {
    pass(1, YEARS);
    hold_for(0, 100);
    call("PATCH", 0, "", "{\"params\": {\"keep_history\": 1000}}", "");
    call("POST", 0, "/update", "{\"x\": [1], \"y\": 1}", "");
    pass(1, -YEARS);
    pass(50, 0);
    call("POST", 0, "/forget", "{\"steps\": [1, 1]}", "");
    pass(0, 0);
    pass(50, 0);
    ck_assert_uint_eq(call("GET", 0, "", "", "")->summary.step, 1);
}
END_TEST

static bool key_is_known(void) {
    return call("POST", 0, "/update", "{\"x\": [1], \"y\": 1}", "k")->replayed;
}

START_TEST(keys_outlast_a_leap_of_the_clock_but_not_a_day) {
    hold_for(0, 100);
    ck_assert(!key_is_known());
    pass(700, YEARS);
    ck_assert(key_is_known());
    pass(700, -YEARS);
    ck_assert(key_is_known());
    pass(DAY, 0);
    ck_assert(!key_is_known());
    pass(1, YEARS);
    pass(4000, 0); /* by when the new time must be believed */
    ck_assert(!key_is_known());
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, start, stop);
    tcase_add_test(tests, each_learner_is_woken_at_its_own_time_and_no_other_is_touched);
    tcase_add_test(tests, an_idle_learner_notices_that_the_clock_has_come_back);
    tcase_add_test(tests, a_label_for_an_id_from_the_future_is_learned_once_its_delay_has_passed);
    tcase_add_test(tests, forgetting_does_not_restart_the_wait_of_an_id_from_the_future);
    tcase_add_test(tests, keys_outlast_a_leap_of_the_clock_but_not_a_day);
    return "time";
}
