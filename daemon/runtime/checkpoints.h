/* Bringing a checkpoint back, to restore or to clone. */
#ifndef COPPICE_RUNTIME_CHECKPOINTS_H
#define COPPICE_RUNTIME_CHECKPOINTS_H

#include "runtime/tenant.h"

typedef struct {
    Learner *learner; /* the caller's, with no episode open */
    uint64_t seq;
    /* The checkpoint under which its samples are stored: its id, or 0 for an automatic one, which
     * shares the live ones. */
    uint64_t samples;
} Past;

Status checkpoints_load(Tenant *tenant, uint64_t id, Past *past, Error *error);

Status checkpoints_not_found(uint64_t id, Error *error);

#endif
