/* What the bandit shows of itself. Each takes a Bandit, and is as in Algorithm or Chooser. */
#ifndef COPPICE_ALGORITHMS_BANDIT_INSIGHT_H
#define COPPICE_ALGORITHMS_BANDIT_INSIGHT_H

#include "algorithms/algorithm.h"

/* The towers' features come first, and then the groups of the crosses. */
bool bandit_feature(void *state, uint32_t index, Feature *feature);
void bandit_describe(void *state, uint32_t index, bool full, Buffer *out);
void bandit_layers(void *state, Buffer *signs);
bool bandit_expert(void *state, uint32_t index, ExpertShare *share);
void bandit_utilities(void *state, const Credit *credit);
void bandit_importance(void *state, double *by_input);
void bandit_strongest(void *state, uint32_t input, uint32_t output, Ranking *ranking);

#endif
