/* Idempotency keys: the reply to a changing call is committed with the change. */
#ifndef COPPICE_RUNTIME_REPLIES_H
#define COPPICE_RUNTIME_REPLIES_H

#include "runtime/tenant.h"

/* Keys from before this time are forgotten. */
double replies_horizon(const Runtime *runtime);

/* Whether it is plain, without reading the store, that the key of a brief call is new. */
bool replies_is_new(const Call *call);

/* If the call's key is known, fills in its first reply and sets call->replayed. */
Status replies_find(Call *call, Error *error);

/* `seq` is that of the call's journal entry. */
void replies_keep(Call *call, uint64_t seq);

/* Forgets the keys of the calls that are no part of what the learner was at entry `seq`. */
Status replies_drop_undone(Call *call, uint64_t seq, Error *error);

#endif
