/* A large checkpoint's state goes to the store in parts, each a commit of its own, and comes back
 * the same way. So it is never in memory beside its learner, and other learners' commits get their
 * turns meanwhile. The parts count for nothing until the checkpoint's row, which holds the last
 * bytes and the checksum of all, is committed. */
#ifndef COPPICE_RUNTIME_PARTS_H
#define COPPICE_RUNTIME_PARTS_H

#include "runtime/tenant.h"

/* Whether the tenant's learner is to be saved so. */
bool parts_are_needed(const Tenant *tenant);

/* Saves the call's learner for `row`, which has its `id` and `seq`, and gets its `parts` and
 * `checksum`; with `twice`, for the next id as well. *rest gets the last bytes, and fails if the
 * state would not load. If a part is refused, the tenant's channel has failed. It blocks. The parts
 * of a learner that the store does not have yet go into the call's own change. */
void parts_save(Call *call, CheckpointRow *row, bool twice, Buffer *rest);

/* As learner_load, for a row that has been read, with or without parts. It checks the checksum. */
Status parts_load(Runtime *runtime, uint64_t owner, const CheckpointRow *row, Learner **learner,
                  Error *error);

#endif
