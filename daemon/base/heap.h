/* Memory with one owner. Every block is charged to a budget and remembered, so the owner's size
 * is known exactly and heap_finish frees all of it, however far a constructor got.
 * One thread uses a heap at a time. */
#ifndef COPPICE_BASE_HEAP_H
#define COPPICE_BASE_HEAP_H

#include "base/budget.h"

typedef struct HeapBlock HeapBlock;

/* A zeroed Heap is ready, and has no limit. */
typedef struct {
    Budget *budget;
    HeapBlock *blocks;
    size_t bytes;
    bool exhausted; /* an allocation has failed */
} Heap;

void heap_finish(Heap *heap);

/* Returns count * size zeroed bytes, aligned to 32, or NULL. */
void *heap_alloc(Heap *heap, size_t count, size_t size);
void heap_free(Heap *heap, void *block);

/* Makes the array at *slot (which may be NULL) hold at least `count` items. It keeps the
 * contents, zeroes the rest, and grows geometrically. On failure nothing changes. */
bool heap_reserve(Heap *heap, void *slot, size_t count, size_t size);

#define HEAP_RESERVE(heap, array, count)                                                           \
    heap_reserve(heap, &(array), count, sizeof(__typeof__(*(array))))

#endif
