/* The ways to fill a slate: the learner's own, which draws, and those that it is compared with. */
#ifndef COPPICE_ENGINE_POLICY_H
#define COPPICE_ENGINE_POLICY_H

#include "base/random.h"
#include "data/slate.h"
#include "engine/appraisal.h"
#include "engine/estimate.h"

/* What one model makes of a slate's candidates. Zero it, and set `heap`, which owns its arrays. */
typedef struct {
    Heap *heap;
    Appraisal *appraisals;
    uint32_t *order; /* best first */
    Picks best;
    double *chances, *later_chances; /* of the first slot, and scratch for the others */
} Opinion;

/* It checks the inputs too, and changes nothing in the model. */
Status policy_appraise(Model *model, const Offer *offer, uint32_t slots, Opinion *opinion,
                       Error *error);

/* Sets the opinion's chances. With `random`, it also draws the slate's choices. False when memory
 * runs out. */
bool policy_draw(Model *model, Opinion *opinion, Slate *slate, Random *random);

/* A slate with its choices, and the reward of each; NaN where there is none. */
typedef struct {
    Slate slate;
    double rewards[LIMIT_SLOTS];
} Outing;

/* False unless the example has a slate with its choices. */
bool outing_read(const Example *example, Outing *outing);
double outing_total(const Outing *outing);

/* Each gives what an outing shows of a policy. A slot's reward may depend on all the slots before
 * it, so it counts only as far as the policy would have filled those alike. The slots that a policy
 * leaves open it fills as the log did. */
Trial policy_try_picks(const Outing *outing, const Picks *picks);
Trial policy_try_uniform(const Outing *outing);
/* For a policy that would have made the first choice with this chance. */
Trial policy_try_chance(const Outing *outing, double chance);

#endif
