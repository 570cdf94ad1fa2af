/* A short run of the simulation; scripts/simulate makes a long one. */
#include "simulation/simulation.h"
#include "support/suite.h"

START_TEST(a_node_that_meets_faults_answers_as_its_twin_does) {
    Totals totals = {0};
    for (uint64_t seed = 0; seed < 50; seed++) {
        ck_assert_msg(simulation_run(seed, false, &totals), "see scripts/simulate --seed %d",
                      (int)seed);
    }
    ck_assert(totals.repeats > 0 && totals.undone > 0 && totals.expired > 0);
    for (Fault fault = 0; fault < FAULT_KIND_COUNT; fault++) {
        ck_assert_uint_gt(totals.faults[fault], 0);
    }
    for (Sight sight = 0; sight < SIGHT_COUNT; sight++) {
        ck_assert_msg(totals.sights[sight] > 0, "no reply held sight %d", (int)sight);
    }
}
END_TEST

START_TEST(a_seed_decides_everything) {
    Totals runs[2] = {0};
    for (uint64_t i = 0; i < 10; i++) {
        simulation_run(i / 2, false, &runs[i % 2]);
    }
    ck_assert_mem_eq(&runs[0], &runs[1], sizeof *runs);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_set_timeout(tests, 600);
    tcase_add_test(tests, a_node_that_meets_faults_answers_as_its_twin_does);
    tcase_add_test(tests, a_seed_decides_everything);
    return "simulation";
}
