#include "runtime/timers.h"

static void put(Timers *timers, size_t place, Tenant *tenant) {
    timers->heap[place] = tenant;
    tenant->timer = place;
}

/* Puts the tenant in the empty `place`, or as far above or below it as the order demands. */
static void sift(Timers *timers, size_t place, Tenant *tenant) {
    Tenant **heap = timers->heap;
    for (; place > 1 && heap[place / 2]->due > tenant->due; place /= 2) {
        put(timers, place, heap[place / 2]);
    }
    for (size_t child; (child = 2 * place) <= timers->count; place = child) {
        child += child < timers->count && heap[child + 1]->due < heap[child]->due;
        if (heap[child]->due >= tenant->due) {
            break;
        }
        put(timers, place, heap[child]);
    }
    put(timers, place, tenant);
}

void timers_remove(Timers *timers, Tenant *tenant) {
    size_t place = atomic_exchange(&tenant->timer, 0);
    Tenant *last = place ? timers->heap[timers->count--] : tenant;
    if (last != tenant) {
        sift(timers, place, last);
    }
}

void timers_update(Timers *timers, Tenant *tenant) {
    if (tenant->due >= NEVER) {
        timers_remove(timers, tenant);
    } else {
        sift(timers, tenant->timer ? tenant->timer : ++timers->count, tenant);
    }
}
