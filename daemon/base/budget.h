/* A count of bytes in use against a limit, shared by all threads. */
#ifndef COPPICE_BASE_BUDGET_H
#define COPPICE_BASE_BUDGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Budget {
    atomic_size_t used, refusals;
    size_t limit;
    atomic_size_t overhead; /* held but not charged: it causes reclaiming, and never a refusal */
    /* Frees something and returns true, or returns false if nothing can go. May be NULL. */
    bool (*reclaim)(void *context);
    void *context;
    /* If set, this is an overdraft: it charges `base`, and when that has no room left to reclaim,
     * takes it as far as this `limit`. What was charged to either may be given back to the other.
     */
    struct Budget *base;
} Budget;

/* A NULL budget has no limit. */
bool budget_take(Budget *budget, size_t bytes);
void budget_give(Budget *budget, size_t bytes);

/* Reclaims what it can, until there is room for `bytes` more and the overhead, if it has any. */
void budget_make_room(Budget *budget, size_t bytes);

#endif
