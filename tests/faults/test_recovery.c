/* Faults that only a test with its hands inside the runtime can cause. */
#include <errno.h>
#include <sqlite3.h>

#include "faults/disk.h"
#include "faults/rig.h"
#include "runtime/runtime.h"
#include "runtime/tenant.h"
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
    sqlite3 *database;
    sqlite3_stmt *query;
    ck_assert_int_eq(sqlite3_open_v2(rig->path, &database, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    sqlite3_prepare_v2(database, "SELECT position FROM journal_mark", -1, &query, NULL);
    ck_assert_int_eq(sqlite3_step(query), SQLITE_ROW);
    uint64_t mark = sqlite3_column_int64(query, 0);
    sqlite3_finalize(query);
    sqlite3_close(database);
    return mark;
}

START_TEST(any_write_of_a_stop_can_fail) {
    enum { UPDATES = 50 };
    Rig rig;
    rig_init(&rig);
    int nth = 0, unindexed = 0;
    for (bool failed = true; failed;) {
        ck_assert_int_eq(rig_open(&rig, &(Error){0}), STATUS_OK);
        ck_assert_int_eq(rig_call(&rig, "PUT", L, "{\"task\": \"regression\"}"), 201);
        for (int i = 0; i < UPDATES; i++) {
            ck_assert_int_eq(update(&rig), 200);
        }
        writes_to_failure = ++nth;
        rig_close(&rig); /* which takes a checkpoint, indexes the journal, and copies the log */
        failed = atomic_exchange(&writes_to_failure, 0) <= 0;
        ck_assert_int_eq(rig_open(&rig, &(Error){0}), STATUS_OK);
        unindexed += journal_mark(&rig) == 0;
        ck_assert_int_eq(update(&rig), 200);
        rig_unload(&rig);
        ck_assert_int_eq(rig_call(&rig, "GET", L, NULL), 200);
        ck_assert_uint_eq(TAILQ_FIRST(&rig.site.runtime->directory.residents)->learner->model->step,
                          UPDATES + 1);
        rig_close(&rig);
        rig_wipe(&rig);
    }
    ck_assert(unindexed > 0 && unindexed < nth);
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
        rig.site.runtime->part_bytes = _i ? 64 : rig.site.runtime->part_bytes;
        Learner *state = TAILQ_FIRST(&rig.site.runtime->directory.residents)->learner;
        ck_assert_uint_eq(state->model->step, round + 1);
        *(_i < 2 ? &state->metrics.all.sums[BY_MODEL].loss : &state->loss_watch.quality.loss) = NAN;
        state->loss_watch.count += _i == 2; /* so that its section is saved */
        rig_close(&rig);                    /* which would take a checkpoint */
        ck_assert_int_eq(rig_open(&rig, &(Error){0}), STATUS_OK);
        ck_assert_int_eq(rig_call(&rig, "GET", L, NULL), 200);
        ck_assert_uint_eq(runtime_counts(rig.site.runtime).damaged_checkpoints, 0);
        rig_unload(&rig);
        rig_close(&rig);
    }
    rig_finish(&rig);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_state_that_would_not_load_never_replaces_the_journal, 0, 3);
    tcase_add_test(tests, any_write_of_a_stop_can_fail);
    return "recovery";
}
