/* Idempotency keys: the reply to a changing call is committed with the change. */
#ifndef COPPICE_RUNTIME_REPLIES_H
#define COPPICE_RUNTIME_REPLIES_H

#include "runtime/learner.h"

enum { REPLY_SECONDS = 24 * 3600 };

/* If the call's key is known, fills in its first reply and sets call->replayed. */
Status replies_find(Call *call, Error *error);

void replies_keep(Call *call);

#endif
