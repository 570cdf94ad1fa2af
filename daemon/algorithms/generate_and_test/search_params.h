/* The parameters of Generate and Test, shared by its supervised and control forms. */
#ifndef COPPICE_ALGORITHMS_GENERATE_AND_TEST_SEARCH_PARAMS_H
#define COPPICE_ALGORITHMS_GENERATE_AND_TEST_SEARCH_PARAMS_H

#include "algorithms/network/stack.h"

enum {
    SEARCH_FEATURES,
    SEARCH_ACTIVATION,
    SEARCH_BACKPROP,
    SEARCH_TESTER,
    SEARCH_REPLACEMENT_RATE,
    SEARCH_UTILITY_DECAY,
    SEARCH_MATURITY,
    SEARCH_OPTIMIZER,
    SEARCH_STEP_SIZE,
    SEARCH_INPUT_INIT,
    SEARCH_OUTPUT_INIT,
    SEARCH_GENERATOR,
    SEARCH_NORMALIZE,
    SEARCH_DISCOUNT,
    SEARCH_LAYERS,
    SEARCH_LOWER_UTILITY,
    SEARCH_PARAM_COUNT
};

extern const Param search_params[SEARCH_PARAM_COUNT];

void search_derive(Task task, double *params);
Status search_check(Task task, const double *params, Error *error);

/* The learner's only network, with an output bias. */
NetworkDesign search_design(const Setup *setup);
TesterSettings search_tester(const Setup *setup);

/* Updates a network's utilities from its last step, and replaces the features that are due. */
void search_step(const Setup *setup, Stack *stack, const TesterSettings *settings);

#endif
