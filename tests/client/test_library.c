/* libcoppice through its public header, against a scripted server. */
#include <coppice.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/mock.h"
#include "support/suite.h"

#define FINE                                                                                       \
    { 200, "{\"step\":1}", NULL }
#define FROZEN                                                                                     \
    { 503, "{\"code\":\"frozen\",\"detail\":\"it is frozen\"}", NULL }
#define GONE                                                                                       \
    { 404, "{\"code\":\"unknown_learner\",\"detail\":\"gone\"}", NULL }
#define HANG_UP                                                                                    \
    { MOCK_HANG_UP, NULL, NULL }
#define START(...)                                                                                 \
    static const MockAnswer script[] = {__VA_ARGS__, {0, NULL, NULL}};                             \
    url = mock_start(script);                                                                      \
    client = coppice_client_new(url)

static const char *url;
static coppice_client *client;
static coppice_example *example;
static coppice_batch *batch;
static coppice_reply *reply;

static void set_up(void) {
    example = coppice_example_new();
    batch = coppice_batch_new();
    reply = coppice_reply_new();
}

static void tear_down(void) {
    coppice_client_free(client);
    coppice_example_free(example);
    coppice_batch_free(batch);
    coppice_reply_free(reply);
    mock_stop();
}

static coppice_status update(void) {
    return coppice_update(client, "a", example, reply);
}

static bool same_key(size_t first, size_t second) {
    const char *a = strstr(mock_request(first), "Idempotency-Key: ");
    const char *b = strstr(mock_request(second), "Idempotency-Key: ");
    ck_assert(a && b);
    return a && b && !strncmp(a, b, strcspn(a, "\r") + 1);
}

START_TEST(examples_become_json) {
    START(FINE, FINE, FINE, FINE);
    coppice_input_number(example, "t", 0.1 + 0.2);
    coppice_input_text(example, "a\"b", "x\\\n\xc3\xa9");
    coppice_input_number(example, "gone", NAN);
    coppice_input_json(example, "n", "{\"a\":\n[1]}");
    coppice_target_number(example, 1);
    coppice_target_text(example, "busy");
    coppice_example_weight(example, 2);
    ck_assert_int_eq(update(), COPPICE_OK);
    ck_assert_str_eq(mock_body(0),
                     "{\"x\":{\"t\":0.30000000000000004,\"a\\\"b\":\"x\\\\\\u000a\xc3\xa9\","
                     "\"gone\":null,\"n\":{\"a\":[1]}},\"y\":\"busy\",\"weight\":2}");

    coppice_example_clear(example);
    coppice_example_id(example, "7");
    coppice_target_named(example, "low", -1e-9);
    coppice_target_named(example, "high", 3);
    ck_assert_int_eq(update(), COPPICE_OK);
    ck_assert_str_eq(mock_body(1), "{\"id\":\"7\",\"y\":{\"low\":-1e-09,\"high\":3}}");

    coppice_example_clear(example);
    coppice_example_episode(example, "e");
    coppice_input_array(example, (double[]){1, NAN}, 2);
    coppice_example_allow(example, "left");
    coppice_example_allow_integer(example, -2);
    coppice_example_truncated(example);
    ck_assert_int_eq(coppice_act(client, "a", example, NULL), COPPICE_OK);
    ck_assert_str_eq(
        mock_body(2),
        "{\"episode\":\"e\",\"x\":[1,null],\"available\":[\"left\",-2],\"truncated\":true}");

    coppice_example_clear(example);
    ck_assert_int_eq(coppice_predict(client, "a", example, reply), COPPICE_OK);
    ck_assert_str_eq(mock_body(3), "{\"x\":{}}");
    ck_assert_uint_eq(mock_connections(), 1);
}
END_TEST

