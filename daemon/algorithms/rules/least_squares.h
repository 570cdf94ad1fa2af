/* The loss over the window, restated for each output as weighted least squares in units where the
 * noise has variance 1. For regression that is exact. For classes it is one step of Newton's
 * method on the cross-entropy, so repeated fits reach its minimum. */
#ifndef COPPICE_ALGORITHMS_RULES_LEAST_SQUARES_H
#define COPPICE_ALGORITHMS_RULES_LEAST_SQUARES_H

#include "algorithms/rules/rule_set.h"
#include "base/random.h"

/* With more outputs than this, each search takes a run of them. */
enum { LEAST_SQUARES_PARTS = 32 };

/* What one sample asks of one output. */
typedef struct {
    double pull;     /* stiffness times the value wanted */
    float stiffness; /* its weight in the sum of squares */
    float residual;  /* stiffness times what the rules lack of that value */
    uint32_t sample;
} Demand;

/* One output's problem. A weight in it is `unit` in the rule set, whose constant adds `centre`. */
typedef struct {
    uint32_t output, count;
    Demand *demands;
    double centre, unit;
    double ridge, constant_ridge;
} Part;

/* A zeroed LeastSquares is ready. All of it is scratch. */
typedef struct {
    uint32_t count;
    Part parts[LEAST_SQUARES_PARTS];
    bool plain;                     /* every part has every sample, with a stiffness of 1 */
    double unexplained;             /* the rules' loss, as a share of a constant's */
    uint32_t words;                 /* in a sample's set of slots */
    uint64_t *fired;                /* for each sample, the slots whose rules it meets */
    double *weights;                /* for each sample */
    double *scores, *probabilities; /* for each output */
    Demand *demands;
} LeastSquares;

/* States the problem at the set's present weights, and brings its spreads up to date. */
bool least_squares_state(LeastSquares *problem, RuleSet *set, Random *random);

/* Notes that the rule in a slot has come or gone. */
void least_squares_note_slot(LeastSquares *problem, const RuleSet *set, uint32_t slot, bool used);

static inline BitCursor least_squares_fired(const LeastSquares *problem, uint32_t sample) {
    return bits_start(problem->fired + (size_t)sample * problem->words, problem->words);
}

#endif
