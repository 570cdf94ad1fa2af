/* A whole learner as portable bytes. docs/storage.md gives the format. */
#ifndef COPPICE_RUNTIME_SNAPSHOT_H
#define COPPICE_RUNTIME_SNAPSHOT_H

#include "runtime/tenant.h"

/* Writes `learner` with the samples kept for `checkpoint` (0 for the live ones), and if `whole`,
 * with the tenant's waiting ids and keys. */
Status snapshot_write(Tenant *tenant, Learner *learner, uint64_t checkpoint, bool whole,
                      Buffer *out, Error *error);

/* Checks untrusted bytes, loads their learner, and adds their rows to the change, as those of a
 * learner called `name`. */
Status snapshot_read(Budget *budget, Slice name, Slice bytes, Learner **learner, Change *change,
                     Error *error);

#endif
