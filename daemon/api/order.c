#include "api/order.h"

#include <stdlib.h>

static int greatest_first(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    if (a->value != b->value) {
        return a->value > b->value ? -1 : 1;
    }
    return a->index < b->index ? -1 : 1;
}

void order_greatest_first(Ranked *items, uint32_t count) {
    qsort(items, count, sizeof *items, greatest_first);
}