START_TEST(tags_quantiles_and_the_names_of_inputs_are_sent_safely) {
    START(FINE, FINE);
    coppice_input_tags(example, "t", (const char *[]){"a", "\""}, 2);
    coppice_input_tags(example, "none", NULL, 0);
    coppice_example_quantiles(example, (double[]){0.1, 0.9}, 2);
    ck_assert_int_eq(coppice_predict(client, "a", example, reply), COPPICE_OK);
    ck_assert_str_eq(mock_body(0),
                     "{\"x\":{\"t\":[\"a\",\"\\\"\"],\"none\":[]},\"quantiles\":[0.1,0.9]}");
    ck_assert_int_eq(coppice_read_input(client, "a", "../\xc3\xa9?", reply), COPPICE_OK);
    ck_assert_ptr_nonnull(strstr(mock_request(1), "/a/inputs/%2E%2E%2F%C3%A9%3F "));
    ck_assert_int_eq(coppice_read_input(client, "a", "", reply), COPPICE_BAD_ARGUMENT);
    coppice_input_tags(example, "u", (const char *[]){NULL}, 1);
    ck_assert_int_eq(update(), COPPICE_BAD_ARGUMENT);
}
END_TEST

START_TEST(every_double_survives_the_wire) {
    enum { COUNT = 2000 };
    static double values[COUNT];
    unsigned short state[3] = {1, 2, 3};
    START(FINE);
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = ldexp(erand48(state) - 1.0 / 3, (int)(nrand48(state) % 2000) - 1000);
    }
    coppice_input_array(example, values, COUNT);
    ck_assert_int_eq(update(), COPPICE_OK);
    char *at = strchr(mock_body(0), '[');
    for (size_t i = 0; i < COUNT; i++) {
        ck_assert_double_eq(strtod(at + 1, &at), values[i]);
    }
}
END_TEST

START_TEST(a_fault_in_a_setter_stops_the_call) {
    START(FINE);
    switch (_i) {
    case 0:
        coppice_input_number(example, "a", INFINITY);
        break;
    case 1:
        coppice_target_number(example, NAN);
        break;
    case 2:
        coppice_input_text(example, NULL, "a");
        break;
    case 3:
        coppice_input_json(example, "a", "1},\"y\":{\"b\":2");
        break;
    case 4:
        coppice_input_array(example, (double[]){1}, 1);
        coppice_input_number(example, "a", 1);
        break;
    case 5:
        coppice_client_token(client, "a\r\nX-Other: b");
        break;
    case 6:
        coppice_client_next_key(client, "");
        break;
    default:
        coppice_client_timeout(client, NAN);
    }
    ck_assert_int_eq(update(), COPPICE_BAD_ARGUMENT);
    ck_assert_str_eq(coppice_reply_code(reply), "bad_argument");
    ck_assert_str_ne(coppice_reply_error(reply), "");
    ck_assert_uint_eq(mock_requests(), 0);
}
END_TEST

START_TEST(bad_names_urls_and_nulls_send_nothing) {
    START(FINE);
    const char *names[] = {"", "..", "a/b", "a?b", "a b", "-a", NULL};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        ck_assert_int_eq(coppice_delete(client, names[i], reply), COPPICE_BAD_ARGUMENT);
    }
    coppice_client *other = coppice_client_new("unknown://127.0.0.1");
    ck_assert_int_eq(coppice_read(other, "a", NULL, reply), COPPICE_BAD_ARGUMENT);
    coppice_client_free(other);
    ck_assert_int_eq(coppice_update(NULL, "a", example, reply), COPPICE_BAD_ARGUMENT);
    ck_assert_int_eq(coppice_update(client, "a", NULL, NULL), COPPICE_BAD_ARGUMENT);
    ck_assert_int_eq(coppice_update_batch(client, "a", NULL, 0, reply), COPPICE_BAD_ARGUMENT);
    ck_assert_int_eq(coppice_update_batch(client, "a", batch, 2, reply), COPPICE_BAD_ARGUMENT);
    ck_assert_int_eq(coppice_create(client, "a", NULL, reply), COPPICE_BAD_ARGUMENT);
    ck_assert_int_eq(coppice_request(client, "GET /", "/", NULL, reply), COPPICE_BAD_ARGUMENT);
    ck_assert_uint_eq(mock_requests(), 0);
}
END_TEST

