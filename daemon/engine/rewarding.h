/* The commands that teach a learner of choices: a batch of rewards for its own decisions, or of
 * whole decisions from another's log. */
#ifndef COPPICE_ENGINE_REWARDING_H
#define COPPICE_ENGINE_REWARDING_H

#include "engine/work.h"

/* An example has an `id`. Its `y` is a number, or an array from the first slot, with gaps. */
Status rewarding_reward(const Work *work, Error *error);
Status rewarding_learn_log(const Work *work, Error *error);

#endif
