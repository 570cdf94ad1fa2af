/* Puts the items of a report in order. */
#ifndef COPPICE_API_ORDER_H
#define COPPICE_API_ORDER_H

#include <math.h>
#include <stdint.h>

typedef struct {
    double value;
    uint32_t index;
} Ranked;

/* Greatest first, and equal ones by index. The values are finite. */
void order_greatest_first(Ranked *items, uint32_t count);

static inline double finite_or_zero(double value) {
    return isfinite(value) ? value : 0;
}

#endif
