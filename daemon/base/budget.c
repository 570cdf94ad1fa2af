#include "base/budget.h"

bool budget_take(Budget *budget, size_t bytes) {
    if (!budget) {
        return true;
    }
    if (bytes > budget->limit) {
        return false;
    }
    size_t used = atomic_load(&budget->used);
    for (;;) {
        if (used <= budget->limit - bytes) {
            if (atomic_compare_exchange_weak(&budget->used, &used, used + bytes)) {
                return true;
            }
        } else if (budget->reclaim && budget->reclaim(budget->context)) {
            used = atomic_load(&budget->used);
        } else {
            return false;
        }
    }
}

void budget_give(Budget *budget, size_t bytes) {
    if (budget) {
        atomic_fetch_sub(&budget->used, bytes);
    }
}
