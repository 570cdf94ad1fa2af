/* A whole learner as portable bytes. docs/storage.md gives the format. */
#ifndef COPPICE_RUNTIME_SNAPSHOT_H
#define COPPICE_RUNTIME_SNAPSHOT_H

#include "runtime/learner.h"

/* Writes `state` with the samples kept for `checkpoint` (0 for the live ones), and if `whole`,
 * with the learner's pending ids and keys. The learner must be settled. */
Status snapshot_write(Learner *learner, State *state, uint64_t checkpoint, bool whole, Buffer *out,
                      Error *error);

/* Checks untrusted bytes, loads their state, and adds their rows to the call. */
Status snapshot_read(Call *call, Slice bytes, State **state, Error *error);

#endif