START_TEST(retries_share_a_key_and_calls_do_not) {
    START(HANG_UP, FROZEN, {502, "<html>", NULL}, FINE, FINE, FINE, FINE);
    ck_assert_int_eq(update(), COPPICE_OK);
    ck_assert_uint_eq(mock_requests(), 4);
    ck_assert(same_key(0, 1) && same_key(0, 2) && same_key(0, 3));
    coppice_client_next_key(client, "mine");
    ck_assert_int_eq(update(), COPPICE_OK);
    ck_assert_ptr_nonnull(strstr(mock_request(4), "Idempotency-Key: mine\r\n"));
    ck_assert_int_eq(update(), COPPICE_OK);
    ck_assert(!same_key(5, 0) && !same_key(5, 4));
    ck_assert_int_eq(coppice_predict(client, "a", example, reply), COPPICE_OK);
    ck_assert_ptr_null(strstr(mock_request(6), "Idempotency-Key"));
}
END_TEST

START_TEST(a_refusal_is_reported_and_not_repeated) {
    START({422, "{\"code\":\"bad\",\"detail\":\"why\",\"example\":3}", NULL}, FROZEN, FROZEN, FINE);
    coppice_client_retries(client, 1);
    ck_assert_int_eq(update(), COPPICE_REFUSED);
    ck_assert_uint_eq(mock_requests(), 1);
    ck_assert_int_eq(coppice_reply_http_status(reply), 422);
    ck_assert_str_eq(coppice_reply_error(reply), "why");
    ck_assert_double_eq(coppice_reply_number(reply, "/example"), 3);
    ck_assert_int_eq(update(), COPPICE_REFUSED);
    ck_assert_str_eq(coppice_reply_code(reply), "frozen");
    ck_assert_int_eq(update(), COPPICE_OK);
    ck_assert_str_eq(coppice_reply_error(reply), "");
}
END_TEST

START_TEST(a_lost_answer_is_never_called_a_refusal) {
    START(HANG_UP, FROZEN);
    coppice_client_retries(client, 1);
    ck_assert_int_eq(update(), COPPICE_UNREACHABLE);
}
END_TEST

START_TEST(a_delete_whose_answer_was_lost_succeeds) {
    START(HANG_UP, {404, "{\"code\":\"a\",\"detail\":\"b\"}", NULL},
          {404, "{\"code\":\"a\",\"detail\":\"b\"}", NULL});
    ck_assert_int_eq(coppice_delete(client, "a", reply), COPPICE_OK);
    ck_assert_int_eq(coppice_delete(client, "a", reply), COPPICE_REFUSED);
}
END_TEST

/* Here it is libcurl that sends the request again, since the connection was a kept one. */
START_TEST(a_call_lost_on_a_kept_connection_may_have_been_done) {
    START(FINE, HANG_UP, GONE, GONE, HANG_UP, GONE, HANG_UP, FROZEN, HANG_UP,
          {409, "{\"code\":\"learner_exists\",\"detail\":\"taken\"}", NULL});
    coppice_client_retries(client, 0);
    ck_assert_int_eq(update(), COPPICE_OK);
    ck_assert_int_eq(coppice_delete(client, "a", reply), COPPICE_OK);
    ck_assert_int_eq(coppice_delete(client, "a", reply), COPPICE_REFUSED);
    ck_assert_int_eq(coppice_drop_checkpoint(client, "a", 1, reply), COPPICE_OK);
    ck_assert_int_eq(update(), COPPICE_UNREACHABLE);
    ck_assert_int_eq(coppice_import(client, "a", "bytes", 5, reply), COPPICE_UNREACHABLE);
    ck_assert_int_eq(coppice_reply_http_status(reply), 409);
}
END_TEST

START_TEST(a_broken_handshake_is_tried_again) {
    START(FINE);
    char secure[96];
    snprintf(secure, sizeof secure, "https%s", strchr(url, ':'));
    coppice_client_free(client);
    client = coppice_client_new(secure);
    coppice_client_retries(client, 1);
    ck_assert_int_eq(update(), COPPICE_TLS);
    ck_assert_uint_eq(mock_connections(), 2);
}
END_TEST

#define UNKNOWN                                                                                    \
    { 503, "{\"code\":\"storage_failed\",\"detail\":\"?\",\"outcome\":\"unknown\"}", NULL }

