/* Tasks for agents. Those that Gymnasium also has follow its rules. */
#ifndef COPPICE_TESTS_TESTBEDS_ENVIRONMENT_H
#define COPPICE_TESTS_TESTBEDS_ENVIRONMENT_H

#include "base/random.h"
#include "data/fields.h"

enum { SCENE_NUMBERS = 8 };

/* One episode of a task. */
typedef struct {
    Random random;
    uint64_t seed;  /* shared by all the episodes of a trial */
    uint64_t clock; /* decisions so far, in all of them */
    uint32_t steps;
    double state[SCENE_NUMBERS];
    bool terminated;
    bool best; /* a bandit's last action was the best one */
} Scene;

typedef struct {
    const char *name;
    uint32_t actions;
    uint32_t limit; /* steps until truncation; 0 for none */
    bool bandit;    /* scored by the share of best actions, not by return */
    /* Optional. `state` is zeroed before. */
    void (*reset)(Scene *scene);
    void (*observe)(const Scene *scene, Draft *x);
    /* Optional. Lists the actions on offer. */
    void (*offer)(const Scene *scene, Draft *available);
    /* Returns the reward. */
    double (*step)(Scene *scene, uint32_t action);
} Environment;

/* physics.c */
extern const Environment acrobot, acrobot_thesis, cartpole, mountain_car;
/* games.c */
extern const Environment maze, cliff, frozen_lake, taxi, blackjack, admission;
/* bandits.c. Each reshuffles its best actions after every BANDIT_PERIOD decisions. */
extern const Environment bandit, bandit_linear, bandit_clicks;
enum { BANDIT_PERIOD = 20000 };

/* Advances Acrobot's two angles and two velocities by one Runge-Kutta step. */
void acrobot_integrate(double state[4], double torque, double seconds);

static inline void observe_numbers(Draft *x, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        draft_value(x, value_number(numbers[i]));
    }
}

/* A whole number as a level of a category. */
static inline void observe_level(Draft *x, double number) {
    char text[1 + NUMBER_TEXT_SIZE] = "s";
    size_t size = 1 + number_format_integer((uint64_t)number, text + 1);
    draft_value(x, value_text((Slice){text, size}));
}

#endif
