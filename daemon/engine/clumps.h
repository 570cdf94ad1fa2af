/* Notices that labels for ids come sorted, and spreads their clumps out.
 *
 * Where only one outcome is reported, its labels come in runs, while the usual one comes by itself,
 * and later, as ids expire. A learner would take each run for a change of the world. So once a run
 * is too long for chance, and the order of the labels shows that they are sorted, reported examples
 * are set aside and learned one by one among the usual ones.
 *
 * The reports that open a stream come before there is any telling. They are learned at once, and
 * copies are kept. If nothing but expiries follows, the copies are learned again among those.
 *
 * All of it follows from the examples that a model was given, with the steps in their forecasts. */
#ifndef COPPICE_ENGINE_CLUMPS_H
#define COPPICE_ENGINE_CLUMPS_H

#include "base/heap.h"
#include "data/example.h"
#include "engine/label_order.h"

typedef enum { OPENING_UNDECIDED, OPENING_REPEATED, OPENING_OVER, OPENING_COUNT } OpeningStage;

/* A zeroed Clumps has seen nothing. A gap is a count of usual labels. */
typedef struct {
    LabelOrder order;
    uint64_t seen;
    double share;             /* of reported labels */
    uint64_t commonest, lead; /* a label's fingerprint, by majority vote (Boyer and Moore) */
    double surprise;          /* the evidence of a run: a cumulative sum (Page, 1954) */
    uint64_t since_report, since_clump;
    double gap; /* about the longest recent one without a report */
    bool sorted;
    OpeningStage opening;

    char *queue; /* the examples set aside, or the copies, packed from `start` to `end` */
    size_t start, end;
    uint32_t queued;
    double pace;       /* how many to learn with each other example */
    uint64_t rejected; /* those that the model no longer took when their turn came */
} Clumps;

/* Takes in the example of an id that was `predicted` at that step, and keeps its `x`, `y` and
 * `weight` if it is `set_aside`. `default_y` may be absent, and the commonest label is then the
 * usual one. False when memory runs out. */
bool clumps_observe(Clumps *clumps, Heap *heap, const Example *example, const Fields *default_y,
                    uint64_t predicted, bool *set_aside);

/* For when label_delay keeps the order. What was set aside is still learned. */
void clumps_stand_down(Clumps *clumps, Heap *heap);

/* How many examples are yet to be learned. */
static inline uint32_t clumps_waiting(const Clumps *clumps) {
    return clumps->opening == OPENING_UNDECIDED ? 0 : clumps->queued;
}

/* How many are to be learned beside another example, given a draw from [0, 1). */
uint32_t clumps_due(const Clumps *clumps, double chance);
/* Whether the oldest must be learned now, to make room. */
bool clumps_overflow(const Clumps *clumps);

/* The oldest, which is valid until the next is set aside. It must be checked before it is used. */
Example clumps_take(Clumps *clumps);

/* Removes the chosen examples, copies included, and returns how many those were. */
uint32_t clumps_remove(Clumps *clumps, bool (*chosen)(const Example *example, const void *context),
                       const void *context);

void clumps_codec(Clumps *clumps, Heap *heap, Codec *codec);

#endif
