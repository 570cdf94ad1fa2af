/* The test behind a verdict, on losses whose true difference is known. It is read at every step. */
#include "base/maths.h"
#include "base/random.h"
#include "engine/comparison.h"
#include "engine/tasks/tasks.h"
#include "support/suite.h"

enum { RUNS = 200, STEPS = 2000 };

/* Writes the challenger's loss and then the champion's. */
typedef void Draw(Random *random, int step, double losses[2]);

static double unit(Random *random) {
    return (random_below(random, 1 << 30) + 0.5) / (1 << 30);
}

static void alike(Random *random, int step, double losses[2]) {
    (void)step;
    losses[0] = -maths_log(unit(random));
    losses[1] = -maths_log(unit(random));
}

static void alike_with_long_tails(Random *random, int step, double losses[2]) {
    losses[0] = (1 + step) / unit(random);
    losses[1] = (1 + step) / unit(random);
}

/* It wins nearly every example, by denying a class that the champion gives its true rate. */
static void overconfident(Random *random, int step, double losses[2]) {
    (void)step;
    bool rare = unit(random) < 1e-3;
    losses[0] = -maths_log(rare ? 1e-5 : 1 - 1e-5);
    losses[1] = -maths_log(rare ? 1e-3 : 1 - 1e-3);
}

static void better_after_a_bad_start(Random *random, int step, double losses[2]) {
    alike(random, step, losses);
    losses[0] *= step < 200 ? 30 : 0.5;
}

/* The runs that ever show `better`. `last` is how the last of them ends. */
static int ever_better(Task task, Draw *draw, int runs, Standing *last) {
    int found = 0;
    for (int run = 0; run < runs; run++) {
        Random random = random_start((uint64_t)run, 0);
        Comparison comparison = {0};
        bool better = false;
        for (int step = 0; step < STEPS; step++) {
            double losses[2];
            draw(&random, step, losses);
            comparison_add(&comparison, task_rules(task)->target, losses[0], losses[1]);
            *last = comparison_standing(&comparison);
            better |= last->verdict == VERDICT_BETTER;
        }
        found += better;
    }
    return found;
}

START_TEST(a_challenger_that_is_no_better_is_seldom_called_so) {
    Standing last;
    ck_assert_int_le(ever_better(TASK_CLASSIFICATION, alike, RUNS, &last), RUNS / 40);
    ck_assert_int_le(ever_better(TASK_REGRESSION, alike_with_long_tails, RUNS, &last), RUNS / 40);
    ck_assert_int_le(ever_better(TASK_CLASSIFICATION, overconfident, RUNS, &last), RUNS / 40);
}
END_TEST

START_TEST(a_better_one_lives_down_its_start) {
    Standing last;
    Task task = _i ? TASK_CLASSIFICATION : TASK_REGRESSION;
    ck_assert_int_eq(ever_better(task, better_after_a_bad_start, 20, &last), 20);
    ck_assert(last.verdict == VERDICT_BETTER && last.low < -0.5 && last.high > -0.5);
    ck_assert_uint_eq(last.window, STEPS - 512);
}
END_TEST

START_TEST(the_largest_and_the_least_losses_give_finite_figures) {
    const TargetRules *rules = task_rules(TASK_REGRESSION)->target;
    Comparison comparison = {0};
    for (int step = 0; step < 300; step++) {
        comparison_add(&comparison, rules, step < 100 ? 0 : 1e280, step < 200 ? 0 : 5e-324);
        Standing standing = comparison_standing(&comparison);
        ck_assert(isfinite(standing.loss) && standing.verdict != VERDICT_BETTER);
        ck_assert(step < 100 ? isnan(standing.high) : isfinite(standing.high - standing.low));
    }
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, a_challenger_that_is_no_better_is_seldom_called_so);
    tcase_add_loop_test(tests, a_better_one_lives_down_its_start, 0, 2);
    tcase_add_test(tests, the_largest_and_the_least_losses_give_finite_figures);
    return "comparison";
}
