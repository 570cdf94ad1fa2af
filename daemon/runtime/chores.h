/* The calls that the runtime makes for itself. */
#ifndef COPPICE_RUNTIME_CHORES_H
#define COPPICE_RUNTIME_CHORES_H

#include "runtime/tenant.h"

/* Queues a call that ends what has expired and sees to retention, unless one is queued already. It
 * is followed by others while there is a backlog. */
void chores_expire(Tenant *tenant);

/* Unloads an idle learner, after a checkpoint if that is worth it. Its memory is free for others at
 * once. It serves as a Budget's `reclaim`. */
bool chores_unload_one(void *runtime);

#endif
