#include "reader/repeats.h"

#include <stdlib.h>

#include "reader/problem.h"

enum { PLACE_BITS = 21, PLACES = 1 << PLACE_BITS };

/* The hash's place, or the empty one that it would take. */
static uint64_t *place_in(uint64_t *table, uint64_t hash) {
    size_t place = hash >> (64 - PLACE_BITS);
    while (table[place] && table[place] != hash) {
        place = (place + 1) % PLACES;
    }
    return &table[place];
}

bool repeats_see(Repeats *repeats, uint64_t hash) {
    hash |= 1;
    if (!repeats->newer || repeats->count == PLACES / 2) {
        free(repeats->older);
        repeats->older = repeats->newer;
        repeats->newer = memory_check(calloc(PLACES, sizeof hash));
        repeats->count = 0;
    }
    uint64_t *place = place_in(repeats->newer, hash);
    if (*place) {
        return true;
    }
    *place = hash;
    repeats->count++;
    return repeats->older && *place_in(repeats->older, hash);
}

void repeats_finish(Repeats *repeats) {
    free(repeats->newer);
    free(repeats->older);
    *repeats = (Repeats){0};
}
