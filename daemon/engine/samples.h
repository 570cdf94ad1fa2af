/* Samples of feature utility and of scores, taken every `trace_every` steps. */
#ifndef COPPICE_ENGINE_SAMPLES_H
#define COPPICE_ENGINE_SAMPLES_H

#include "engine/learner.h"

/* Adds the effect that stores sample number learner->samples. */
void samples_take(const Learner *learner, const Tally *interval, double now, Buffer *effects);

/* Adds the effect, if one is needed, that brings the samples within `trace_keep`, as they were when
 * there had been `before`; 0 looks at them all. */
void samples_thin(const Learner *learner, uint64_t before, Buffer *effects);

/* Thins a list of the latest samples that are not yet stored, and returns how many are left. */
uint64_t samples_thin_taken(const Learner *learner, Buffer *effects);

/* Makes the open interval cover all that has been scored but for `sampled`. */
void samples_reopen(Learner *learner, const Tally *sampled);

#endif
