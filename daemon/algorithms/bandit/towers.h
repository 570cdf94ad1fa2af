/* A network in two towers. The context goes once through a hidden layer, whose features are
 * searched by Generate and Test. Each facet of a candidate has a weight for each feature, so
 * appraising a candidate is a dot product, and what one candidate teaches the features serves them
 * all. */
#ifndef COPPICE_ALGORITHMS_BANDIT_TOWERS_H
#define COPPICE_ALGORITHMS_BANDIT_TOWERS_H

#include "algorithms/bandit/replay.h"
#include "algorithms/network/tester.h"

typedef struct {
    const Crosses *crosses; /* whose entries know their facets' rows */
    /* While it learns, its one output's weights are the sum of the candidate's tastes. */
    Network network;
    Tester tester;
    float **tastes; /* for each row of the candidates' roster, like a row of outgoing weights */
    Roster rosters[SIDES];
    Vector sides[SIDES];
    Replay replay;
    Random random;
    float *taste, *mean_active;
    float *resting, *slopes; /* scratch, for explanations */
} Towers;

typedef struct {
    uint32_t replays;
    double replacement_rate;
} TowerSettings;

bool towers_init(Towers *towers, const Setup *setup, const Crosses *crosses, uint32_t features);
void towers_forget(Towers *towers, uint32_t input);
/* Frees the row of a facet, and drops the lessons that had it. False when memory runs out. */
bool towers_erase(Towers *towers, uint64_t key);
void towers_codec(Towers *towers, Codec *codec);

/* The next two follow it. */
void towers_consider(Towers *towers, const Facets *context);
double towers_appraise(Towers *towers, const Facets *option);
void towers_explain(Towers *towers, const Facets *option, double scale, const Credit *credit);

/* Follows crosses_learn on the same facets. False when memory runs out. */
bool towers_learn(Towers *towers, const Facets sides[SIDES], const Link *link, double reward,
                  TowerSettings settings);

/* As Algorithm's `layers`, over the latest lessons. */
void towers_layers(Towers *towers, Buffer *signs);

/* Credits `scale` times the mean size of each part of the score, over recent lessons. */
void towers_utilities(Towers *towers, double scale, const Credit *credit);

#endif
