/* The latest lessons, as the network reads them, to be learned again. */
#ifndef COPPICE_ALGORITHMS_BANDIT_REPLAY_H
#define COPPICE_ALGORITHMS_BANDIT_REPLAY_H

#include "algorithms/bandit/roster.h"

enum { SIDE_CONTEXT, SIDE_CANDIDATE, SIDES };

typedef struct {
    uint32_t row;
    float value;
} ReplayItem;

typedef struct {
    double reward;
    uint64_t step;
    uint64_t start; /* among all the items ever kept */
    uint32_t counts[SIDES];
} ReplayLesson;

/* Two rings, which grow to their size. Zero it, and set `heap`. */
typedef struct {
    Heap *heap;
    ReplayLesson *lessons;
    ReplayItem *items;
    uint64_t first, end; /* among all the lessons ever kept */
    uint64_t items_end;
    uint32_t room; /* for items: 0 or a power of two */
} Replay;

static inline uint32_t replay_count(const Replay *replay) {
    return (uint32_t)(replay->end - replay->first);
}

/* False when memory runs out. */
bool replay_add(Replay *replay, const Vector sides[SIDES], double reward, uint64_t step);

/* Gives the reward of the lesson so many before the latest. Its vectors leave out the rows that
 * have changed hands since. */
double replay_recall(const Replay *replay, uint32_t age, const Roster rosters[SIDES],
                     Vector sides[SIDES]);

/* Forgets all but the latest. */
void replay_keep(Replay *replay, uint32_t count);

/* Forgets those that have the present holder of a row. After that it is fit only to be saved. */
void replay_erase(Replay *replay, int side, uint32_t row, uint64_t since);

void replay_codec(Replay *replay, const Roster rosters[SIDES], Codec *codec);

#endif
