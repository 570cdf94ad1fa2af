/* What the process holds beyond its budget: code, stacks, connections, SQLite's caches, the
 * directory and the allocator's slack. It is measured, and idle learners make room for it. */
#ifndef COPPICE_RUNTIME_FOOTPRINT_H
#define COPPICE_RUNTIME_FOOTPRINT_H

#include "base/budget.h"

/* A zeroed one is ready. */
typedef struct {
    double trimmed_at, trim_seconds;
} Footprint;

/* Has the allocator give back what is freed. It concerns the whole process. */
void footprint_tune_allocator(unsigned threads);

/* What the budget's `overhead` should be. Near the limit it gives freed pages back first. Call it
 * several times a second. */
size_t footprint_measure(Footprint *footprint, const Budget *budget);

#endif
