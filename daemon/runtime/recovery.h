/* A stored learner is an automatic checkpoint and the journal since. Two such checkpoints are kept,
 * with the journal since the older, so that damage to one loses nothing. */
#ifndef COPPICE_RUNTIME_RECOVERY_H
#define COPPICE_RUNTIME_RECOVERY_H

#include "runtime/tenant.h"

/* The tenant must be settled. */
Status recovery_load(Tenant *tenant, Error *error);

/* Loads one of `owner`'s checkpoints as a learner of its own, and fills in `about`, without its
 * slices. One that is not there gives STATUS_NOT_FOUND, and leaves the error for the caller to
 * fill. */
Status recovery_read_checkpoint(Runtime *runtime, uint64_t owner, uint64_t id, Learner **learner,
                                CheckpointRow *about, Error *error);

/* Adds a checkpoint of the tenant's learner to the call, and returns its id. */
uint64_t recovery_save(Call *call, CheckpointKind kind, Slice label);
/* The same, without a label, for the learner as it is at entry `seq`, and has been since `time`. */
void recovery_save_as_of(Call *call, CheckpointKind kind, uint64_t seq, double time);

/* Notes what a call added to the journal, and whether that makes a checkpoint due. */
void recovery_account(Tenant *tenant, double seconds, size_t bytes);

/* Whether a checkpoint now would cost less than the replay that it spares the next load. */
bool recovery_is_worth_saving(const Tenant *tenant);

/* Adds an automatic checkpoint, if it can, to a call whose entry, if any, is already numbered. */
void recovery_checkpoint(Call *call);

/* Commits one, and waits for that, for a tenant that no call will use again. */
void recovery_save_idle(Tenant *tenant);

/* Makes `learner` the tenant's, and the start of its journal. It takes `learner` over. With
 * `checkpoint`, it is stored a second time, for a learner that cannot be made again. */
void recovery_start_from(Call *call, Learner *learner, bool checkpoint);

#endif
