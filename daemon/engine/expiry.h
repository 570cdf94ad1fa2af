/* When an id or an episode has waited long enough, whatever the clock has done meanwhile. */
#ifndef COPPICE_ENGINE_EXPIRY_H
#define COPPICE_ENGINE_EXPIRY_H

#include "engine/work.h"

/* The longest that anything waits. */
double expiry_lifetime(const Learner *learner);

/* Whether a reward waits for the decisions before its own. Silences are learned late, so rewards
 * that were learned as they came would mislead; but nothing need wait until, by `ledger`, there has
 * been one. */
bool expiry_keeps_order(const Learner *learner, const Ledger *ledger);

/* How long after its prediction an id ends, with a held label or without. */
double expiry_wait(const Learner *learner, bool labelled);

/* Whether a label for an id of that time has waited as long as it must. */
bool expiry_is_ripe(const Work *work, double since);

/* Notes that something has begun to wait, or that an id of that time now holds a label. */
void expiry_begin_wait(const Work *work);
void expiry_await_label(const Work *work, double since);

/* Judges the oldest of `waiting`, which has waited `since` then, as if it had no label. If it is to
 * end, counts it in the ledger as expired or evicted. */
bool expiry_claims(const Work *work, double since, uint64_t waiting, Ledger *ledger);

/* Sets the deadline from the oldest that is left. `since` is NEVER if there is none. */
void expiry_set_deadline(const Work *work, double since, uint64_t waiting);

/* The time at which to send COMMAND_EXPIRE: the deadline's, unless the clock has gone back since
 * that was set, when it is at once. */
double expiry_due(const Learner *learner, Deadline deadline, double now);

#endif
