/* One fit of a rule set to its window, during which rules are added, swapped and dropped.
 *
 * It minimises the loss plus a price for each rule, so a rule stays only while it pays. */
#ifndef COPPICE_ALGORITHMS_RULES_FIT_H
#define COPPICE_ALGORITHMS_RULES_FIT_H

#include "algorithms/rules/least_squares.h"
#include "algorithms/rules/solver.h"

/* A zeroed Fit is ready. All of it is scratch. */
typedef struct {
    RuleSet *set;
    LeastSquares problem;
    Solver solvers[LEAST_SQUARES_PARTS]; /* one for each part */
    double *numbers;                     /* behind the solvers */
    uint32_t *covered;                   /* what fit_select chose */
    double rule_price, condition_price, list_price;
    double prices[RULE_SET_MOST];
    double unseen[RULE_SET_MOST]; /* a guess at a rule's worth to the outputs left out */
    /* Operations so far, weighted to about a nanosecond each. Unlike a clock it repeats. */
    uint64_t work;
} Fit;

/* What taking a candidate would bring. */
typedef struct {
    double profit;
    uint32_t replaces; /* a slot, or NONE */
} Offer;

/* Solves for the rules as they are, and drops those that no longer pay. */
bool fit_start(Fit *fit, RuleSet *set, Random *random);

/* The price of choosing one list of levels from that many. */
double fit_list_price(const Fit *fit, double lists);

Offer fit_appraise(Fit *fit, const Rule *candidate);
bool fit_accept(Fit *fit, const Rule *candidate, Offer offer);

/* Lists in fit->covered the demands of a part whose samples are in `cover`, and counts them. */
uint32_t fit_select(Fit *fit, const Part *part, const uint64_t *cover);

/* Writes the weights to the rule set. */
void fit_finish(Fit *fit);

#endif
