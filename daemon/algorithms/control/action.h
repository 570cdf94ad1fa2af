/* An episode's last action: what the agent saw, what was on offer, and what it took. The
 * observation is kept raw, since scalers and weights may move before the reward comes. */
#ifndef COPPICE_ALGORITHMS_CONTROL_ACTION_H
#define COPPICE_ALGORITHMS_CONTROL_ACTION_H

#include "algorithms/algorithm.h"
#include "base/random.h"

/* A zeroed Action is ready. */
typedef struct {
    Cell *cells;
    bool *offered; /* a flag for each action; it counts only if `limited` */
    uint32_t count, index;
    bool limited;
} Action;

/* The random numbers behind a learner's actions. */
static inline Random action_stream(const Setup *setup) {
    return random_start(setup->seed, 0xac7);
}

void action_finish(Action *taken, Heap *heap);

/* Draws decision->action from decision->probabilities, and remembers it all. */
bool action_take(Action *taken, const Setup *setup, const Row *row, const bool *available,
                 Random *random, Decision *decision);

/* The observation, less any input that has since been retyped. */
Row action_row(Action *taken, const Schema *schema);

/* NULL if every action was on offer. */
static inline const bool *action_available(const Action *taken) {
    return taken->limited ? taken->offered : NULL;
}

void action_codec(Action *taken, const Setup *setup, Codec *codec);

/* The softmax of `count` preferences over the available actions; the others get 0. `scratch` has
 * room for kernel_pad(count) floats. */
void action_probabilities(const float *preferences, uint32_t count, const bool *available,
                          float *scratch, double *probabilities);

/* The base of an explanation: what `by_input` leaves of the action's centred log probability. */
double action_base(const Setup *setup, const double *probabilities, uint32_t action,
                   const double *by_input);

#endif
