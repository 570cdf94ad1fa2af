/* Every algorithm. A name may have several rows, each for other tasks. */
#ifndef COPPICE_LEARNERS_REGISTRY_H
#define COPPICE_LEARNERS_REGISTRY_H

#include "learners/algorithm.h"

/* NULL past the last. Rows that share a name are adjacent. */
const Algorithm *registry_at(size_t index);

/* An empty name means the default algorithm. */
Status registry_find(Slice name, Task task, const Algorithm **algorithm, Error *error);

#endif
