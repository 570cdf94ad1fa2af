/* Leases, slots and the fence, with two nodes on one PostgreSQL database. */
#include <libpq-fe.h>
#include <pthread.h>

#include "store/fixture.h"
#include "store/shared.h"
#include "support/suite.h"

static Fixture first, second, *const a = &first, *const b = &second;
static Error error;

static Membership *member(Fixture *fixture) {
    return store_membership(fixture->store);
}

/* Node a has slot 0, and learner 1 in it. Node b has nothing. */
static void start(void) {
    fixture_open(a, KIND_POSTGRES);
    fixture_write(a, 1, learner_named("a"));
    fixture_append(a, 1, "x");
    *b = (Fixture){.kind = KIND_POSTGRES, .url = "http://b", .seqs[1] = 1};
    memcpy(b->uri, a->uri, sizeof b->uri);
    fixture_reopen(b);
    ck_assert_uint_eq(b->epoch, 0);
}

static void finish(void) {
    fixture_finish(b);
    fixture_finish(a);
}

static void run_out_the_first_lease(void) {
    shared_sql(a, "UPDATE nodes SET lease_end = now() - interval '1s' WHERE url != 'http://b'");
}

static void take_over(void) {
    run_out_the_first_lease();
    ck_assert(!member(b)->evict(member(b), &error));
    shared_claim(b);
    ck_assert_uint_gt(b->epoch, a->epoch);
}

static void expect_fenced_out(Fixture *fixture) {
    Sent sent;
    fixture->seqs[1] = 40; /* so that no row of the journal is in its way */
    fixture_begin(fixture, &sent, 1, "late");
    ck_assert_int_eq(fixture_commit(fixture, &sent), COMMIT_REFUSED);
    ck_assert_str_eq(sent.error.code, "not_owner");
}

START_TEST(a_node_that_believes_in_its_lease_writes_nothing_once_its_slot_has_moved) {
    take_over();
    fixture_append(b, 1, "y");
    ck_assert_uint_gt(membership_tenure(member(a)), 0);
    expect_fenced_out(a);
    ck_assert_str_eq(show_journal(b, 1, 0), "1 1 x;2 1 y;");
}
END_TEST

START_TEST(a_change_from_before_the_slot_was_taken_anew_is_refused) {
    uint64_t old = a->epoch;
    shared_claim(a);
    ck_assert_uint_gt(a->epoch, old);
    Sent current, stale;
    fixture_begin(a, &current, 2, "kept");
    fixture_begin(a, &stale, 1, "late")->epoch = old;
    fixture_submit(a, &current);
    ck_assert_int_eq(fixture_commit(a, &stale), COMMIT_REFUSED);
    fixture_settle(a);
    ck_assert_int_eq(current.outcome, COMMIT_DONE);
    ck_assert_str_eq(show_journal(a, 1, 0), "1 1 x;");
}
END_TEST

START_TEST(a_live_lease_keeps_its_slots) {
    ck_assert(!member(b)->evict(member(b), &error));
    shared_claim(b);
    ck_assert_uint_eq(b->epoch, 0);
    fixture_append(a, 1, "y");
}
END_TEST

START_TEST(a_lease_that_ran_out_unnoticed_is_renewed_and_an_evicted_node_joins_anew) {
    uint64_t id = member(a)->node;
    run_out_the_first_lease();
    ck_assert(!member(a)->renew(member(a), false, &error));
    ck_assert_uint_eq(membership_tenure(member(a)), id);
    fixture_append(a, 1, "y");

    run_out_the_first_lease();
    ck_assert(!member(b)->evict(member(b), &error));
    ck_assert(!member(a)->renew(member(a), false, &error));
    ck_assert_uint_gt(membership_tenure(member(a)), id);
    expect_fenced_out(a);
}
END_TEST

START_TEST(a_join_whose_answer_was_lost_is_taken_up_by_the_next) {
    uint64_t id = member(b)->node;
    member(b)->node = 0;
    ck_assert_msg(!member(b)->renew(member(b), false, &error), "%s", error.detail);
    ck_assert_uint_eq(membership_tenure(member(b)), id);
}
END_TEST

START_TEST(a_stop_ends_the_wait_for_a_commit) {
    shared_sql(a, "CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                  " PERFORM pg_sleep(20); RETURN NULL; END $$;"
                  "CREATE TRIGGER hang AFTER INSERT ON journal EXECUTE FUNCTION hang()");
    member(a)->stop_at = membership_now() + 0.3;
    Sent sent;
    fixture_begin(a, &sent, 1, "y");
    ck_assert_int_ne(fixture_commit(a, &sent), COMMIT_DONE);
}
END_TEST

