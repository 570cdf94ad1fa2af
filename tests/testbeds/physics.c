/* Acrobot (Sutton 1996), CartPole (Barto, Sutton and Anderson 1983) and MountainCar (Moore 1990).
 * Sines come from base/maths.h, so that a run gives the same bits with any C library. */
#include "testbeds/environment.h"

static const double GRAVITY = 9.8;

typedef struct {
    double sin, cos;
} Angle;

static Angle angle(double radians) {
    Angle result;
    maths_turn(radians / (2 * M_PI), &result.sin, &result.cos);
    return result;
}

static void scatter(Scene *scene, double spread) {
    for (int i = 0; i < 4; i++) {
        scene->state[i] = spread * random_signed(&scene->random);
    }
}

/* Section 7.1 of the thesis, with unit masses, lengths and moments, and centres of mass at 0.5. */
static void acrobot_rates(const double *state, double torque, double *rates) {
    Angle shoulder = angle(state[0]), elbow = angle(state[1]);
    double v1 = state[2], v2 = state[3];
    double d1 = 3.5 + elbow.cos, d2 = 1.25 + 0.5 * elbow.cos;
    double phi2 = 0.5 * GRAVITY * (shoulder.sin * elbow.cos + shoulder.cos * elbow.sin);
    double phi1 = -elbow.sin * v2 * (0.5 * v2 + v1) + 1.5 * GRAVITY * shoulder.sin + phi2;
    rates[0] = v1;
    rates[1] = v2;
    rates[3] = (torque + d2 / d1 * phi1 - 0.5 * v1 * v1 * elbow.sin - phi2) / (1.25 - d2 * d2 / d1);
    rates[2] = -(d2 * rates[3] + phi1) / d1;
}

void acrobot_integrate(double state[4], double torque, double seconds) {
    static const double REACH[] = {0, 0.5, 0.5, 1}, WEIGHT[] = {1, 2, 2, 1};
    double rates[4] = {0}, sum[4] = {0}, probe[4];
    for (int stage = 0; stage < 4; stage++) {
        for (int i = 0; i < 4; i++) {
            probe[i] = state[i] + REACH[stage] * seconds * rates[i];
        }
        acrobot_rates(probe, torque, rates);
        for (int i = 0; i < 4; i++) {
            sum[i] += WEIGHT[stage] * rates[i];
        }
    }
    for (int i = 0; i < 4; i++) {
        state[i] += seconds / 6 * sum[i];
    }
}

/* Returns whether the tip is above the goal line. */
static bool swing(double *state, uint32_t action) {
    acrobot_integrate(state, (double)action - 1, 0.2);
    for (int i = 0; i < 2; i++) {
        state[i] -= 2 * M_PI * floor(state[i] / (2 * M_PI) + 0.5);
    }
    state[2] = maths_clamp(state[2], -4 * M_PI, 4 * M_PI);
    state[3] = maths_clamp(state[3], -9 * M_PI, 9 * M_PI);
    return -angle(state[0]).cos - angle(state[0] + state[1]).cos > 1;
}

static void acrobot_reset(Scene *scene) {
    scatter(scene, 0.1);
}

static void acrobot_observe(const Scene *scene, Draft *x) {
    const double *state = scene->state;
    Angle shoulder = angle(state[0]), elbow = angle(state[1]);
    double seen[] = {shoulder.cos, shoulder.sin, elbow.cos, elbow.sin, state[2], state[3]};
    observe_numbers(x, seen, COUNT_OF(seen));
}

static double acrobot_step(Scene *scene, uint32_t action) {
    scene->terminated = swing(scene->state, action);
    return scene->terminated ? 0 : -1;
}

const Environment acrobot = {
    "acrobot", 3, 500, .reset = acrobot_reset, .observe = acrobot_observe, .step = acrobot_step};

/* The thesis starts at rest, shows raw angles and the time, and terminates when that runs out. */
enum { THESIS_STEPS = 500 };

static void thesis_observe(const Scene *scene, Draft *x) {
    observe_numbers(x, scene->state, 4);
    draft_value(x, value_number((double)scene->steps / THESIS_STEPS - 0.5));
}

static double thesis_step(Scene *scene, uint32_t action) {
    scene->terminated = swing(scene->state, action) || scene->steps + 1 == THESIS_STEPS;
    return -1;
}

const Environment acrobot_thesis = {"acrobot-thesis", 3, .observe = thesis_observe,
                                    .step = thesis_step};

static void cartpole_reset(Scene *scene) {
    scatter(scene, 0.05);
}

static void cartpole_observe(const Scene *scene, Draft *x) {
    observe_numbers(x, scene->state, 4);
}

/* The state is the cart's place and speed, then the pole's angle and its rate. */
static double cartpole_step(Scene *scene, uint32_t action) {
    const double pole_mass = 0.1, mass = 1.1, half_length = 0.5, seconds = 0.02;
    double *state = scene->state, moment = pole_mass * half_length;
    Angle pole = angle(state[2]);
    double push = ((action ? 10 : -10) + moment * state[3] * state[3] * pole.sin) / mass;
    double spin = (GRAVITY * pole.sin - pole.cos * push) /
                  (half_length * (4.0 / 3 - pole_mass * pole.cos * pole.cos / mass));
    state[0] += seconds * state[1];
    state[1] += seconds * (push - moment * spin * pole.cos / mass);
    state[2] += seconds * state[3];
    state[3] += seconds * spin;
    scene->terminated = fabs(state[0]) > 2.4 || fabs(state[2]) > 12 * M_PI / 180;
    return 1;
}

const Environment cartpole = {
    "cartpole",           2, 500, .reset = cartpole_reset, .observe = cartpole_observe,
    .step = cartpole_step};

static void car_reset(Scene *scene) {
    scene->state[0] = -0.5 + 0.1 * random_signed(&scene->random);
}

static void car_observe(const Scene *scene, Draft *x) {
    observe_numbers(x, scene->state, 2);
}

static double car_step(Scene *scene, uint32_t action) {
    double *place = &scene->state[0], *speed = &scene->state[1];
    double force = 0.001 * ((double)action - 1) - 0.0025 * angle(3 * *place).cos;
    *speed = maths_clamp(*speed + force, -0.07, 0.07);
    *place = maths_clamp(*place + *speed, -1.2, 0.6);
    *speed = *place == -1.2 && *speed < 0 ? 0 : *speed;
    scene->terminated = *place >= 0.5 && *speed >= 0;
    return -1;
}

const Environment mountain_car = {
    "mountain-car", 3, 200, .reset = car_reset, .observe = car_observe, .step = car_step};
