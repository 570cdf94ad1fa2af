/* Finds the splits of one tree from histograms of gradients, best leaf first (Ke et al., 2017).
 *
 * With G and H the sums of a node's gradients and curvatures, a split gains the sum over the two
 * children of G^2 / (H + ridge), less the same for their parent (Chen and Guestrin, 2016). */
#ifndef COPPICE_ALGORITHMS_TREES_GROWER_H
#define COPPICE_ALGORITHMS_TREES_GROWER_H

#include "algorithms/trees/forest.h"

enum { GROWER_MOST_COLUMNS = 48 };

/* Four floats, so that adding two is one vector instruction. */
typedef struct {
    float gradient, curvature, count;
    float unused;
} Sums;

typedef struct {
    float gradient, curvature;
    uint32_t row;
} Pull;

/* What one tree is grown from. */
typedef struct {
    const Bins *bins;      /* of every column */
    const uint8_t *binned; /* row by row */
    uint32_t stride;
    const uint32_t *columns; /* those that it may split; at least one */
    uint32_t column_count;
    Pull *pulls; /* are reordered */
    uint32_t pull_count;
    uint8_t *leaves; /* by row; is given the leaf of each pull */
    float ridge;
} Plot;

/* Scratch memory. A zeroed Grower is ready. */
typedef struct {
    Sums *histograms;
    uint32_t starts[GROWER_MOST_COLUMNS + 1]; /* of the columns in a histogram */
    Pull *spare;
    uint32_t depth; /* of the last tree */
} Grower;

/* For up to `bins` in a column. */
bool grower_reserve(Grower *grower, Heap *heap, uint32_t rows, uint32_t columns, uint32_t bins);

/* Writes up to TREE_MOST_NODES, and returns how many. */
uint32_t grower_grow(Grower *grower, const Plot *plot, Node *nodes);

#endif
