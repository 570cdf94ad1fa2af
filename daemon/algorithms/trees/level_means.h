/* The running count and mean target of each level, by its key, so that a level can enter a tree as
 * two numbers. Read before a row is added, they do not leak its label (Prokhorenkova et al., 2018).
 *
 * The table starts small and doubles up to a limit. After that a new level takes the place of a
 * rare one, and fades its neighbours, so those that no longer come give way. */
#ifndef COPPICE_ALGORITHMS_TREES_LEVEL_MEANS_H
#define COPPICE_ALGORITHMS_TREES_LEVEL_MEANS_H

#include "base/codec.h"
#include "base/heap.h"

typedef struct {
    uint32_t tag; /* part of the key */
    float count;  /* 0 in an empty place */
    float mean;
} LevelMean;

/* A zeroed LevelMeans is empty. */
typedef struct {
    LevelMean *places;
    uint32_t size, used;
} LevelMeans;

/* Its count is 0 for a level that is not known. */
LevelMean level_means_find(const LevelMeans *means, uint64_t key);

bool level_means_add(LevelMeans *means, Heap *heap, uint64_t key, float target, float weight);

void level_means_remove(LevelMeans *means, uint64_t key);
void level_means_clear(LevelMeans *means);

void level_means_codec(LevelMeans *means, Heap *heap, Codec *codec);

#endif
