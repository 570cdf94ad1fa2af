/* A call that comes between the two turns of a new challenger. */
#include <stdio.h>

#include "simulation/node.h"
#include "support/suite.h"

static const struct {
    const char *name, *method, *route, *body; /* the challenger's name, and the other call */
    const char *outcome;
} RACES[] = {{"old", "DELETE", "/challengers/old", "", "\"history\":1"},
             {"new", "POST", "/challengers/other/promote", "", "\"algorithm\":\"rules\""},
             {"new", "PATCH", "", "{\"inputs\": [{\"name\": \"a\", \"type\": \"category\"}]}",
              "\"type\":\"category\""}};

static Flight *send_on(Node *node, size_t flight, const char *method, const char *route,
                       const char *body) {
    Request request = {.method = method};
    snprintf(request.target, sizeof request.target, "/v1/learners/a%s", route);
    buffer_add_text(&request.body, body);
    Flight *sent = node_send(node, flight, &request);
    buffer_finish(&request.body);
    return sent;
}

static void succeed(Flight *flight) {
    node_await(flight);
    ck_assert_int_lt(flight->status, 300);
}

START_TEST(a_challenger_is_built_for_the_learner_that_it_joins) {
    Time now = {.wall = 1.7e9};
    uint64_t faults[FAULT_KIND_COUNT] = {0};
    Node node;
    node_init(&node, &now, random_start(0, 0), faults);
    succeed(send_on(&node, 0, "PUT", "",
                    "{\"task\": \"regression\", \"params\": {\"keep_history\": 1000}}"));
    succeed(send_on(&node, 0, "POST", "/update", "{\"x\": {\"a\": 1}, \"y\": 1}"));
    succeed(send_on(&node, 0, "PUT", "/challengers/old", "{}"));
    succeed(send_on(&node, 0, "PUT", "/challengers/other", "{\"algorithm\": \"rules\"}"));

    char route[32];
    snprintf(route, sizeof route, "/challengers/%s", RACES[_i].name);
    Flight *joining = send_on(&node, 0, "PUT", route, "{}");
    succeed(send_on(&node, 1, RACES[_i].method, RACES[_i].route, RACES[_i].body));
    succeed(joining);
    Slice reply = node_reply(joining);
    ck_assert_int_eq(joining->status, 201);
    ck_assert_msg(memmem(reply.data, reply.size, RACES[_i].outcome, strlen(RACES[_i].outcome)),
                  "%.*s", (int)reply.size, reply.data);
    node_finish(&node);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_challenger_is_built_for_the_learner_that_it_joins, 0,
                        COUNT_OF(RACES));
    return "races";
}
