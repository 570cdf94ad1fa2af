/* A learner on disk is an automatic checkpoint and the journal since. Two such checkpoints are
 * kept, with the journal since the older, so that damage to one loses nothing. */
#ifndef COPPICE_RUNTIME_RECOVERY_H
#define COPPICE_RUNTIME_RECOVERY_H

#include "runtime/learner.h"

/* The learner must be settled. */
Status recovery_load(Learner *learner, Error *error);

/* Checks and reads the state in a row of READ_CHECKPOINT. */
Status recovery_read_checkpoint(Service *service, Cursor *row, State **state, Error *error);

/* Adds a checkpoint of these saved bytes to the call, and returns its id. */
uint64_t recovery_write_checkpoint(Call *call, const char *kind, Slice label, Slice saved,
                                   uint64_t seq);

/* Notes what a call added to the journal, and whether that makes a checkpoint due. */
void recovery_account(Learner *learner, double seconds, size_t bytes);

/* Adds an automatic checkpoint to a call whose entry, if any, is already numbered. */
void recovery_checkpoint(Call *call);

/* Makes `state` the learner's, and the start of its journal. It takes `state` over. With
 * `checkpoint`, it is stored a second time, for a state that cannot be made again. */
void recovery_start_from(Call *call, State *state, bool checkpoint);

#endif
