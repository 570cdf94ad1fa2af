/* Finds, for each view, the condition that best divides the residuals of some samples. It ignores
 * how the rules overlap, so it only suggests candidates for fit_appraise. */
#ifndef COPPICE_ALGORITHMS_RULES_SPLIT_H
#define COPPICE_ALGORITHMS_RULES_SPLIT_H

#include "algorithms/rules/fit.h"
#include "algorithms/rules/table.h"

typedef struct {
    float residual, stiffness;
} Sums;

typedef struct {
    Sums sums;
    uint32_t sample, part;
} Pick;

/* A zeroed Splitter is ready. All of it is scratch. */
typedef struct {
    Fit *fit;
    Pick *picks;
    uint32_t count;
    Sums totals[LEAST_SQUARES_PARTS];
    Sums *bins; /* for each code, one for each part */
} Splitter;

typedef struct {
    double gain;
    Condition sides[2];
} Split;

bool splitter_start(Splitter *splitter, Fit *fit, const Table *table);

/* Takes the samples in `cover`, as if the rule in slot `lifted` (or NONE) had no weight. */
void splitter_load(Splitter *splitter, const uint64_t *cover, uint32_t lifted);

/* Fills in `split` if the view has one that gains more than split->gain. */
bool splitter_improve(Splitter *splitter, const View *view, Split *split);

#endif
