/* Takes one value's own weights and names out of a bandit. */
#ifndef COPPICE_ALGORITHMS_BANDIT_ERASE_H
#define COPPICE_ALGORITHMS_BANDIT_ERASE_H

#include "algorithms/algorithm.h"

bool bandit_erase(void *state, Erasure *erasure);

#endif
