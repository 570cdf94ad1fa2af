/* What only the SQLite store meets: older databases, failing disks and damaged pages. */
#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/embedded.h"
#include "faults/disk.h"
#include "store/fixture.h"
#include "support/suite.h"

extern const Embedded embedded_migrations[];

static Fixture the_fixture, *const f = &the_fixture;

/* How many of the next calls of each kind fail. */
static atomic_int failures[2];

int disk_fault(DiskCall call) {
    return failures[call] > 0 && failures[call]-- ? EIO : 0;
}

static void finish(void) {
    failures[DISK_WRITE] = failures[DISK_SYNC] = 0;
    fixture_finish(f);
}

static int keep_number(void *number, int count, char **values, char **names) {
    (void)count, (void)names;
    *(long *)number = values[0] ? strtol(values[0], NULL, 10) : 0;
    return 0;
}

/* Gives the first column of the last row. */
static long sql(const char *statements) {
    sqlite3 *database;
    long number = 0;
    ck_assert_int_eq(sqlite3_open(f->path, &database), SQLITE_OK);
    ck_assert_msg(sqlite3_exec(database, statements, keep_number, &number, NULL) == SQLITE_OK, "%s",
                  sqlite3_errmsg(database));
    sqlite3_close(database);
    return number;
}

START_TEST(a_released_database_gains_revisions_and_the_places_of_its_replies) {
    fixture_prepare(f, KIND_SQLITE);
    sql(embedded_migrations[0].bytes.data);
    sql("PRAGMA application_id = 0x436f7070; PRAGMA user_version = 1;"
        "INSERT INTO learners VALUES (1, 'a', 'control', 'elf', 1, 9, 0), (2, 'b', '', '', 0, 0, "
        "0);"
        "INSERT INTO journal VALUES (1, 1, 9, 1, 90, 0, ''), (2, 2, 3, 1, 0, 0, '');"
        "INSERT INTO checkpoints VALUES (1, 1, 'user', '', 0, 100, 4, 0, ''),"
        " (1, 2, 'auto', '', 0, 200, 7, 0, ''), (1, 3, 'user', '', 0, 300, 7, 0, ''),"
        " (1, 4, 'auto', '', 0, 400, 9, 0, '');"
        "WITH old (learner, key, time, body) AS (VALUES"
        " (1, 'early', 50, '{\"loss\":1}'), (1, 'tie', 100, '{\"loss\":1}'),"
        " (1, 'act', 150, '{\"action\":1}'), (1, 'saved', 150, '{\"id\":1}'),"
        " (1, 'long', 250, '{\"replayed\":true}'), (1, 'later', 350, '[{\"loss\":1}]'),"
        " (1, 'last', 450, '{\"loss\":1}'), (2, 'only', 50, '{\"loss\":1}'),"
        " (0, 'a gone', 50, '{\"loss\":1}'), (2, 'made', 9, '{\"algorithm\":\"\",\"loss\":0}'))"
        "INSERT INTO replies SELECT learner, key, time, time, 0, 200, 0, CAST(body AS BLOB) FROM "
        "old");
    fixture_reopen(f);
    ck_assert_str_eq(show_learners(f, "a"), "1 a control elf 1 1 9 0 4 9 90;");
    static const struct {
        const char *key;
        long seq;
    } PLACES[] = {{"early", 1}, {"tie", 1},  {"act", 5},  {"saved", 0},  {"long", 7},
                  {"later", 8}, {"last", 9}, {"only", 1}, {"a gone", 0}, {"made", 0}};
    for (size_t i = 0; i < COUNT_OF(PLACES); i++) {
        char query[64];
        snprintf(query, sizeof query, "SELECT seq FROM replies WHERE key = '%s'", PLACES[i].key);
        ck_assert_msg(sql(query) == PLACES[i].seq, "%s has %ld", PLACES[i].key, sql(query));
    }
    ck_assert_int_eq(sql("PRAGMA user_version"), 5);
}
END_TEST

static const struct {
    int writes, syncs; /* that fail */
    CommitOutcome outcome;
    bool failing;
} FAULTS[] = {
    {1, 0, COMMIT_REFUSED, false},
    {1000, 0, COMMIT_REFUSED, true},
    {0, 1, COMMIT_REFUSED, false},
    {0, 1000, COMMIT_UNKNOWN, true},
};

/* The child dies with the store open, as in a crash. */
START_TEST(a_failed_commit_is_unknown_only_if_it_may_be_in_the_log) {
    fixture_prepare(f, KIND_SQLITE);
    f->flush_commits = true;
    if (fork() == 0) {
        fixture_reopen(f);
        fixture_append(f, 1, "kept");
        failures[DISK_WRITE] = FAULTS[_i].writes;
        failures[DISK_SYNC] = FAULTS[_i].syncs;
        Sent sent;
        fixture_begin(f, &sent, 1, "lost");
        bool right = fixture_commit(f, &sent) == FAULTS[_i].outcome &&
                     store_failing(f->store) == FAULTS[_i].failing &&
                     strcmp(sent.error.code, "storage_failed") == 0 &&
                     !strstr(sent.error.detail, "nothing was") == (sent.outcome == COMMIT_UNKNOWN);
        _exit(!right);
    }
    int status;
    ck_assert(wait(&status) > 0 && status == 0);
    fixture_reopen(f);
    ck_assert_str_eq(show_journal(f, 1, 0), "1 1 kept;");
}
END_TEST

