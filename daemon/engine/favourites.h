/* The candidates that have lately been chosen most, with what they earned. */
#ifndef COPPICE_ENGINE_FAVOURITES_H
#define COPPICE_ENGINE_FAVOURITES_H

#include "base/codec.h"
#include "base/heap.h"
#include "data/caps.h"

enum { MOST_FAVOURITES = 100 };

typedef struct {
    double weight; /* the times that it was chosen, each fading with age */
    double reward; /* their mean, by the same weights */
    uint32_t size;
    char id[LIMIT_NAME_BYTES];
} Favourite;

/* Zeroed, it is ready. */
typedef struct {
    Favourite *list; /* in no order */
    uint32_t count;
    double weight; /* of all choices, listed or not */
} Favourites;

static inline Slice favourite_id(const Favourite *favourite) {
    return (Slice){favourite->id, favourite->size};
}

/* Ages them all by one decision, of which about the last `window` count. */
void favourites_fade(Favourites *favourites, double window);

/* When the list is full, the least chosen gives way. False when memory runs out. */
bool favourites_add(Favourites *favourites, Heap *heap, Slice id, double reward);

/* Returns whether it was there. */
bool favourites_remove(Favourites *favourites, Slice id);

void favourites_codec(Favourites *favourites, Heap *heap, Codec *codec);

#endif
