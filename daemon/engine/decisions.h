/* A finished decision: an example with a slate, whose `y` has a reward for each slot. It is scored
 * and learned as one step, by the champion and its challengers.
 *
 * Its forecast, if the learner itself chose, has the step, the champion's best picks, and then each
 * challenger's pairing and best picks. */
#ifndef COPPICE_ENGINE_DECISIONS_H
#define COPPICE_ENGINE_DECISIONS_H

#include "engine/learner.h"

/* Writes the forecast of a decision that is being made. `best` is the champion's. False when memory
 * runs out. */
bool decisions_forecast(const Learner *learner, const Offer *offer, const Slate *slate, Picks best,
                        Buffer *out);

/* Checks the inputs that would be learned: without a forecast, those of every candidate. With a
 * `plan`, it is as for model_check_update. */
Status decisions_check(Model *model, const Example *example, Plan *plan, Error *error);

/* What backs a decision that has been finished. Zero it. */
typedef struct {
    Draft rewards;
    Buffer values, slate;
} Backing;

void backing_finish(Backing *backing);

/* Makes a waiting decision a finished one, with `default_reward` where none came; `y` is then
 * SHAPE_NONE if no slot has a reward. False when memory runs out. */
bool decisions_finish(Learner *learner, Example *example, Backing *backing);

/* Teaches a model one that has been checked, and scores nothing. */
Status decisions_teach(Model *model, const Example *example, Error *error);

/* Scores and learns one that has been checked. `fell` tells that the learner has just fallen below
 * the baseline. */
Status decisions_learn(Learner *learner, const Example *example, bool *fell, Error *error);

#endif
