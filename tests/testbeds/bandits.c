/* Contextual bandits with five actions: episodes of one step. */
#include "testbeds/environment.h"

enum { ACTIONS = 5, CONTEXT = 6, SEGMENTS = 8 };

/* Each reshuffle moves every role to another action. */
static uint32_t role_of(const Scene *scene, uint32_t action) {
    return (uint32_t)((action + 2 * (scene->clock / BANDIT_PERIOD)) % ACTIONS);
}

static void context_reset(Scene *scene) {
    for (int i = 0; i < CONTEXT; i++) {
        scene->state[i] = random_normal(&scene->random);
    }
}

static void context_observe(const Scene *scene, Draft *x) {
    observe_numbers(x, scene->state, CONTEXT);
}

/* A linear function of the context, with a deviation of about 1. */
static double merit(const Scene *scene, uint32_t role) {
    Random weights = random_start(scene->seed, 0xba4d + role);
    double sum = 0;
    for (int i = 0; i < CONTEXT; i++) {
        sum += random_signed(&weights) * scene->state[i];
    }
    return sum * sqrt(3.0 / CONTEXT);
}

/* Ends the episode, and returns the action's merit. */
static double judge(Scene *scene, uint32_t action) {
    double earned = merit(scene, role_of(scene, action));
    scene->terminated = scene->best = true;
    for (uint32_t role = 0; role < ACTIONS; role++) {
        scene->best &= merit(scene, role) <= earned;
    }
    return earned;
}

/* The best action pays 1 and the others 0, under noise of deviation 0.5. */
static double bandit_step(Scene *scene, uint32_t action) {
    judge(scene, action);
    return scene->best + 0.5 * random_normal(&scene->random);
}

const Environment bandit = {
    "bandit",           ACTIONS, .bandit = true, .reset = context_reset, .observe = context_observe,
    .step = bandit_step};

/* Each action pays its merit, so the best often leads by far less than the noise. */
static double linear_step(Scene *scene, uint32_t action) {
    return judge(scene, action) + 0.5 * random_normal(&scene->random);
}

const Environment bandit_linear = {
    "bandit-linear",    ACTIONS, .bandit = true, .reset = context_reset, .observe = context_observe,
    .step = linear_step};

static void clicks_reset(Scene *scene) {
    scene->state[0] = random_below(&scene->random, SEGMENTS);
    scene->state[1] = random_normal(&scene->random);
}

static void clicks_observe(const Scene *scene, Draft *x) {
    observe_level(x, scene->state[0]);
    draft_value(x, value_number(scene->state[1]));
}

/* Each segment clicks its favourite 30% of the time, and the others 10%. The number is noise. */
static double clicks_step(Scene *scene, uint32_t action) {
    Random taste = random_start(scene->seed, 0xc11c + (uint64_t)scene->state[0]);
    scene->terminated = true;
    scene->best = role_of(scene, action) == random_below(&taste, ACTIONS);
    return random_unit(&scene->random) < (scene->best ? 0.3 : 0.1);
}

const Environment bandit_clicks = {
    "bandit-clicks",    ACTIONS, .bandit = true, .reset = clicks_reset, .observe = clicks_observe,
    .step = clicks_step};
