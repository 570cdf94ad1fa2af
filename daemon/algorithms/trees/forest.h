/* A sum of trees over binned columns. A node has `width` values, one for each score. */
#ifndef COPPICE_ALGORITHMS_TREES_FOREST_H
#define COPPICE_ALGORITHMS_TREES_FOREST_H

#include "algorithms/trees/bins.h"

enum {
    FOREST_MOST_COLUMNS = 256,
    FOREST_MOST_OUTPUTS = 32,
    FOREST_MOST_TREES = 512,
    TREE_MOST_DEPTH = 12,
    TREE_MOST_LEAVES = 32,
    TREE_MOST_NODES = 2 * TREE_MOST_LEAVES - 1
};

/* A split names the bins that go to its second child. A leaf is its own first child, and sends
 * nothing to a second. So every path can be followed for TREE_MOST_DEPTH steps, many at once, with
 * no branch to mispredict. */
typedef struct {
    uint64_t set; /* of levels; for numbers, only the bin of missing values */
    uint16_t column;
    uint8_t run;   /* of numbers: so many of the lowest bins */
    uint8_t child; /* the first, counted from the root, and the second follows */
} Node;

static inline bool node_takes_second(const Node *node, uint8_t bin) {
    return ((uint8_t)(bin - 1) < node->run) |
           ((bin < LEVEL_BINS) & (node->set >> bin % LEVEL_BINS));
}

/* A zeroed Forest has no trees. The first tree is one leaf: the score before any input is known. */
typedef struct {
    uint32_t outputs, width; /* two classes share one score, the second's log odds */
    uint32_t column_count, tree_count;
    Bins *columns;
    uint32_t *roots; /* where each tree starts, and where the last ends */
    Node *nodes;
    float *values; /* inner nodes have them too, for explanations */
} Forest;

/* Empties it, for these outputs and columns. */
bool forest_reset(Forest *forest, Heap *heap, uint32_t outputs, bool classes, uint32_t columns);

/* Makes room for a tree at roots[tree_count]. */
bool forest_reserve(Forest *forest, Heap *heap);

/* Counts the tree that was written there. */
static inline void forest_add(Forest *forest, uint32_t nodes) {
    forest->roots[forest->tree_count + 1] = forest->roots[forest->tree_count] + nodes;
    forest->tree_count++;
}

static inline float *forest_values(const Forest *forest, uint32_t tree, uint32_t node) {
    return forest->values + (size_t)(forest->roots[tree] + node) * forest->width;
}

static inline uint8_t tree_descend(const Node *root, uint8_t at, const uint8_t *binned) {
    return (uint8_t)(root[at].child + node_takes_second(&root[at], binned[root[at].column]));
}

/* Adds the scores of the trees from `first` up to `end`. */
void forest_score(const Forest *forest, const uint8_t *binned, uint32_t first, uint32_t end,
                  float *scores);

/* Explains the sum of the scores of the first `trees`, each times its factor. A column is given the
 * change in value at every split on it along the row's paths (Saabas, 2014). Returns the rest. */
double forest_explain(const Forest *forest, const uint8_t *binned, uint32_t trees,
                      const double *factors, double *by_column);

/* The forest may have up to `outputs` and `columns`. */
void forest_codec(Forest *forest, Heap *heap, uint32_t outputs, bool classes, uint32_t columns,
                  Codec *codec);

#endif
