/* Copies of a learner that answer predictions while another call holds it. A replica is made from
 * a committed state, and replays each journal entry that commits later, so it gives what the
 * learner would, and its reply need wait for nothing. It is made only where it will repay the
 * copying, and goes when it falls far behind. */
#ifndef COPPICE_RUNTIME_REPLICAS_H
#define COPPICE_RUNTIME_REPLICAS_H

#include "runtime/tenant.h"

/* For the holder. */

/* Whether predictions have waited for long enough that the next should make a replica. */
bool replicas_are_wanted(const Call *call);
/* Comes before the call, and may block. Returns whether it made one. */
bool replicas_prepare(const Call *call);
void replicas_account(Call *call, double seconds);
/* Follows a change for which one was made. */
void replicas_drop_unused(Tenant *tenant);
/* The learner is being replaced or unloaded. */
void replicas_drop(Tenant *tenant);

/* Before the call is answered. */
void replicas_note_commit(const Call *call);

/* With the tenant's lock. */

bool replicas_one_is_free(const Tenant *tenant);
/* Gives the call a free replica, if it is a prediction that one can answer. */
bool replicas_lend(Call *call);
/* Whether it will be quick on the one that it has been lent. */
bool replicas_is_brief(const Call *call);
/* The call found the tenant held, and no replica free. */
void replicas_note_wait(const Call *call);

/* Without the lock: answers a call that has been lent a replica, and takes that back. False if the
 * learner must answer after all. */
bool replicas_answer(Call *call);

#endif
