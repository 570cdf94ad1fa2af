/* The strongest of the words, tags or levels that are offered. */
#ifndef COPPICE_ALGORITHMS_RANKING_H
#define COPPICE_ALGORITHMS_RANKING_H

#include "data/terms.h"

/* Its text is valid until the learner's next call. */
typedef struct {
    Slice text;
    TermKind kind;
    uint32_t input, output;
    /* In the target's units; for a class, on its log probability less the mean of them all. */
    double effect;
    uint64_t count; /* examples that had it */
} TermEffect;

/* Set `list` and `room`, and zero the rest. The list is in descending order of size. */
typedef struct {
    TermEffect *list;
    uint32_t room, count;
    bool by_evidence; /* an effect counts for more the more examples bear it out */
} Ranking;

void ranking_offer(Ranking *ranking, TermEffect effect);

/* Puts what was ranked by evidence in order of size. */
void ranking_sort(Ranking *ranking);

#endif
