/* One learner as a pure state machine. A command, the time, and the rows fetched for it go in;
 * answers, events and effects come out. Nothing here waits, reads a clock or touches a store. */
#ifndef COPPICE_ENGINE_ENGINE_H
#define COPPICE_ENGINE_ENGINE_H

#include "engine/command.h"
#include "engine/learner.h"

/* The oldest stored ids that the command may come to look at. */
Needs engine_needs(const Learner *learner, const Command *command);

/* Whether it looks at the stored ids that its examples name. */
bool engine_names_ids(const Learner *learner, const Command *command);

/* A command that is refused leaves the learner as it was, unless result->changed says otherwise. */
Status engine_run(Learner *learner, const Command *command, const Circumstances *circumstances,
                  Result *result, Error *error);

/* A rough count of what the command holds that is new to the learner, and would make it larger:
 * inputs, levels, labels and episodes. It changes nothing. */
uint64_t engine_novelty(Learner *learner, const Command *command);

#endif
