#ifndef COPPICE_RUNTIME_OP_CHECKPOINTS_H
#define COPPICE_RUNTIME_OP_CHECKPOINTS_H

#include "runtime/learner.h"

/* Loads a checkpoint as a state of its own, with no episode open. *samples is the checkpoint under
 * which its samples are stored: its id, or 0 for an automatic one, which shares the live ones. */
Status checkpoints_load(Learner *learner, uint64_t id, State **state, uint64_t *samples,
                        Error *error);

void checkpoints_close_episodes(State *state);

#endif
