/* A learner at the memory limit. It can still be read, exported and pruned, on an overdraft. A call
 * that runs out of memory halfway costs a reload, so one that asks for as much again is refused
 * before it starts, while those that ask for less go on. */
#ifndef COPPICE_RUNTIME_SHORTAGE_H
#define COPPICE_RUNTIME_SHORTAGE_H

#include "runtime/tenant.h"

/* What a call asks of memory. */
typedef struct {
    Shortage asked; /* with a count of 0 if it was not measured */
    size_t bytes;   /* the learner's, before */
    size_t refusals;
} Demand;

/* Before the operation: charges the learner and the call to the right budget, or refuses. */
Status shortage_admit(Call *call, Demand *demand, Error *error);

/* After one that has changed the learner: refuses a learner that has grown too large. */
Status shortage_check(Call *call, Demand *demand, Error *error);

/* After one that failed, and has cost the tenant its learner. */
void shortage_note(Tenant *tenant, const Demand *demand);

/* The size of learner up to which its challengers learn. The rest is kept for the champion. */
size_t shortage_challenger_room(const Runtime *runtime);

#endif
