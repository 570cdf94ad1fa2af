/* libcoppice with several URLs. The nodes are path prefixes of one scripted server. */
#include <arpa/inet.h>
#include <coppice.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/mock.h"
#include "support/suite.h"

#define FINE                                                                                       \
    { 200, "{}", NULL }
#define HANG_UP                                                                                    \
    { MOCK_HANG_UP, NULL, NULL }
#define PROBLEM(status, code, headers)                                                             \
    { status, "{\"code\":\"" code "\",\"detail\":\"why\"}", headers }
#define BUSY(code) PROBLEM(503, code, NULL)
#define UNKNOWN                                                                                    \
    { 503, "{\"code\":\"owner_unreachable\",\"detail\":\"?\",\"outcome\":\"unknown\"}", NULL }
#define START(...)                                                                                 \
    static const MockAnswer script[] = {__VA_ARGS__, {0, NULL, NULL}};                             \
    host = mock_start(script) + strlen("http://")

static const char *host; /* the mock's, with its port */
static int other;        /* a socket whose port is nobody else's */
static char other_host[32];
static coppice_client *client;
static coppice_reply *reply;

static void set_up(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    other = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(bind(other, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(getsockname(other, (struct sockaddr *)&address, &size), 0);
    snprintf(other_host, sizeof other_host, "127.0.0.1:%d", ntohs(address.sin_port));
    client = NULL;
    reply = coppice_reply_new();
}

static void tear_down(void) {
    coppice_client_free(client);
    coppice_reply_free(reply);
    close(other);
    mock_stop();
}

/* In `pattern`, M stands for the mock and X for the other socket. */
static void use(const char *pattern) {
    char urls[2048], *end = urls;
    for (; *pattern; pattern++) {
        end = stpcpy(end, *pattern == 'M'   ? host
                          : *pattern == 'X' ? other_host
                                            : (char[]){*pattern, '\0'});
    }
    coppice_client_free(client);
    client = coppice_client_new(urls);
}

static coppice_status change(void) {
    return coppice_request(client, "POST", "/z", "{}", reply);
}

/* The first letter of each request's path. */
static const char *visited(void) {
    static char letters[17];
    for (size_t i = 0; i < mock_requests(); i++) {
        letters[i] = strchr(mock_request(i), '/')[1];
    }
    letters[mock_requests()] = '\0';
    return letters;
}

static void require_one_key(size_t count) {
    char key[64] = "";
    for (size_t i = 0; i < count; i++) {
        const char *line = strstr(mock_request(i), "Idempotency-Key: ");
        ck_assert(line && (i ? !strncmp(line, key, strlen(key)) : sscanf(line, "%63[^\r]", key)));
    }
}

static void require_in_error(const char *before, const char *where, const char *after) {
    char words[128];
    snprintf(words, sizeof words, "%s%s%s", before, where, after);
    ck_assert_msg(strstr(coppice_reply_error(reply), words), "%s", coppice_reply_error(reply));
}

START_TEST(a_nodes_own_trouble_costs_no_retry_and_the_client_stays_away) {
    START(HANG_UP, BUSY("cut_off"), BUSY("starting"), BUSY("shutting_down"), BUSY("overloaded"),
          UNKNOWN, {502, "<html>", NULL}, {404, "<html>", NULL}, FINE, FINE);
    use("X,https://M,http://M/a,http://M/b,http://M/c,http://M/d,http://M/e,http://M/f,"
        "http://M/g,http://M/h,http://M/i");
    coppice_client_retries(client, 0);
    ck_assert_int_eq(change(), COPPICE_OK);
    ck_assert_str_eq(coppice_reply_error(reply), "");
    require_one_key(9);
    ck_assert_int_eq(change(), COPPICE_OK);
    ck_assert_str_eq(visited(), "abcdefghii");
}
END_TEST

START_TEST(a_learners_trouble_is_waited_out_at_the_same_node) {
    START(BUSY("frozen"), BUSY("not_owner"), PROBLEM(503, "overloaded", "Coppice-Owner: o\r\n"),
          FINE, PROBLEM(422, "bad", NULL), BUSY("history_damaged"));
    use("http://M/a,http://M/b");
    ck_assert_int_eq(change(), COPPICE_OK);
    ck_assert_int_eq(change(), COPPICE_REFUSED);
    ck_assert_str_eq(coppice_reply_error(reply), "why");
    ck_assert_int_eq(change(), COPPICE_REFUSED);
    ck_assert_str_eq(visited(), "aaaaaa");
}
END_TEST

START_TEST(a_retry_is_a_round_and_the_failure_names_each_node_without_its_password) {
    START(BUSY("cut_off"), BUSY("starting"), BUSY("cut_off"), BUSY("starting"), FINE);
    use("http://me:se,cret@M/a, http://me:se,cret@X,http://me:se,cret@M/b");
    coppice_client_retries(client, 1);
    ck_assert_int_eq(change(), COPPICE_REFUSED);
    ck_assert_str_eq(visited(), "abab");
    require_in_error("why; tried http://", host, "/a (cut_off), ");
    require_in_error("http://", other_host, " (unreachable), ");
    require_in_error("http://", host, "/b (starting)");
    ck_assert_ptr_null(strstr(coppice_reply_error(reply), "cret"));
}
END_TEST

START_TEST(by_default_a_takeover_is_outlasted) {
    START(UNKNOWN, BUSY("not_owner"), BUSY("cut_off"), BUSY("cut_off"), BUSY("starting"), FINE);
    use("M");
    ck_assert_int_eq(change(), COPPICE_OK);
    require_one_key(6);
}
END_TEST

START_TEST(an_unknown_outcome_never_ends_as_a_refusal) {
    START(UNKNOWN, BUSY("cut_off"), UNKNOWN, PROBLEM(404, "unknown_learner", NULL), HANG_UP,
          PROBLEM(401, "unauthorized", NULL), UNKNOWN, PROBLEM(404, "unknown_learner", NULL));
    for (int i = 0; i < 4; i++) {
        use("http://M/a,http://M/b");
        coppice_client_retries(client, 0);
        if (i < 3) {
            ck_assert_int_eq(change(), COPPICE_UNREACHABLE);
        }
    }
    /* A read changes nothing, whatever became of its first attempt. */
    ck_assert_int_eq(coppice_read(client, "a", NULL, reply), COPPICE_REFUSED);
    ck_assert_str_eq(visited(), "abababab");
}
END_TEST

static int always(void *unused) {
    return !unused;
}

START_TEST(a_caller_can_give_up_between_nodes) {
    START(FINE);
    use("X,M");
    coppice_client_give_up_when(client, always, NULL);
    ck_assert_int_eq(change(), COPPICE_UNREACHABLE);
    ck_assert_uint_eq(mock_requests(), 0);
}
END_TEST

START_TEST(a_node_that_times_out_is_left) {
    START(FINE);
    ck_assert_int_eq(listen(other, 8), 0);
    use("X,M");
    coppice_client_timeout(client, 0.5);
    ck_assert_int_eq(change(), COPPICE_OK);
}
END_TEST

/* Once its queue is full, the socket drops attempts to connect, as a lost machine does. */
START_TEST(a_black_hole_is_left_before_any_timeout) {
    START(BUSY("cut_off"));
    struct sockaddr_in address;
    socklen_t size = sizeof address;
    int filler = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(listen(other, 0), 0);
    ck_assert_int_eq(getsockname(other, (struct sockaddr *)&address, &size), 0);
    ck_assert_int_eq(connect(filler, (struct sockaddr *)&address, size), 0);
    use("M,X");
    coppice_client_retries(client, 0);
    ck_assert_int_eq(change(), COPPICE_TIMEOUT);
    require_in_error("", other_host, ": it does not answer /readyz");
    close(filler);
}
END_TEST

START_TEST(a_comma_in_a_path_or_a_password_parts_nothing) {
    START(FINE, FINE, FINE, FINE);
    static const char *const cases[][2] = {{"http://M/a,b:1", "POST /a,b:1/z "},
                                           {"u:p,w@M/a@b,c", "POST /a@b,c/z "},
                                           {"http://u:1,2@M", "Basic dToxLDI="},
                                           {"http://X/,HTTP://M/", "POST /z "}};
    for (size_t i = 0; i < 4; i++) {
        use(cases[i][0]);
        ck_assert_int_eq(change(), COPPICE_OK);
        ck_assert_ptr_nonnull(strstr(mock_request(i), cases[i][1]));
    }
}
END_TEST

START_TEST(a_url_without_a_scheme_takes_that_of_the_one_before) {
    START(FINE);
    use("https://X,M");
    coppice_client_retries(client, 0);
    ck_assert_int_eq(change(), COPPICE_TLS);
    ck_assert_uint_eq(mock_requests(), 0);
}
END_TEST

#define EIGHT "X,X,X,X,X,X,X,X,"

START_TEST(a_bad_list_sends_nothing) {
    START(FINE);
    static const char *const cases[][2] = {{"M,", "not valid"},
                                           {",M", "not valid"},
                                           {"M,,M", "not valid"},
                                           {"M,ftp://M", "not valid"},
                                           {"M,M?a", "not valid"},
                                           {"http://u:1,2/3@M", "not valid"},
                                           {EIGHT EIGHT EIGHT EIGHT "M", "at most 32"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        use(cases[i][0]);
        ck_assert_int_eq(change(), COPPICE_BAD_ARGUMENT);
        require_in_error("", cases[i][1], "");
    }
    ck_assert_uint_eq(mock_requests(), 0);

    use(EIGHT EIGHT EIGHT "X,X,X,X,X,X,X,X");
    coppice_client_retries(client, 0);
    ck_assert_int_eq(change(), COPPICE_UNREACHABLE);
    ck_assert_str_eq(strchr(coppice_reply_error(reply), '\0') - 3, "...");
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_nodes_own_trouble_costs_no_retry_and_the_client_stays_away);
    tcase_add_test(tests, a_learners_trouble_is_waited_out_at_the_same_node);
    tcase_add_test(tests, a_retry_is_a_round_and_the_failure_names_each_node_without_its_password);
    tcase_add_test(tests, by_default_a_takeover_is_outlasted);
    tcase_add_test(tests, an_unknown_outcome_never_ends_as_a_refusal);
    tcase_add_test(tests, a_caller_can_give_up_between_nodes);
    tcase_add_test(tests, a_node_that_times_out_is_left);
    tcase_add_test(tests, a_black_hole_is_left_before_any_timeout);
    tcase_add_test(tests, a_comma_in_a_path_or_a_password_parts_nothing);
    tcase_add_test(tests, a_url_without_a_scheme_takes_that_of_the_one_before);
    tcase_add_test(tests, a_bad_list_sends_nothing);
    return "failover";
}