/* Closes the store, zeroes a leaf from the middle of a table or index, and opens it again. */
static void zero_leaf(const char *table) {
    fixture_close(f);
    char query[256];
    snprintf(query, sizeof query,
             "WITH leaves AS (SELECT * FROM dbstat WHERE name = '%s' AND pagetype = 'leaf')"
             " SELECT pageno FROM leaves ORDER BY path LIMIT 1"
             " OFFSET (SELECT count(*) / 2 FROM leaves)",
             table);
    long page = sql(query);
    static const char ZEROS[4096];
    int file = open(f->path, O_WRONLY);
    ck_assert(page > 0 && pwrite(file, ZEROS, sizeof ZEROS, (page - 1) * 4096) == sizeof ZEROS);
    close(file);
    fixture_reopen(f);
}

static const char *const DAMAGED[] = {"pending", "pending_order", "replies_order", "traces",
                                      "history"};

START_TEST(a_damaged_page_neither_stops_a_deletion_nor_makes_it_spin) {
    fixture_open(f, KIND_SQLITE);
    fixture_write(f, 1, learner_named("a"));
    fixture_fill(f, 1, 700, 100);
    fixture_write(f, 1, checkpoint_of(1, CHECKPOINT_AUTO, filler(100)));
    zero_leaf(DAMAGED[_i]);
    fixture_delete(f, 1);
    ck_assert_uint_lt(fixture_tidy(f, 0, 0), 3000);
    ck_assert_str_eq(show_learners(f, ""), "");
    ck_assert_str_eq(show_checkpoints(f, 1), "");
    fixture_reopen(f);
    ck_assert(!store_tidy(f->store, 0, 0) && !store_failing(f->store));
    ck_assert_uint_eq(last_learner_id(f), 1);
    if (_i == 0) { /* only the rows of that page and its neighbours stay */
        ck_assert_uint_lt(pending_count(f, 1), 150);
    }
}
END_TEST

START_TEST(old_replies_beyond_a_damaged_page_are_forgotten) {
    fixture_open(f, KIND_SQLITE);
    fixture_fill(f, 1, 700, 100);
    zero_leaf("replies");
    fixture_tidy(f, 0, 1000);
    ck_assert_uint_lt(fixture_tidy(f, 600, 1000), 500);
    /* SQLite cannot empty the pages beside it either. */
    ck_assert_int_lt(sql("SELECT count(*) FROM replies INDEXED BY replies_order"), 100);
}
END_TEST

START_TEST(the_parts_of_an_unreadable_checkpoint_go) {
    fixture_open(f, KIND_SQLITE);
    Write checkpoint = checkpoint_of(1, CHECKPOINT_AUTO, filler(1));
    checkpoint.checkpoint.parts = 1;
    fixture_write(f, 1, (Write){WRITE_PART, .part = {1, 0, .bytes = filler(9)}});
    fixture_write(f, 1, checkpoint);
    fixture_write(f, 1, (Write){WRITE_TRUNCATE, .truncation.unreadable = 1});
    ck_assert_int_eq(sql("SELECT count(*) FROM parts"), 1);
    fixture_tidy(f, 0, 0);
    ck_assert_int_eq(sql("SELECT count(*) FROM parts"), 0);
}
END_TEST

START_TEST(the_samples_of_a_dropped_checkpoint_go_in_steps) {
    fixture_open(f, KIND_SQLITE);
    fixture_fill(f, 1, 1500, 1);
    fixture_write(f, 1, checkpoint_of(1, CHECKPOINT_USER, filler(1)));
    fixture_write(f, 1, (Write){WRITE_DROP_CHECKPOINT, .number = 1});
    const char *count = "SELECT (SELECT count(*) FROM traces) + (SELECT count(*) FROM history)";
    ck_assert_int_gt(sql(count), 5000);
    ck_assert_uint_gt(fixture_tidy(f, 0, 0), 2);
    ck_assert_int_eq(sql(count), 3000);
}
END_TEST

START_TEST(a_purge_waits_for_a_failing_disk) {
    fixture_open(f, KIND_SQLITE);
    fixture_write(f, 1, learner_named("a"));
    fixture_fill(f, 1, 2000, 1);
    fixture_delete(f, 1);
    failures[DISK_WRITE] = 1000;
    ck_assert_uint_le(fixture_tidy(f, 0, 0), 2);
    failures[DISK_WRITE] = 0;
    fixture_tidy(f, 0, 0);
    ck_assert_str_eq(show_rows(f, 1), "");
    ck_assert_int_eq(sql("SELECT count(*) FROM purges"), 0);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_test(tests, a_released_database_gains_revisions_and_the_places_of_its_replies);
    tcase_add_loop_test(tests, a_failed_commit_is_unknown_only_if_it_may_be_in_the_log, 0,
                        COUNT_OF(FAULTS));
    tcase_add_loop_test(tests, a_damaged_page_neither_stops_a_deletion_nor_makes_it_spin, 0,
                        COUNT_OF(DAMAGED));
    tcase_add_test(tests, old_replies_beyond_a_damaged_page_are_forgotten);
    tcase_add_test(tests, the_parts_of_an_unreadable_checkpoint_go);
    tcase_add_test(tests, the_samples_of_a_dropped_checkpoint_go_in_steps);
    tcase_add_test(tests, a_purge_waits_for_a_failing_disk);
    return "store on SQLite";
}
