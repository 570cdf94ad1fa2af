/* Relates scores to rewards of any unit.
 *
 * A reward is placed in the range of recent ones, from 0 to 1, and its mean there is the logistic
 * function of offset + gain × score. Its variance is taken to be dispersion × p (1 - p), as in
 * quasi-likelihood. That is logistic regression for clicks, close to Poisson regression for revenue
 * that is mostly 0, and close to least squares for ratings. So one model serves them all, and what
 * it estimates is always the mean.
 *
 * A margin is left at each end of the range, as in label smoothing. Without it a failure that was
 * expected would teach nothing, and one success would spread to every context that is a little like
 * it. */
#ifndef COPPICE_ALGORITHMS_BANDIT_LINK_H
#define COPPICE_ALGORITHMS_BANDIT_LINK_H

#include "base/codec.h"
#include "base/maths.h"

enum { LINK_LATEST = 8 };

typedef struct {
    double low, high;
} Range;

/* All that is measured within the range, and so outlives a change of unit. */
typedef struct {
    double mean, variance; /* without the margins */
    double margin;
    double squares, spread; /* the means of (place - p)² and of p (1 - p) */
    double offset, gain;
} Fit;

/* A zeroed Link has seen nothing. A change is a reward that differs from the one before. */
typedef struct {
    Range range, epoch, last_epoch;
    Fit fit;
    uint64_t count, changes;

    /* To find a change of unit. */
    double latest[LINK_LATEST];
    double usual, scatter; /* the mean of the logarithm of a change's size; its mean deviation */
    uint32_t run;          /* changes in a row that were far from the usual, */
    bool larger;           /* and on which side */
    Fit calm_fit;          /* these two are from before that run */
    double calm_magnitude;
} Link;

/* True if the unit has changed, so that earlier rewards no longer fit it. */
bool link_observe(Link *link, double reward);

/* Counts the error of a prediction, made before learning. */
void link_judge(Link *link, double place, double chance);

/* Until two rewards differ, there is nothing to learn. */
static inline bool link_is_ready(const Link *link) {
    return link->range.high > link->range.low;
}

double link_place(const Link *link, double reward);
double link_dispersion(const Link *link);
/* The share of the rewards' variance that predictions have lately explained. */
double link_explained(const Link *link);

/* The mean place that a score stands for. */
static inline double link_chance(const Link *link, double score) {
    return 1 / (1 + maths_exp(-maths_clamp(link->fit.offset + link->fit.gain * score, -30, 30)));
}

double link_reward(const Link *link, double score);

/* The reward that one unit of score adds to an average choice. */
double link_slope(const Link *link);

void link_codec(Link *link, Codec *codec);

#endif
