#include "base/heap.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 32, ALLOCATOR_OVERHEAD = 16 };

/* Sits directly before the bytes handed out. */
struct HeapBlock {
    HeapBlock *previous, *next;
    void *allocation;
    size_t size;
};

static size_t cost_of(size_t size) {
    return size + sizeof(HeapBlock) + ALIGNMENT / 2 + ALLOCATOR_OVERHEAD;
}

void *heap_alloc(Heap *heap, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2 ||
        !budget_take(heap->budget, cost_of(bytes))) {
        heap->exhausted = true;
        return NULL;
    }
    /* calloc aligns to 16, so at most 16 more bytes reach a multiple of 32. */
    char *allocation = calloc(1, bytes + sizeof(HeapBlock) + ALIGNMENT / 2);
    if (!allocation) {
        budget_give(heap->budget, cost_of(bytes));
        heap->exhausted = true;
        return NULL;
    }
    HeapBlock *block = (HeapBlock *)(allocation + (uintptr_t)allocation % ALIGNMENT);
    *block = (HeapBlock){.next = heap->blocks, .allocation = allocation, .size = bytes};
    if (block->next) {
        block->next->previous = block;
    }
    heap->blocks = block;
    heap->bytes += cost_of(bytes);
    return block + 1;
}

void heap_free(Heap *heap, void *block) {
    if (!block) {
        return;
    }
    HeapBlock *header = (HeapBlock *)block - 1;
    *(header->previous ? &header->previous->next : &heap->blocks) = header->next;
    if (header->next) {
        header->next->previous = header->previous;
    }
    heap->bytes -= cost_of(header->size);
    budget_give(heap->budget, cost_of(header->size));
    free(header->allocation);
}

void heap_finish(Heap *heap) {
    for (HeapBlock *block = heap->blocks, *next; block; block = next) {
        next = block->next;
        free(block->allocation);
    }
    budget_give(heap->budget, heap->bytes);
    *heap = (Heap){.budget = heap->budget};
}

bool heap_reserve(Heap *heap, void *slot, size_t count, size_t size) {
    void *old;
    memcpy(&old, slot, sizeof old);
    size_t held = old ? ((HeapBlock *)old - 1)->size : 0;
    size_t wanted;
    if (old && !__builtin_mul_overflow(count, size, &wanted) && wanted <= held) {
        return true;
    }
    size_t roomy = held / size + held / size / 2;
    void *grown = heap_alloc(heap, count > roomy ? count : roomy, size);
    if (!grown) {
        return false;
    }
    if (old) {
        memcpy(grown, old, held);
        heap_free(heap, old);
    }
    memcpy(slot, &grown, sizeof grown);
    return true;
}
