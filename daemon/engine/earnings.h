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
    Evidence drawn[POLICY_COUNT]; /* without the decisions that were dictated */
    double lately;                /* the mean reward, over about the last thousand decisions */
    Favourites favourites;
    /* Of the greedy policy, as the challenger, against the baseline. */
    Comparison comparison;
    Duel duel;
    bool below_baseline;
} Earnings;

/* Whether a decision belongs to a spell without draws: one of the learner's `own` while it only
 * followed the baseline, or any before the first draw. Such a spell says nothing of other picks,
 * and would weigh on every later comparison. A log that draws for some visits and not for others
 * has no such spell, since the visits may differ. The answer never depends on what was drawn. */
bool earnings_is_dictated(const Earnings *earnings, const Slate *slate, bool own);

/* Scores a decision, in `metrics` too. False when memory runs out. */
bool earnings_add(Earnings *earnings, Metrics *metrics, const Outing *outing,
                  const Candidate *candidates, Trial greedy, bool dictated);

/* What a policy is judged by over the learner's life: the drawn decisions, once it has any. */
const Evidence *earnings_evidence(const Earnings *earnings, Policy policy);

/* Of the decisions in the window of `metrics`. */
void earnings_recent(const Metrics *metrics, Takings *recent);

void earnings_codec(Earnings *earnings, Heap *heap, Codec *codec);

#endif