START_TEST(a_release_that_arrives_late_frees_nothing) {
    Epochs given = {.of[0] = a->epoch};
    ck_assert(!member(a)->release(member(a), member(a)->node, &given, &error));
    expect_fenced_out(a);
    shared_claim(a);
    ck_assert(!member(a)->release(member(a), member(a)->node, &given, &error));
    shared_claim(b);
    ck_assert_uint_eq(b->epoch, 0);
}
END_TEST

START_TEST(a_transaction_left_open_is_ended_by_a_takeover) {
    PGconn *stuck = PQconnectdb(a->uri);
    PGresult *result = PQexec(stuck, "BEGIN; SELECT coppice_fence(owner, '{0}', ARRAY[epoch])"
                                     " FROM slots WHERE id = 0;"
                                     "INSERT INTO journal VALUES (1, 2, 1, 20, 0, 'stuck')");
    ck_assert_int_eq(PQresultStatus(result), PGRES_COMMAND_OK);
    PQclear(result);
    Fixture *heir = _i ? a : b;
    if (heir == a) {
        shared_claim(a);
    } else {
        take_over();
    }
    result = PQexec(stuck, "COMMIT");
    ck_assert_int_eq(PQresultStatus(result), PGRES_FATAL_ERROR);
    PQclear(result);
    PQfinish(stuck);
    fixture_append(heir, 1, "y");
    ck_assert_str_eq(show_journal(heir, 1, 0), "1 1 x;2 1 y;");
}
END_TEST

START_TEST(without_a_lease_nothing_is_read_or_written) {
    member(a)->lease_end = 0;
    uint64_t count;
    ck_assert_int_eq(store_count_pending(a->store, 1, &count, &error), STATUS_UNAVAILABLE);
    ck_assert_str_eq(error.code, "cut_off");
    Sent sent;
    fixture_begin(a, &sent, 1, "y");
    ck_assert_int_eq(fixture_commit(a, &sent), COMMIT_REFUSED);
    ck_assert_str_eq(show_journal(b, 1, 0), "1 1 x;");
}
END_TEST

START_TEST(a_connection_that_ends_as_it_commits_leaves_the_outcome_unknown) {
    shared_sql(a, "CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
                  " PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); END $$;"
                  "CREATE CONSTRAINT TRIGGER die AFTER INSERT ON journal INITIALLY DEFERRED"
                  " FOR EACH ROW EXECUTE FUNCTION die()");
    Sent sent;
    fixture_begin(a, &sent, 1, "y");
    ck_assert_int_eq(fixture_commit(a, &sent), COMMIT_UNKNOWN);
}
END_TEST

static void *open_one(void *fixture) {
    fixture_reopen(fixture);
    return NULL;
}

START_TEST(nodes_that_start_together_migrate_once) {
    static const char *const URLS[] = {"http://p", "http://q", "http://r"};
    Fixture nodes[COUNT_OF(URLS)];
    pthread_t threads[COUNT_OF(URLS)];
    fixture_prepare(&nodes[0], KIND_POSTGRES);
    for (size_t i = COUNT_OF(URLS); i-- > 0;) {
        nodes[i] = nodes[0];
        nodes[i].url = URLS[i];
        ck_assert_int_eq(pthread_create(&threads[i], NULL, open_one, &nodes[i]), 0);
    }
    unsigned owners = 0;
    for (size_t i = 0; i < COUNT_OF(URLS); i++) {
        pthread_join(threads[i], NULL);
        owners += nodes[i].epoch != 0;
    }
    ck_assert_uint_eq(owners, 1);
    for (size_t i = 0; i < COUNT_OF(URLS); i++) {
        fixture_finish(&nodes[i]);
    }
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, start, finish);
    tcase_add_test(tests, a_node_that_believes_in_its_lease_writes_nothing_once_its_slot_has_moved);
    tcase_add_test(tests, a_change_from_before_the_slot_was_taken_anew_is_refused);
    tcase_add_test(tests, a_live_lease_keeps_its_slots);
    tcase_add_test(tests, a_lease_that_ran_out_unnoticed_is_renewed_and_an_evicted_node_joins_anew);
    tcase_add_test(tests, a_join_whose_answer_was_lost_is_taken_up_by_the_next);
    tcase_add_test(tests, a_stop_ends_the_wait_for_a_commit);
    tcase_add_test(tests, a_release_that_arrives_late_frees_nothing);
    tcase_add_loop_test(tests, a_transaction_left_open_is_ended_by_a_takeover, 0, 2);
    tcase_add_test(tests, without_a_lease_nothing_is_read_or_written);
    tcase_add_test(tests, a_connection_that_ends_as_it_commits_leaves_the_outcome_unknown);
    tcase_add_test(tests, nodes_that_start_together_migrate_once);
    return "store ownership";
}
