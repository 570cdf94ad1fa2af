#include "base/budget.h"

static bool take_within(atomic_size_t *used, size_t limit, size_t bytes) {
    for (size_t before = *used; bytes <= limit && before <= limit - bytes;) {
        if (atomic_compare_exchange_weak(used, &before, before + bytes)) {
            return true;
        }
    }
    return false;
}

void budget_make_room(Budget *budget, size_t bytes) {
    while (budget->overhead && bytes <= budget->limit &&
           budget->used + budget->overhead + bytes > budget->limit &&
           budget->reclaim(budget->context)) {
    }
}

bool budget_take(Budget *budget, size_t bytes) {
    if (!budget) {
        return true;
    }
    Budget *base = budget->base ? budget->base : budget;
    budget_make_room(base, bytes);
    do {
        if (take_within(&base->used, base->limit, bytes)) {
            return true;
        }
    } while (bytes <= budget->limit && base->reclaim && base->reclaim(base->context));
    if (budget->base && take_within(&base->used, budget->limit, bytes)) {
        return true;
    }
    base->refusals++;
    return false;
}

void budget_give(Budget *budget, size_t bytes) {
    if (budget) {
        atomic_fetch_sub(budget->base ? &budget->base->used : &budget->used, bytes);
    }
}
