/* Probabilities as ordered integers, and a histogram of them. Both are as fine near 0 and near 1 as
 * floating point is near 0, so they tell a rare class's small probabilities apart. */
#ifndef COPPICE_ENGINE_ODDS_H
#define COPPICE_ENGINE_ODDS_H

#include "base/codec.h"
#include "base/heap.h"

/* The lesser of p and 1 - p, down to 2^-65, with 25 bits of its mantissa. */
typedef uint32_t Odds;

Odds odds_of(double probability);
/* The least probability that has these odds. */
double odds_probability(Odds odds);

/* There are 16 bins for each halving of p, or of 1 - p, down to 2^-33. The first is for 0 alone,
 * which is what a class is given until its first example. */
enum { ODDS_PAGE_BINS = 16, ODDS_PAGES = 64, ODDS_BINS = ODDS_PAGES * ODDS_PAGE_BINS };

uint32_t odds_bin(Odds odds);
/* The least probability in a bin; 1 for ODDS_BINS. */
double odds_edge(uint32_t bin);

/* A generation ends once it has this many members of the class, and as many other examples. */
enum { GENERATION_MEMBERS = 100 };

/* Each pair counts the other examples, then the members of the class. */
typedef struct {
    uint32_t current[2], previous[2];
    uint64_t older[2];
} OddsBin;

/* One class's examples by the probability that it was given, and by generation. A generation is as
 * long as the class is rare. Zeroed, it is empty. */
typedef struct {
    OddsBin *pages[ODDS_PAGES]; /* NULL while empty */
    uint32_t current[2];        /* over all bins */
} OddsHistogram;

/* False when memory runs out. */
bool odds_count(OddsHistogram *histogram, Heap *heap, Odds odds, bool member);
void odds_codec(OddsHistogram *histogram, Heap *heap, Codec *codec);

#endif
