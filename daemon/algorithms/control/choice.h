/* An episode's last choice: what the agent saw, what was on offer, and what it took. The
 * observation is kept raw, since scalers and weights may move before the reward comes. */
#ifndef COPPICE_ALGORITHMS_CONTROL_CHOICE_H
#define COPPICE_ALGORITHMS_CONTROL_CHOICE_H

#include "algorithms/algorithm.h"
#include "base/random.h"

/* A zeroed Choice is ready. */
typedef struct {
    Cell *cells;
    bool *offered; /* a flag for each action; it counts only if `limited` */
    uint32_t count, action;
    bool limited;
} Choice;

/* The random numbers behind a learner's choices. */
static inline Random choice_stream(const Setup *setup) {
    return random_start(setup->seed, 0xac7);
}

void choice_finish(Choice *choice, Heap *heap);

/* Draws decision->action from decision->probabilities, and remembers it all. */
bool choice_make(Choice *choice, const Setup *setup, const Row *row, const bool *available,
                 Random *random, Decision *decision);

/* The observation, less any input that has since been retyped. */
Row choice_row(Choice *choice, const Schema *schema);

/* NULL if every action was on offer. */
static inline const bool *choice_available(const Choice *choice) {
    return choice->limited ? choice->offered : NULL;
}

void choice_codec(Choice *choice, const Setup *setup, Codec *codec);

/* The softmax of `count` preferences over the available actions; the others get 0. `scratch` has
 * room for kernel_pad(count) floats. */
void choice_probabilities(const float *preferences, uint32_t count, const bool *available,
                          float *scratch, double *probabilities);

/* The base of an explanation: what `by_input` leaves of the action's centred log probability. */
double choice_base(const Setup *setup, const double *probabilities, uint32_t action,
                   const double *by_input);

#endif
