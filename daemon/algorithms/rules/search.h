/* One bounded round of improving a rule set: refit it, then try rules near those that it has. */
#ifndef COPPICE_ALGORITHMS_RULES_SEARCH_H
#define COPPICE_ALGORITHMS_RULES_SEARCH_H

#include "algorithms/rules/split.h"

/* A zeroed Search is ready. Nothing in it carries over from one round to the next. */
typedef struct {
    Random random;
    Fit fit;
    Table table;
    Splitter splitter;
    Rule parent, candidate, best;
    Offer offer; /* of `best` */
} Search;

/* Spends about `budget`, in the units of Fit.work, beyond the cost of the refit. The total is left
 * in search->fit.work. */
bool search_run(Search *search, RuleSet *set, uint64_t budget);

#endif
