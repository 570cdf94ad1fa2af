#include "algorithms/ranking.h"

#include <math.h>

#include "base/maths.h"

static double strength(const Ranking *ranking, const TermEffect *effect) {
    return fabs(effect->effect) * (ranking->by_evidence ? maths_log(1 + (double)effect->count) : 1);
}

void ranking_offer(Ranking *ranking, TermEffect effect) {
    if (effect.effect == 0 || !isfinite(effect.effect)) {
        return;
    }
    double own = strength(ranking, &effect);
    uint32_t at = ranking->count;
    ranking->count += ranking->count < ranking->room;
    for (; at > 0 && strength(ranking, &ranking->list[at - 1]) < own; at--) {
        if (at < ranking->room) {
            ranking->list[at] = ranking->list[at - 1];
        }
    }
    if (at < ranking->room) {
        ranking->list[at] = effect;
    }
}

void ranking_sort(Ranking *ranking) {
    uint32_t count = ranking->count;
    ranking->count = 0;
    ranking->by_evidence = false;
    for (uint32_t i = 0; i < count; i++) {
        ranking_offer(ranking, ranking->list[i]);
    }
}
