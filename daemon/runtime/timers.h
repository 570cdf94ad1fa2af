/* The tenants that have a time to wake at. The caller holds the directory's lock. */
#ifndef COPPICE_RUNTIME_TIMERS_H
#define COPPICE_RUNTIME_TIMERS_H

#include "runtime/tenant.h"

/* Puts the tenant where its `due` belongs, which for NEVER is nowhere. */
void timers_update(Timers *timers, Tenant *tenant);
void timers_remove(Timers *timers, Tenant *tenant);

/* NULL if there is none. */
static inline Tenant *timers_soonest(const Timers *timers) {
    return timers->count ? timers->heap[1] : NULL;
}

#endif
