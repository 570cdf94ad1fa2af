/* Every algorithm. A name has a row for each revision, and may have other rows for other tasks. */
#ifndef COPPICE_ALGORITHMS_REGISTRY_H
#define COPPICE_ALGORITHMS_REGISTRY_H

#include "algorithms/algorithm.h"

/* NULL past the last. Rows that share a name are adjacent, newest revision first. */
const Algorithm *registry_at(size_t index);

/* An empty name means the default algorithm, and revision 0 the newest. */
Status registry_find(Slice name, uint32_t revision, Task task, const Algorithm **algorithm,
                     Error *error);

/* Whether any learner, of any algorithm and task, takes this in `params`. */
bool registry_has_param(Slice name);

#endif
