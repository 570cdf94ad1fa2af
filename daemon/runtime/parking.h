/* What a tenant does differently while its learner is being rebuilt beside it. Calls go on, but for
 * a second rebuild, and for updates while the rebuild cannot gain on them: those are parked. */
#ifndef COPPICE_RUNTIME_PARKING_H
#define COPPICE_RUNTIME_PARKING_H

#include "runtime/tenant.h"

/* Starts a rebuild for a call whose tenant has been acquired; or, if one is under way, parks the
 * call and returns false. Until parking_end, the ids and replies that other calls write are added
 * to `late_rows`, as for change_next. */
bool parking_begin(Call *call, Buffer *late_rows);

/* Parks a call whose tenant has been acquired, unless the rebuild no longer needs that. */
bool parking_park(Call *call);

void parking_note_rows(Tenant *tenant, const Change *change);

/* Moves what has been added to `late_rows` into an empty buffer. */
void parking_take_rows(Tenant *tenant, Buffer *rows);

/* Returns the parked calls, in the order in which they came. Each still has its use of the tenant.
 */
Call *parking_end(Tenant *tenant);

#endif
