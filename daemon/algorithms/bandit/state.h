/* All that a bandit holds. */
#ifndef COPPICE_ALGORITHMS_BANDIT_STATE_H
#define COPPICE_ALGORITHMS_BANDIT_STATE_H

#include "algorithms/bandit/towers.h"

typedef struct {
    const Setup *setup;
    Encoder encoder;
    Link link;
    Crosses crosses;
    Towers towers;
    bool has_towers;
    double share;       /* the towers' part of the blend */
    double information; /* about that share, from recent lessons */
    double alarm;       /* the evidence that rewards have fallen short of their scores */
    Facets sides[SIDES];
} Bandit;

#endif