START_TEST(an_unknown_outcome_is_settled_by_its_key_or_reported) {
    START(UNKNOWN, FINE, UNKNOWN, GONE, UNKNOWN);
    ck_assert_int_eq(update(), COPPICE_OK);
    ck_assert(same_key(0, 1));
    ck_assert_int_eq(coppice_delete(client, "a", reply), COPPICE_OK);
    coppice_client_retries(client, 0);
    ck_assert_int_eq(update(), COPPICE_UNREACHABLE);
    ck_assert_str_eq(coppice_reply_code(reply), "storage_failed");
}
END_TEST

START_TEST(what_waiting_cannot_mend_is_not_tried_again) {
    START({503, "{\"code\":\"newer_release\",\"detail\":\"a\"}", NULL},
          {503, "{\"code\":\"learner_damaged\",\"detail\":\"a\"}", NULL}, FINE);
    ck_assert_int_eq(update(), COPPICE_REFUSED);
    ck_assert_int_eq(update(), COPPICE_REFUSED);
    ck_assert_uint_eq(mock_requests(), 2);
}
END_TEST

START_TEST(an_undone_reply_is_told_apart_and_its_key_can_be_dropped) {
    START({200, "{}", "idempotency-undone: true\r\n"}, FINE);
    ck_assert_int_eq(update(), COPPICE_OK);
    ck_assert(coppice_reply_undone(reply));
    ck_assert_int_eq(coppice_restore_with(client, "a", UINT64_MAX, COPPICE_DROP_KEYS, reply),
                     COPPICE_OK);
    ck_assert(!coppice_reply_undone(reply));
    ck_assert_ptr_nonnull(strstr(mock_request(1), "551615/restore?drop_keys=true "));
    ck_assert_int_eq(coppice_restore_with(client, "a", 1, COPPICE_SKIP_BAD, reply),
                     COPPICE_BAD_ARGUMENT);
}
END_TEST

static int count_and_give_up(void *count) {
    return ++*(int *)count;
}

START_TEST(a_silent_daemon_times_out_and_a_caller_can_give_up) {
    START({MOCK_STALL, NULL, NULL}, FINE);
    int asked = 0;
    coppice_client_timeout(client, 0.3);
    coppice_client_give_up_when(client, count_and_give_up, &asked);
    ck_assert_int_eq(update(), COPPICE_TIMEOUT);
    ck_assert_int_eq(asked, 1);
    ck_assert_ptr_nonnull(strstr(coppice_reply_error(reply), url));
}
END_TEST

START_TEST(another_server_is_told_apart) {
    START({200, "<html>", NULL}, {404, "Not found", NULL}, {302, "", "Location: /b\r\n"});
    for (int i = 0; i < 3; i++) {
        ck_assert_int_eq(update(), COPPICE_BAD_REPLY);
    }
    ck_assert_uint_eq(mock_requests(), 3);
}
END_TEST

START_TEST(the_environment_serves_only_the_default_client) {
    START(FINE, FINE);
    char prefixed[96];
    snprintf(prefixed, sizeof prefixed, "%s/nodes/one/", url);
    setenv("COPPICE_URL", prefixed, 1);
    setenv("COPPICE_TOKEN", "secret", 1);
    const char *urls[] = {NULL, url};
    for (size_t i = 0; i < 2; i++) {
        coppice_client_free(client);
        client = coppice_client_new(urls[i]);
        ck_assert_int_eq(coppice_read(client, "a", "traces?from=1", reply), COPPICE_OK);
    }
    ck_assert_ptr_nonnull(strstr(mock_request(0), "GET /nodes/one/v1/learners/a/traces?from=1 "));
    ck_assert_ptr_nonnull(strstr(mock_request(0), "Authorization: Bearer secret\r\n"));
    ck_assert_ptr_null(strstr(mock_request(1), "secret"));
}
END_TEST

