/* Steps that have been forgotten. Those after them move down, so a step has one number with the
 * gaps open and another with them closed. */
#ifndef COPPICE_ENGINE_GAPS_H
#define COPPICE_ENGINE_GAPS_H

#include "base/codec.h"
#include "base/heap.h"

typedef struct {
    uint64_t after, end; /* the steps in (after, end], with the gaps open */
    uint64_t total;      /* of this and those before it */
} Gap;

/* A zeroed Gaps has none. They rise, and do not touch. */
typedef struct {
    Gap *list;
    uint32_t count;
} Gaps;

/* A step in a gap gets the number of the last before it. */
uint64_t gaps_close(const Gaps *gaps, uint64_t step);
/* The greatest number that closes to `step`. */
uint64_t gaps_open(const Gaps *gaps, uint64_t step);

/* These two return false when memory runs out. A gap may not start before the last does. */
bool gaps_add(Gaps *gaps, Heap *heap, uint64_t after, uint64_t end);
/* Fills an empty `both` so that it closes as `first` and then `second` do, for every step from
 * `least` on. */
bool gaps_join(const Gaps *first, const Gaps *second, uint64_t least, Heap *heap, Gaps *both);

void gaps_codec(Gaps *gaps, Heap *heap, Codec *codec);

#endif
