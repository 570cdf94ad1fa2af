/* Gives each tenant to one call at a time, and answers each call once what it saw is durable. */
#ifndef COPPICE_RUNTIME_DISPATCH_H
#define COPPICE_RUNTIME_DISPATCH_H

#include "runtime/tenant.h"

/* Acquires the tenant that a call names. If that fails the call has finished. */
bool dispatch_find(Call *call);

/* As runtime_submit, for a call whose `runtime` is set and whose `tenant` has been acquired. */
void dispatch_call(Call *call, bool may_block);

/* Lets go of a tenant that the caller has acquired and made HELD_LONG. `first`, unless it is NULL,
 * runs before any other call. */
void dispatch_hand_back(Tenant *tenant, Call *first);

#endif