START_TEST(replies_are_read_by_pointer) {
    START({200,
           "{\"prediction\":7,\"probabilities\":{\"a/b\":0.25,\"A/b\":0.75},\"l\":[null,true]}",
           NULL},
          FINE);
    ck_assert_int_eq(update(), COPPICE_OK);
    ck_assert_str_eq(coppice_reply_text(reply, "/prediction"), "7");
    ck_assert_double_eq(coppice_reply_number(reply, "/probabilities/a~1b"), 0.25);
    ck_assert_double_eq(coppice_reply_probability(reply, "A/b"), 0.75);
    ck_assert_uint_eq(coppice_reply_count(reply, "/probabilities"), 2);
    ck_assert_str_eq(coppice_reply_name(reply, "/probabilities", 1), "A/b");
    ck_assert_double_eq(coppice_reply_number(reply, "/l/1"), 1);
    const char *absent[] = {"/l/0", "/l/2", "/l/x", "/Prediction", "prediction", "/prediction/0"};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++) {
        ck_assert_double_nan(coppice_reply_number(reply, absent[i]));
        ck_assert_ptr_null(coppice_reply_text(reply, absent[i]));
    }

    /* A request may point into the reply that is about to receive its answer. */
    size_t size;
    const char *body = coppice_reply_body(reply, &size);
    ck_assert_int_eq(coppice_import(client, "b", body, size, reply), COPPICE_OK);
    ck_assert_str_eq(mock_body(1), script[0].body);
}
END_TEST

START_TEST(a_batch_has_an_item_for_each_example) {
    START({200, "{\"step\":1}\n{\"error\":{\"code\":\"bad\"}}\n{\"step\":2}\n", NULL});
    for (int i = 0; i < 3; i++) {
        coppice_target_number(example, i);
        coppice_batch_add(batch, example);
    }
    ck_assert_int_eq(coppice_update_batch(client, "a", batch, COPPICE_SKIP_BAD, reply), COPPICE_OK);
    ck_assert_ptr_nonnull(strstr(mock_request(0), "/update?on_error=skip "));
    ck_assert_str_eq(mock_body(0), "{\"x\":{},\"y\":0}\n{\"x\":{},\"y\":1}\n{\"x\":{},\"y\":2}\n");
    ck_assert_uint_eq(coppice_batch_bytes(batch), strlen(mock_body(0)));
    ck_assert_uint_eq(coppice_reply_items(reply), coppice_batch_count(batch));
    ck_assert_double_eq(coppice_reply_number(reply, "/step"), 1);
    ck_assert_str_eq(coppice_reply_select(reply, 2), "{\"step\":2}");
    coppice_reply_select(reply, 1);
    ck_assert_str_eq(coppice_reply_text(reply, "/error/code"), "bad");
    ck_assert_ptr_null(coppice_reply_select(reply, 3));
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, examples_become_json);
    tcase_add_test(tests, tags_quantiles_and_the_names_of_inputs_are_sent_safely);
    tcase_add_test(tests, every_double_survives_the_wire);
    tcase_add_loop_test(tests, a_fault_in_a_setter_stops_the_call, 0, 8);
    tcase_add_test(tests, bad_names_urls_and_nulls_send_nothing);
    tcase_add_test(tests, retries_share_a_key_and_calls_do_not);
    tcase_add_test(tests, a_refusal_is_reported_and_not_repeated);
    tcase_add_test(tests, a_lost_answer_is_never_called_a_refusal);
    tcase_add_test(tests, a_delete_whose_answer_was_lost_succeeds);
    tcase_add_test(tests, a_call_lost_on_a_kept_connection_may_have_been_done);
    tcase_add_test(tests, a_broken_handshake_is_tried_again);
    tcase_add_test(tests, an_unknown_outcome_is_settled_by_its_key_or_reported);
    tcase_add_test(tests, what_waiting_cannot_mend_is_not_tried_again);
    tcase_add_test(tests, an_undone_reply_is_told_apart_and_its_key_can_be_dropped);
    tcase_add_test(tests, a_silent_daemon_times_out_and_a_caller_can_give_up);
    tcase_add_test(tests, another_server_is_told_apart);
    tcase_add_test(tests, the_environment_serves_only_the_default_client);
    tcase_add_test(tests, replies_are_read_by_pointer);
    tcase_add_test(tests, a_batch_has_an_item_for_each_example);
    return "libcoppice";
}
