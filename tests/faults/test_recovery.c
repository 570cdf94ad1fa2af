/* Faults that only a test with its hands inside the service can cause. */
#include "faults/rig.h"
#include "service/learner.h"
#include "support/suite.h"

#define L "/v1/learners/a"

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
    return "recovery";
}
