/* The thread through which time acts: it ends expired ids and episodes, drops old keys, and
 * notices when a failing disk has mended. */
#ifndef COPPICE_RUNTIME_JANITOR_H
#define COPPICE_RUNTIME_JANITOR_H

#include "runtime/learner.h"

bool janitor_start(Service *service);
/* Waits for the sweeps under way. */
void janitor_stop(Service *service);

/* Queues a call that ends what has expired, unless one is queued already. */
void janitor_sweep(Learner *learner);

/* Ends ids and episodes that are past their time or beyond the cap. */
extern const Operation op_sweep;

#endif
