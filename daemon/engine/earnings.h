/* What a learner's choices have earned, and what other policies would have. */
#ifndef COPPICE_ENGINE_EARNINGS_H
#define COPPICE_ENGINE_EARNINGS_H

#include "engine/duel.h"
#include "engine/favourites.h"
#include "engine/metrics.h"
#include "engine/policy.h"

typedef enum { POLICY_GREEDY, POLICY_UNIFORM, POLICY_BASELINE, POLICY_COUNT } Policy;

extern const char *const policy_names[POLICY_COUNT];

/* A decision's marks in Metrics. The first has its reward, and 1 if it named a baseline. That of a
 * policy has its trial's reward times its weight, and the weight. */
enum { MARK_EARNED, MARK_OF_POLICIES };
_Static_assert(MARK_OF_POLICIES + POLICY_COUNT == MARK_COUNT, "a mark for each policy");

/* The mean reward is that of `tails`. */
typedef struct {
    Tails tails;
    Evidence evidence[POLICY_COUNT];
} Takings;

/* Zeroed, it is ready. Its memory belongs to the model's heap. */
typedef struct {
    Takings all;
    double lately; /* the mean reward, over about the last thousand decisions */
    Favourites favourites;
    /* Of the greedy policy, as the challenger, against the baseline. */
    Comparison comparison;
    Duel duel;
    bool below_baseline;
} Earnings;

/* Scores a decision, in `metrics` too. False when memory runs out. */
bool earnings_add(Earnings *earnings, Metrics *metrics, const Outing *outing,
                  const Candidate *candidates, Trial greedy);

/* Of the decisions in the window of `metrics`. */
void earnings_recent(const Metrics *metrics, Takings *recent);

void earnings_codec(Earnings *earnings, Heap *heap, Codec *codec);

#endif
