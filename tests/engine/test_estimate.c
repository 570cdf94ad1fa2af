/* The intervals of off-policy estimates, and the verdict between two policies. */
#include "base/random.h"
#include "engine/duel.h"
#include "support/suite.h"

enum { ARMS = 5, SEEDS = 200 };

/* Each has a mean of 1. */
static double click(Random *random) {
    (void)random;
    return 1;
}

static double lognormal(Random *random) {
    return maths_exp(1.5 * random_normal(random) - 1.125);
}

/* The first arm succeeds with `best`, and the others with `rest`. */
static const struct {
    double (*amount)(Random *random);
    double best, rest, exploration;
    int count;
    bool separates;
} WORLDS[] = {{click, 0.01, 0.002, 0.1, 1000, false},
              {click, 0.1, 0.01, 0.2, 3000, true},
              {click, 0.99, 0.5, 0.1, 1000, true},
              {lognormal, 0.1, 0.02, 0.2, 1500, false}};

START_TEST(intervals_hold_the_truth) {
    double best = WORLDS[_i].best, rest = WORLDS[_i].rest, spread = WORLDS[_i].exploration;
    double truths[] = {best, (best + (ARMS - 1) * rest) / ARMS, rest};
    int held[3] = {0}, separated = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Random random = random_start(seed, _i);
        Evidence evidence[3] = {0};
        Tails tails = {0};
        for (int i = 0; i < WORLDS[_i].count; i++) {
            uint32_t arm = random_unit(&random) < spread ? random_below(&random, ARMS) : 0;
            double chance = spread / ARMS + (arm == 0) * (1 - spread);
            double reward =
                random_unit(&random) < (arm ? rest : best) ? WORLDS[_i].amount(&random) : 0;
            const double wanted[] = {arm == 0, 1.0 / ARMS, arm == 1};
            for (int policy = 0; policy < 3; policy++) {
                evidence_add(&evidence[policy], (Trial){wanted[policy] / chance, reward});
            }
            tails_add(&tails, reward);
        }
        Estimate estimates[3];
        for (int policy = 0; policy < 3; policy++) {
            estimates[policy] = estimate_from(&evidence[policy], &tails);
            held[policy] +=
                estimates[policy].low <= truths[policy] && truths[policy] <= estimates[policy].high;
        }
        separated += estimates[0].low > estimates[1].high;
    }
    for (int policy = 0; policy < 3; policy++) {
        ck_assert_int_ge(held[policy], SEEDS * 92 / 100);
    }
    ck_assert(!WORLDS[_i].separates || separated >= SEEDS * 9 / 10);
}
END_TEST

static Estimate of_successes(int successes, int count, double unit, double offset) {
    Evidence evidence = {0};
    Tails tails = {0};
    for (int i = 0; i < count; i++) {
        double reward = offset + unit * (i >= count - successes);
        evidence_add(&evidence, (Trial){1, reward});
        tails_add(&tails, reward);
    }
    return estimate_from(&evidence, &tails);
}

START_TEST(equal_weights_give_the_interval_of_clopper_and_pearson) {
    Estimate estimate = of_successes(5, 100, 1, 0);
    ck_assert_double_eq_tol(estimate.low, 0.01643, 3e-4);
    ck_assert_double_eq_tol(estimate.high, 0.11283, 3e-4);
}
END_TEST

START_TEST(an_interval_follows_the_unit_and_the_offset) {
    Estimate plain = of_successes(5, 100, 1, 0);
    const double cases[][2] = {{1e-200, 0}, {-1e200, 0}, {1, 1e9}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double unit = cases[i][0], offset = cases[i][1];
        Estimate other = of_successes(5, 100, unit, offset);
        ck_assert_double_eq_tol(((unit > 0 ? other.low : other.high) - offset) / unit, plain.low,
                                1e-5);
        ck_assert_double_eq_tol(((unit > 0 ? other.high : other.low) - offset) / unit, plain.high,
                                1e-5);
    }
}
END_TEST

