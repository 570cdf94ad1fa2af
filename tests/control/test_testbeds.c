/* A result means something only if its task is the one that it claims to be. */
#include "support/suite.h"
#include "testbeds/teacher.h"
#include "testbeds/trial.h"

/* Each end state is what Gymnasium 1.2.3 gave, from that start and those actions. The second and
 * third wrap both angles round. */
static const struct {
    const Environment *environment;
    double start[4];
    const char *actions;
    double end[4];
} GYMNASIUM[] = {
    {&acrobot,
     {0},
     "22220000002222221111",
     {0.433492318781, -0.153175474268, 1.24073945592, -2.41481143449}},
    {&acrobot,
     {3, -2.5, 4, -6},
     "021",
     {-0.208162928436, -1.02890788714, 6.58660590163, -9.78521982887}},
    {&acrobot_thesis,
     {1, 2, 12, -27},
     "2",
     {3.04009067091, -2.76326692048, 6.53515065848, -16.7701641}},
    {&cartpole,
     {0.01, -0.02, 0.03, 0.04},
     "10110011",
     {0.0300034734791, 0.367845713273, 0.00592473225361, -0.492510179581}},
    {&mountain_car,
     {-0.5},
     "00000000000000000000222222222222222",
     {-0.616038581387, 0.0201149713083}},
};

static double play(const Environment *environment, Scene *scene, const char *actions) {
    double total = 0;
    for (; *actions; actions++) {
        total += environment->step(scene, (uint32_t)(*actions - '0'));
        scene->steps++;
    }
    return total;
}

START_TEST(physics_agree_with_gymnasium) {
    Scene scene = {0};
    memcpy(scene.state, GYMNASIUM[_i].start, sizeof GYMNASIUM[_i].start);
    play(GYMNASIUM[_i].environment, &scene, GYMNASIUM[_i].actions);
    for (int i = 0; i < 4; i++) {
        ck_assert_double_eq_tol(scene.state[i], GYMNASIUM[_i].end[i], 1e-9);
    }
}
END_TEST

/* From the links' positions and speeds, not from the equations under test. */
static double acrobot_energy(const double *state) {
    double upper = state[0], lower = state[0] + state[1];
    double upper_rate = state[2], lower_rate = state[2] + state[3];
    double across = upper_rate * cos(upper) + 0.5 * lower_rate * cos(lower);
    double up = upper_rate * sin(upper) + 0.5 * lower_rate * sin(lower);
    double travel = 0.25 * upper_rate * upper_rate + across * across + up * up;
    double spin = upper_rate * upper_rate + lower_rate * lower_rate;
    return 0.5 * (travel + spin) - 9.8 * (1.5 * cos(upper) + 0.5 * cos(lower));
}

START_TEST(acrobot_gains_only_the_work_of_its_torque) {
    double state[] = {2, -1, 0.5, 3}, torque = _i, before = acrobot_energy(state);
    for (int i = 0; i < 10000; i++) {
        acrobot_integrate(state, torque, 0.001);
    }
    ck_assert_double_gt(fabs(state[1] + 1), 0.1);
    ck_assert_double_eq_tol(acrobot_energy(state) - before, torque * (state[1] + 1), 1e-6);
}
END_TEST

START_TEST(acrobot_ends_above_the_line_or_at_the_limit) {
    Scene scene = {.state = {M_PI}};
    play(&acrobot_thesis, &scene, "1");
    ck_assert(scene.terminated);
    scene = (Scene){0};
    while (!scene.terminated) {
        ck_assert_double_eq(play(&acrobot_thesis, &scene, "1"), -1);
    }
    ck_assert_uint_eq(scene.steps, 500);
}
END_TEST

START_TEST(shortest_paths_earn_the_known_returns) {
    Scene scene = {0};
    ck_assert_double_eq(play(&cliff, &scene, "1222222222223"), -13);
    ck_assert(scene.terminated);
    scene = (Scene){0};
    ck_assert_double_eq(play(&maze, &scene, "22222211122333"), 1);
    ck_assert(scene.terminated);
    /* From the top left stop to the top right, round the wall between them. */
    scene = (Scene){.state = {0, 0, 0, 1}};
    ck_assert_double_eq(play(&taxi, &scene, "4112222335"), 11);
    ck_assert(scene.terminated);
}
END_TEST

START_TEST(teachers_add_the_stated_noise) {
    enum { DRAWS = 40000 };
    static Teacher numbers, labels;
    teacher_start(&numbers, TASK_REGRESSION, 2, 1);
    teacher_start(&labels, TASK_CLASSIFICATION, 2, 1);
    double noise = 0, signal = 0, flipped = 0;
    for (int i = 0; i < DRAWS; i++) {
        teacher_draw(&numbers);
        teacher_draw(&labels);
        noise += pow(numbers.y[1] - numbers.clean[1], 2) / DRAWS;
        signal += pow(numbers.clean[1], 2) / DRAWS;
        flipped += labels.y[0] != (labels.clean[1] > labels.clean[0]);
    }
    ck_assert_double_eq_tol(noise, 1, 0.03);
    /* 128 nearly saturated features, each with a weight of variance 0.5. */
    ck_assert_double_eq_tol(signal, 55, 30);
    /* Half of the random labels happen to be right. */
    ck_assert_double_eq_tol(flipped / DRAWS, 0.025, 0.003);
}
END_TEST

START_TEST(a_bandit_rewards_late_and_reshuffles) {
    static Trial trial = {&bandit, .seats = 100, .scale = 1};
    Pupil pupil;
    pupil_start(&pupil, TASK_CONTROL, "generate_and_test", 0, "features=8", bandit.actions);
    trial_run(&trial, &pupil, 150);
    ck_assert_uint_eq(pupil.model->step, 50);
    ck_assert_uint_eq(episodes_count(pupil.episodes), 100);
    pupil_finish(&pupil);

    int best = 0;
    for (uint32_t action = 0; action < bandit.actions; action++) {
        Scene early = trial.seat[0].scene, late = early;
        late.clock = BANDIT_PERIOD;
        bandit.step(&early, action);
        bandit.step(&late, action);
        ck_assert(!(early.best && late.best));
        best += early.best + late.best;
    }
    ck_assert_int_eq(best, 2);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, physics_agree_with_gymnasium, 0, COUNT_OF(GYMNASIUM));
    tcase_add_loop_test(tests, acrobot_gains_only_the_work_of_its_torque, -1, 2);
    tcase_add_test(tests, acrobot_ends_above_the_line_or_at_the_limit);
    tcase_add_test(tests, shortest_paths_earn_the_known_returns);
    tcase_add_test(tests, teachers_add_the_stated_noise);
    tcase_add_test(tests, a_bandit_rewards_late_and_reshuffles);
    return "testbeds";
}
