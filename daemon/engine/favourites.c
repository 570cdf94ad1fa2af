#include "engine/favourites.h"

#include <math.h>

#include "engine/estimate.h"

/* A single choice is down to this after about five windows. */
static const double FAINTEST = 0.01, HEAVIEST = 1e15;

static void drop(Favourites *favourites, uint32_t index) {
    favourites->list[index] = favourites->list[--favourites->count];
}

void favourites_fade(Favourites *favourites, double window) {
    double kept = 1 - 1 / window;
    favourites->weight *= kept;
    for (uint32_t i = favourites->count; i-- > 0;) {
        favourites->list[i].weight *= kept;
        if (favourites->list[i].weight < FAINTEST) {
            drop(favourites, i);
        }
    }
}

/* `count` if it is not there. */
static uint32_t find(const Favourites *favourites, Slice id) {
    uint32_t index = 0;
    while (index < favourites->count && !slice_equal(favourite_id(&favourites->list[index]), id)) {
        index++;
    }
    return index;
}

static uint32_t least_chosen(const Favourites *favourites) {
    uint32_t least = 0;
    for (uint32_t i = 1; i < favourites->count; i++) {
        least = favourites->list[i].weight < favourites->list[least].weight ? i : least;
    }
    return least;
}

bool favourites_add(Favourites *favourites, Heap *heap, Slice id, double reward) {
    uint32_t index = find(favourites, id);
    if (index == favourites->count) {
        if (index == MOST_FAVOURITES) {
            index = least_chosen(favourites);
        } else if (HEAP_RESERVE(heap, favourites->list, index + 1)) {
            favourites->count++;
        } else {
            return false;
        }
        favourites->list[index] = (Favourite){.size = (uint32_t)id.size};
        memcpy(favourites->list[index].id, id.data, id.size);
    }
    Favourite *favourite = &favourites->list[index];
    favourite->reward += (reward - favourite->reward) / ++favourite->weight;
    favourites->weight++;
    return true;
}

bool favourites_remove(Favourites *favourites, Slice id) {
    uint32_t index = find(favourites, id);
    bool there = index < favourites->count;
    if (there) {
        drop(favourites, index);
    }
    return there;
}

void favourites_codec(Favourites *favourites, Heap *heap, Codec *codec) {
    codec_double(codec, &favourites->weight);
    codec_count(codec, &favourites->count, MOST_FAVOURITES);
    codec_require(codec, favourites->weight >= 0 && favourites->weight < HEAVIEST &&
                             HEAP_RESERVE(heap, favourites->list, favourites->count));
    for (uint32_t i = 0; codec_ok(codec) && i < favourites->count; i++) {
        Favourite *favourite = &favourites->list[i];
        codec_double(codec, &favourite->weight);
        codec_double(codec, &favourite->reward);
        codec_u32(codec, &favourite->size, LIMIT_NAME_BYTES);
        codec_bytes(codec, favourite->id, favourite->size);
        codec_require(codec, favourite->weight > 0 && favourite->weight < HEAVIEST &&
                                 fabs(favourite->reward) <= 2 * LARGEST_REWARD);
    }
}
