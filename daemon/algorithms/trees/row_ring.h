/* The latest rows, as a column of floats for each of their values. It grows as it fills. */
#ifndef COPPICE_ALGORITHMS_TREES_ROW_RING_H
#define COPPICE_ALGORITHMS_TREES_ROW_RING_H

#include <float.h>

#include "base/codec.h"
#include "base/heap.h"

#define RING_MISSING (-FLT_MAX)

/* Zero it, and set `heap` and `capacity`. */
typedef struct {
    Heap *heap;
    uint32_t capacity; /* a power of 2 */
    uint32_t room;     /* the rows allocated so far; also a power of 2 */
    uint32_t count, next, width;
    float **columns;
} RowRing;

/* Adds columns, whose values are missing in the rows so far. */
bool row_ring_widen(RowRing *ring, uint32_t width);

/* Makes a new row of age 0, for the caller to fill. The oldest goes if the ring is full. */
bool row_ring_push(RowRing *ring);

static inline float *row_ring_at(const RowRing *ring, uint32_t column, uint32_t age) {
    return &ring->columns[column][(ring->next - 1 - age) & (ring->room - 1)];
}

void row_ring_blank(RowRing *ring, uint32_t column);

/* Removes the rows that have this value in a column, and returns whether there were any. */
bool row_ring_drop(RowRing *ring, uint32_t column, float value);

static inline void row_ring_clear(RowRing *ring) {
    ring->count = ring->next = 0;
}

/* When reading, the ring is empty and has its width. */
void row_ring_codec(RowRing *ring, Codec *codec);

#endif
