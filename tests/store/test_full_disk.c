/* The SQLite store on a small file system, mounted where only the test can see it. */
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store/fixture.h"
#include "support/suite.h"

enum { SKIPPED = 77 /* to meson */, ROW_BYTES = 3000 };

static Fixture the_fixture, *const f = &the_fixture;
static char ballast[sizeof f->path];

static void start(const char *size) {
    fixture_prepare(f, KIND_SQLITE);
    ck_assert_int_eq(mount("none", f->folder, "tmpfs", 0, size), 0);
    snprintf(ballast, sizeof ballast, "%s/ballast", f->folder);
}

static void finish(void) {
    fixture_close(f);
    umount(f->folder);
    fixture_finish(f);
}

/* Takes whatever is free, as another program would. */
static void fill_disk(void) {
    int file = open(ballast, O_WRONLY | O_CREAT | O_APPEND, 0600);
    while (write(file, filler(65536).data, 65536) > 0) {
    }
    close(file);
}

/* Adds ids until one is refused, and returns how many were taken. */
static unsigned write_until_full(uint64_t learner) {
    static unsigned ids;
    for (unsigned taken = 0;; taken++) {
        char id[16];
        snprintf(id, sizeof id, "%u", ids++);
        Sent sent;
        Write write = pending_of(id, filler(ROW_BYTES));
        change_add(fixture_begin(f, &sent, learner, "e"), &write);
        if (fixture_commit(f, &sent) != COMMIT_DONE) {
            ck_assert_int_eq(sent.outcome, COMMIT_REFUSED);
            ck_assert_str_eq(sent.error.code, "disk_full");
            ck_assert(store_failing(f->store));
            return taken;
        }
    }
}

static void delete_and_resume(uint64_t learner) {
    fixture_delete(f, learner);
    fixture_tidy(f, 0, 0);
    ck_assert_str_eq(show_rows(f, learner), "");
    ck_assert_int_eq(store_probe(f->store, &(Error){0}), STATUS_OK);
}

START_TEST(a_deletion_makes_room_inside_the_database_time_after_time) {
    start("size=2m");
    fixture_reopen(f);
    unsigned first = 0;
    for (uint64_t learner = 1; learner <= 6; learner++) {
        fixture_write(f, learner, learner_named("a"));
        unsigned taken = write_until_full(learner);
        first = first ? first : taken;
        ck_assert_uint_ge(taken, first * 9 / 10);
        ck_assert_uint_eq(pending_count(f, learner), taken);
        fill_disk();
        delete_and_resume(learner);
    }
    ck_assert_uint_gt(first * 4096, 1 << 20);
}
END_TEST

static void store_two_learners(void) {
    fixture_reopen(f);
    fixture_write(f, 1, learner_named("a"));
    fixture_write(f, 2, learner_named("b"));
    fixture_fill(f, 1, 300, ROW_BYTES);
    fixture_fill(f, 2, 100, ROW_BYTES);
    fixture_write(f, 2, checkpoint_of(1, CHECKPOINT_USER, filler(500000)));
}

START_TEST(a_start_on_a_full_disk_reads_and_deletes) {
    start("size=16m");
    if (fork() == 0) {
        store_two_learners();
        if (_i) { /* else it is as a crash, with all of it still in the log */
            fixture_close(f);
        }
        _exit(0);
    }
    int status;
    ck_assert(wait(&status) > 0 && status == 0);
    for (int turn = 0; turn < 2; turn++) {
        fixture_close(f);
        fill_disk();
        fixture_reopen(f);
        ck_assert_uint_eq(pending_count(f, 1), 300);
    }
    write_until_full(2);
    fixture_write(f, 2, (Write){WRITE_DROP_CHECKPOINT, .number = 1});
    delete_and_resume(1);
    ck_assert_uint_gt(write_until_full(2), 600);
}
END_TEST

START_TEST(writes_resume_when_the_disk_has_a_little_room) {
    start("size=24m");
    store_two_learners();
    fill_disk();
    write_until_full(2);
    ck_assert_int_eq(store_probe(f->store, &(Error){0}), STATUS_FULL);
    int file = open(ballast, O_WRONLY);
    ck_assert_int_eq(ftruncate(file, lseek(file, 0, SEEK_END) - (1 << 20)), 0);
    close(file);
    ck_assert_int_eq(store_probe(f->store, &(Error){0}), STATUS_OK);
    ck_assert_uint_gt(write_until_full(2), 100);
}
END_TEST

/* It would fit in the log, from which it could never be copied. */
START_TEST(a_change_too_large_for_the_disk_fails_alone) {
    start("size=16m");
    fixture_reopen(f);
    Sent large, small;
    Write write = checkpoint_of(1, CHECKPOINT_USER, filler(9 << 20));
    change_add(fixture_begin(f, &large, 1, NULL), &write);
    fixture_begin(f, &small, 2, "e");
    fixture_submit(f, &large);
    ck_assert_int_eq(fixture_commit(f, &small), COMMIT_DONE);
    fixture_settle(f);
    ck_assert_str_eq(large.error.code, "disk_full");
    ck_assert(!store_failing(f->store));
    fixture_write(f, 2, checkpoint_of(1, CHECKPOINT_USER, filler(4 << 20)));
}
END_TEST

START_TEST(a_deletion_gets_through_in_a_group_that_does_not) {
    start("size=16m");
    store_two_learners();
    fill_disk();
    write_until_full(2);
    Sent update, deletion;
    Write write = pending_of("new", filler(100000));
    change_add(fixture_begin(f, &update, 2, NULL), &write);
    change_add(fixture_begin(f, &deletion, 1, NULL), &(Write){.kind = WRITE_DELETE_LEARNER});
    deletion.change.frees = true;
    fixture_submit(f, &update);
    ck_assert_int_eq(fixture_commit(f, &deletion), COMMIT_DONE);
    ck_assert_int_eq(update.outcome, COMMIT_REFUSED);
}
END_TEST

const char *test_suite(TCase *tests) {
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0) {
        puts("skipped: this user may not mount a file system");
        exit(SKIPPED);
    }
    tcase_add_checked_fixture(tests, NULL, finish);
    tcase_add_test(tests, a_deletion_makes_room_inside_the_database_time_after_time);
    tcase_add_loop_test(tests, a_start_on_a_full_disk_reads_and_deletes, 0, 2);
    tcase_add_test(tests, writes_resume_when_the_disk_has_a_little_room);
    tcase_add_test(tests, a_change_too_large_for_the_disk_fails_alone);
    tcase_add_test(tests, a_deletion_gets_through_in_a_group_that_does_not);
    return "store on a full disk";
}
