/* Sorts one column's values into bins that a byte can number. Levels have fewer, so that a set of
 * them fits in a word. */
#ifndef COPPICE_ALGORITHMS_TREES_BINS_H
#define COPPICE_ALGORITHMS_TREES_BINS_H

#include "algorithms/trees/row_ring.h"

enum { BIN_MISSING = 0, BINS = 256, LEVEL_BINS = 64, BINS_MOST_EDGES = BINS - 2 };

typedef struct {
    bool levels;    /* the values are indexes from 0, in no order, and each has a bin to itself */
    uint32_t count; /* from 2, with the bin of missing values */
    float edges[BINS_MOST_EDGES]; /* of numbers, ascending; a value above one is in a later bin */
} Bins;

/* Makes up to `most` bins for a sample of values, none of them missing, which it sorts. */
void bins_place(Bins *bins, bool levels, uint32_t most, float *values, uint32_t count);

uint8_t bins_find(const Bins *bins, float value);

void bins_codec(Bins *bins, Codec *codec);

#endif
