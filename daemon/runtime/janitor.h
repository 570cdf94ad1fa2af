/* The way in which time acts: it ends expired ids and episodes, tidies the store, and notices when
 * a failing disk has mended or the clock has been set. */
#ifndef COPPICE_RUNTIME_JANITOR_H
#define COPPICE_RUNTIME_JANITOR_H

#include "runtime/tenant.h"

/* With `thread`, it ticks by itself. False when memory or threads run out. */
bool janitor_start(Runtime *runtime, bool thread);
void janitor_stop(Runtime *runtime);

/* Returns whether it has more to do at once. */
bool janitor_tick(Runtime *runtime);

#endif