START_TEST(many_light_failures_make_a_heavy_success_unlikely) {
    Evidence informed = {0}, uninformed = {0};
    Tails tails = {0};
    for (int i = 0; i < 2000; i++) {
        double heavy = i % 200 == 0 ? 100 : 0;
        evidence_add(&informed, (Trial){heavy ? heavy : i % 2, 0});
        evidence_add(&uninformed, (Trial){heavy ? heavy : 0.5, 0});
        tails_add(&tails, i % 10 == 4);
    }
    double narrow = estimate_from(&informed, &tails).high;
    ck_assert(narrow > 3.0 / 1010 / 2 && narrow < estimate_from(&uninformed, &tails).high / 10);
}
END_TEST

/* The log has the policy's pick in only some contexts, and in the others that would have won. */
START_TEST(untried_picks_widen_the_interval) {
    double untried = (double[]){0.1, 0.5, 1}[_i];
    Random random = random_start(_i, 0);
    Evidence evidence = {0};
    Tails tails = {0};
    for (int i = 0; i < 2000; i++) {
        double reward = random_unit(&random) < 0.2;
        evidence_add(&evidence, (Trial){random_unit(&random) >= untried, reward});
        tails_add(&tails, reward);
    }
    Estimate estimate = estimate_from(&evidence, &tails);
    ck_assert(estimate.flaw == FLAW_UNSUPPORTED && (bool)isnan(estimate.value) == (_i > 0));
    ck_assert_double_ge(estimate.high, 0.2 * (1 - untried) + untried);
    ck_assert_double_le(estimate.low, 0.2 * (1 - untried));
}
END_TEST

/* The challenger picks the second arm, and the champion the first. */
static Verdict first_verdict(uint64_t seed, double chance, double champion, double challenger) {
    Random random = random_start(seed, 9);
    Duel duel = {0};
    Comparison comparison = {0};
    Tails tails = {0};
    Verdict verdict = VERDICT_UNDECIDED;
    for (int i = 1; i <= 4000 && verdict == VERDICT_UNDECIDED; i++) {
        bool second = random_unit(&random) < chance;
        double reward = random_unit(&random) < (second ? challenger : champion);
        Trial trials[] = {{second ? 1 / chance : 0, reward},
                          {second ? 0 : 1 / (1 - chance), reward}};
        duel_add(&duel, &comparison, trials, &tails);
        tails_add(&tails, reward);
        verdict = i % 50 ? verdict : duel_standing(&duel, &comparison).verdict;
    }
    return verdict;
}

START_TEST(a_verdict_needs_a_difference_that_the_log_shows) {
    for (uint64_t seed = 0; seed < 5; seed++) {
        ck_assert_int_eq(first_verdict(seed, 0.3, 0.2, 0.6), VERDICT_BETTER);
        ck_assert_int_eq(first_verdict(seed, 0.3, 0.6, 0.2), VERDICT_WORSE);
        ck_assert_int_eq(first_verdict(seed, 0.3, 0.5, 0.5), VERDICT_UNDECIDED);
        ck_assert_int_eq(first_verdict(seed, 0.005, 0.8, 0.8), VERDICT_UNDECIDED);
        ck_assert_int_eq(first_verdict(seed, 0, 0.2, 0.9), VERDICT_UNDECIDED);
    }
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, intervals_hold_the_truth, 0, COUNT_OF(WORLDS));
    tcase_add_test(tests, equal_weights_give_the_interval_of_clopper_and_pearson);
    tcase_add_test(tests, an_interval_follows_the_unit_and_the_offset);
    tcase_add_test(tests, many_light_failures_make_a_heavy_success_unlikely);
    tcase_add_loop_test(tests, untried_picks_widen_the_interval, 0, 3);
    tcase_add_test(tests, a_verdict_needs_a_difference_that_the_log_shows);
    return "estimate";
}
