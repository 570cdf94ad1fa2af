/* Two policies, judged on the same decisions of a log. It goes with a Comparison, whose windows it
 * shares, and which holds the test. */
#ifndef COPPICE_ENGINE_DUEL_H
#define COPPICE_ENGINE_DUEL_H

#include "engine/comparison.h"
#include "engine/estimate.h"

enum { SIDE_CHALLENGER, SIDE_CHAMPION, DUEL_SIDES };

/* Zeroed, it is ready. */
typedef struct {
    Evidence older[DUEL_SIDES], newer[DUEL_SIDES];
} Duel;

/* `tails` must not yet have the decision's reward. */
void duel_add(Duel *duel, Comparison *comparison, const Trial trials[DUEL_SIDES],
              const Tails *tails);

/* A loss is a reward negated. There is no verdict unless the log supports both policies. */
Standing duel_standing(const Duel *duel, const Comparison *comparison);

void duel_codec(Duel *duel, Codec *codec);

#endif
