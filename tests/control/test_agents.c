/* How well the agents learn. Every run is seeded, and gives the same bits on any machine. */
#include "support/suite.h"
#include "testbeds/trial.h"

enum { HALF = 20000 };

typedef struct {
    Trial trial;
    Pupil pupil;
} Run;

static Run run;

static void begin(const char *algorithm, const char *params, const Trial *trial) {
    run.trial = *trial;
    pupil_start(&run.pupil, TASK_CONTROL, algorithm, trial->seed, params,
                trial->environment->actions);
}

static double score_after(uint64_t skipped, uint64_t scored) {
    trial_run(&run.trial, &run.pupil, skipped);
    return trial_run(&run.trial, &run.pupil, scored);
}

/* The mean return over the second 20,000 steps must beat `least`. */
static const struct {
    const Environment *environment;
    uint32_t seats;
    double scale, shift, least;
} TASKS_TO_LEARN[] = {
    {&acrobot, 1, 1, 0, -110},      {&acrobot, 1, 1000, 0, -110}, {&cartpole, 1, 1, 0, 450},
    {&cartpole, 1, 1000, 0, 450},   {&cartpole, 1, 1e-9, 0, 450}, {&acrobot, 16, 1, 0, -130},
    {&mountain_car, 1, 1, 0, -160}, {&maze, 1, 1, 0, 0.9},        {&cliff, 1, 1, 0, -25},
    {&admission, 1, 1, 100, 2400},
};

START_TEST(adaptive_learns_with_its_defaults) {
    begin("adaptive", "",
          &(Trial){TASKS_TO_LEARN[_i].environment, _i, TASKS_TO_LEARN[_i].seats,
                   .scale = TASKS_TO_LEARN[_i].scale, .shift = TASKS_TO_LEARN[_i].shift});
    ck_assert_double_gt(score_after(HALF, HALF), TASKS_TO_LEARN[_i].least);
    pupil_finish(&run.pupil);
}
END_TEST

static double bandit_period(void) {
    return score_after(BANDIT_PERIOD - 2000, 2000);
}

/* What happens to the rewards as the best actions are reshuffled. */
static const struct { double scale, shift; } UPSETS[] = {{1, 0}, {1e6, 0}, {1e-6, 0}, {1, -1000}};

START_TEST(adaptive_follows_a_late_noisy_bandit) {
    begin("adaptive", "", &(Trial){&bandit, .seats = 100, .scale = 1});
    ck_assert_double_gt(bandit_period(), 0.85);
    run.trial.scale = UPSETS[_i].scale;
    run.trial.shift = UPSETS[_i].shift;
    ck_assert_double_gt(bandit_period(), 0.85);
    pupil_finish(&run.pupil);
}
END_TEST

static const struct {
    uint64_t step;
    double size;
} WILD[] = {{0, 1e300}, {0, -1e9}, {3, 1e12}, {5000, 1e12}, {5000, -1e300}};

START_TEST(adaptive_gets_over_one_wild_reward) {
    begin("adaptive", "", &(Trial){&bandit, .seats = 1, .scale = 1});
    trial_run(&run.trial, &run.pupil, WILD[_i].step + 1);
    run.trial.seat[0].reward = WILD[_i].size;
    ck_assert_double_gt(score_after(BANDIT_PERIOD - 2001 - WILD[_i].step, 2000), 0.8);
    pupil_finish(&run.pupil);
}
END_TEST

START_TEST(adaptive_ranks_real_inputs_above_noise) {
    enum { REAL = 6, NOISE = 4 };
    begin("adaptive", "", &(Trial){&bandit, .seats = 1, .scale = 1, .distractors = NOISE});
    trial_run(&run.trial, &run.pupil, 10000);
    double importance[REAL + NOISE + 1] = {0};
    run.pupil.model->algorithm->importance(run.pupil.model->state, importance);
    for (int real = 0; real < REAL; real++) {
        for (int noise = REAL; noise < REAL + NOISE; noise++) {
            ck_assert_double_gt(importance[real], importance[noise]);
        }
    }
    pupil_finish(&run.pupil);
}
END_TEST

START_TEST(algorithm_6_learns_acrobot) {
    begin("generate_and_test", _i ? "" : "normalize=false output_init=normal tester=none",
          &(Trial){&acrobot_thesis, .seats = 1, .scale = 1});
    ck_assert_double_gt(score_after(80000, 20000), -110);
    pupil_finish(&run.pupil);
}
END_TEST

/* A policy that has collapsed scores 10 on the first and -500 on the second. */
START_TEST(algorithm_6_learns_with_two_layers) {
    begin("generate_and_test", "layers=2 features=48",
          &(Trial){_i ? &acrobot : &cartpole, .seats = 1, .scale = 1});
    ck_assert_double_gt(score_after(HALF, HALF / 2), _i ? -300 : 80);
    pupil_finish(&run.pupil);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, adaptive_learns_with_its_defaults, 0, COUNT_OF(TASKS_TO_LEARN));
    tcase_add_loop_test(tests, adaptive_follows_a_late_noisy_bandit, 0, COUNT_OF(UPSETS));
    tcase_add_loop_test(tests, adaptive_gets_over_one_wild_reward, 0, COUNT_OF(WILD));
    tcase_add_test(tests, adaptive_ranks_real_inputs_above_noise);
    tcase_add_loop_test(tests, algorithm_6_learns_acrobot, 0, 2);
    tcase_add_loop_test(tests, algorithm_6_learns_with_two_layers, 0, 2);
    return "agents";
}
