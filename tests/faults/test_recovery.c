/* Faults that only a test with its hands inside the service can cause. */
#include <errno.h>

#include "faults/disk.h"
#include "faults/rig.h"
#include "service/learner.h"
#include "support/suite.h"

#define L "/v1/learners/a"

static atomic_int writes_to_failure; /* it counts down, and the write that reaches 0 fails */

int disk_fault(DiskCall call) {
    return call == DISK_WRITE && --writes_to_failure == 0 ? EIO : 0;
}

static int update(Rig *rig) {
    return rig_call(rig, "POST", L "/update", "{\"x\": {\"size\": 1}, \"y\": 1}");
}

static uint64_t journal_mark(Rig *rig) {
    Cursor row = store_read(rig->site.service->store, READ_JOURNAL_END, 0, NO_ARGS);
    ck_assert(cursor_next(&row));
    uint64_t mark = cursor_integer(&row, 0);
    ck_assert_int_eq(cursor_close(&row, &(Error){0}), STATUS_OK);
    return mark;
}

START_TEST(a_commit_that_indexes_the_journal_can_fail_at_any_write) {
    enum { LONG_TAIL = 100 }; /* rows that the first commit after a start will index */
    Rig rig;
    rig_init(&rig);
    int nth = 0;
    for (bool failed = true; failed;) {
        ck_assert_int_eq(rig_open(&rig, &(Error){0}), STATUS_OK);
        ck_assert_int_eq(rig_call(&rig, "PUT", L, "{\"task\": \"regression\"}"), 201);
        for (int i = 0; i < LONG_TAIL; i++) {
            ck_assert_int_eq(update(&rig), 200);
        }
        rig_close(&rig);
        ck_assert_int_eq(rig_open(&rig, &(Error){0}), STATUS_OK);
        writes_to_failure = ++nth;
        failed = update(&rig) != 200;
        writes_to_failure = 0;
        ck_assert_int_eq(journal_mark(&rig) == 0, failed);
        ck_assert_int_eq(update(&rig), 200);
        ck_assert_uint_gt(journal_mark(&rig), LONG_TAIL);
        rig_unload(&rig);
        ck_assert_int_eq(rig_call(&rig, "GET", L, NULL), 200);
        ck_assert_uint_eq(rig.site.service->directory.learners[0]->state->model->step,
                          LONG_TAIL + 2 - failed);
        rig_close(&rig);
        rig_wipe(&rig);
    }
    ck_assert_int_gt(nth,
                     6); /* two writes each for a page of the journal, the index and the mark */
    rig_finish(&rig);
}
END_TEST

START_TEST(a_state_that_would_not_load_never_replaces_the_journal) {
    Rig rig;
    rig_init(&rig);
    for (int round = 0; round < 4; round++) {
        ck_assert_int_eq(rig_open(&rig, &(Error){0}), STATUS_OK);
        ck_assert_int_lt(rig_call(&rig, "PUT", L, "{\"task\": \"regression\"}"), 300);
        ck_assert_int_eq(rig_call(&rig, "POST", L "/update", "{\"x\": [1], \"y\": 1}"), 200);
        State *state = rig.site.service->directory.learners[0]->state;
        ck_assert_uint_eq(state->model->step, round + 1);
        state->metrics.all.sums[BY_MODEL].loss = NAN;
        rig_close(&rig); /* which would take a checkpoint */
        ck_assert_int_eq(rig_open(&rig, &(Error){0}), STATUS_OK);
        ck_assert_int_eq(rig_call(&rig, "GET", L, NULL), 200);
        ck_assert_uint_eq(service_counts(rig.site.service).damaged_checkpoints, 0);
        rig_unload(&rig);
        rig_close(&rig);
    }
    rig_finish(&rig);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, a_state_that_would_not_load_never_replaces_the_journal);
    tcase_add_test(tests, a_commit_that_indexes_the_journal_can_fail_at_any_write);
    return "recovery";
}
