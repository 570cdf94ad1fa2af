/* When an id or an episode has waited long enough, whatever the clock has done meanwhile. */
#ifndef COPPICE_ENGINE_EXPIRY_H
#define COPPICE_ENGINE_EXPIRY_H

#include "engine/work.h"

/* Notes that something has begun to wait. */
void expiry_begin_wait(const Work *work);

/* Judges the oldest of `waiting`, which has waited `since` then. If it is to end, counts it in the
 * ledger as expired or evicted. */
bool expiry_claims(const Work *work, double since, uint64_t waiting, Ledger *ledger);

/* Sets the deadline from the oldest that is left. `since` is NEVER if there is none. */
void expiry_set_deadline(const Work *work, double since, uint64_t waiting);

/* The time at which to send COMMAND_EXPIRE: the deadline's, unless the clock has gone back since
 * that was set, when it is at once. */
double expiry_due(const Learner *learner, Deadline deadline, double now);

#endif
