/* What can be done about a value without the examples that had it: its name, its own weights and
 * its remembered rows go, in every model. What it taught the shared weights stays. */
#ifndef COPPICE_ENGINE_ERASING_H
#define COPPICE_ENGINE_ERASING_H

#include "engine/criterion.h"
#include "engine/learner.h"

/* `rows` is how many examples the learner knew the values from; 0 if it held nothing of them. After
 * a failure the learner must be destroyed. */
Status erasing_apply(Learner *learner, const Criterion *criterion, uint64_t *rows, Error *error);

/* Whether a learner that holds nothing of the values can never have learned from them. */
bool erasing_is_needless(const Learner *learner, const Criterion *criterion);

/* Whether the champion ignores the input, so that its examples cannot be told by it. */
bool erasing_is_blind(const Learner *learner, const Criterion *criterion);

/* Whether any model has the input. */
bool erasing_knows_input(const Learner *learner, const Criterion *criterion);

/* Whether a value is also a class, a level of another input, or part of the definition. */
bool erasing_leaves_value(const Learner *learner, const Criterion *criterion);

#endif
