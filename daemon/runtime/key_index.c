#include "runtime/key_index.h"

#include <assert.h>

#include "base/hash.h"
#include "base/heap.h"

/* No two replies share a block of LEAST_REPLY_BYTES places. So an entry is the low bits of its
 * block's number, which the last place completes, under the high bits of the key's hash. */
enum { BLOCK_BITS = 20, BLOCK_MASK = (1 << BLOCK_BITS) - 1, FIRST_CAPACITY = 8 };

/* A little more than the store keeps, since the places of new replies are only reckoned here. */
enum { LIVE_BLOCKS = KEPT_REPLY_BYTES / LEAST_REPLY_BYTES / 32 * 33 };
static_assert(LIVE_BLOCKS < BLOCK_MASK / 4, "an old entry must seldom pass for a live one");

struct KeyIndex {
    Heap heap;
    uint64_t *entries; /* open addressing; 0 is empty */
    size_t capacity, count;
    uint64_t end;
};

static uint64_t tag_of(Slice key) {
    return hash_bytes(0, key) >> BLOCK_BITS | (uint64_t)1 << (63 - BLOCK_BITS);
}

static uint64_t *entry_for(const KeyIndex *index, uint64_t tag) {
    size_t at = tag & (index->capacity - 1);
    while (index->entries[at] && index->entries[at] >> BLOCK_BITS != tag) {
        at = (at + 1) & (index->capacity - 1);
    }
    return &index->entries[at];
}

static uint64_t blocks_behind(const KeyIndex *index, uint64_t entry) {
    return (index->end / LEAST_REPLY_BYTES - entry) & BLOCK_MASK;
}

static bool is_live(const KeyIndex *index, uint64_t entry) {
    return entry && blocks_behind(index, entry) <= LIVE_BLOCKS;
}

/* Drops the entries that the store has dropped, and leaves at most five eighths filled. */
static bool rebuild(KeyIndex *index) {
    uint64_t *old = index->entries;
    size_t old_capacity = index->capacity, capacity = FIRST_CAPACITY, live = 0;
    for (size_t i = 0; i < old_capacity; i++) {
        live += is_live(index, old[i]);
    }
    while (live > capacity / 8 * 5) {
        capacity *= 2;
    }
    index->entries = heap_alloc(&index->heap, capacity, sizeof *old);
    index->capacity = capacity;
    index->count = live;
    for (size_t i = 0; index->entries && i < old_capacity; i++) {
        if (is_live(index, old[i])) {
            *entry_for(index, old[i] >> BLOCK_BITS) = old[i];
        }
    }
    heap_free(&index->heap, old);
    return index->entries;
}

KeyIndex *key_index_create(Budget *budget) {
    Heap heap = {.budget = budget};
    KeyIndex *index = heap_alloc(&heap, 1, sizeof *index);
    if (index) {
        index->heap = heap;
    }
    return index;
}

void key_index_destroy(KeyIndex *index) {
    if (index) {
        Heap heap = index->heap;
        heap_finish(&heap);
    }
}

bool key_index_add(KeyIndex *index, Slice key, uint64_t place) {
    index->end = place;
    if (index->count >= index->capacity / 4 * 3 && !rebuild(index)) {
        return false;
    }
    uint64_t tag = tag_of(key), *entry = entry_for(index, tag);
    index->count += *entry == 0;
    *entry = tag << BLOCK_BITS | (place / LEAST_REPLY_BYTES & BLOCK_MASK);
    return true;
}

uint64_t key_index_end(const KeyIndex *index) {
    return index->end;
}

uint64_t key_index_find(const KeyIndex *index, Slice key) {
    uint64_t entry = index->count ? *entry_for(index, tag_of(key)) : 0;
    return is_live(index, entry)
               ? (index->end / LEAST_REPLY_BYTES - blocks_behind(index, entry)) * LEAST_REPLY_BYTES
               : NO_PLACE;
}
