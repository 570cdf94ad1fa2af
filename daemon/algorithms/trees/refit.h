/* Fits a forest by gradient boosting (Friedman, 2002), a column or a tree at a time.
 *
 * It reads a fixed run of the ring's rows while newer ones arrive. Each tree's splits come from a
 * random part of the rows and columns, and for one output; its values come from all the rows, and
 * are Newton steps for every output. */
#ifndef COPPICE_ALGORITHMS_TREES_REFIT_H
#define COPPICE_ALGORITHMS_TREES_REFIT_H

#include "algorithms/trees/grower.h"

/* The rows to learn from. A row of the ring is its weight, its label (a class's index, or a number
 * for each output), then its columns. */
typedef struct {
    RowRing ring;
    bool classes;
    uint32_t outputs;
    uint32_t label_width;
    bool *levels; /* for each column, as in Bins */
} Dataset;

enum { DATASET_WEIGHT, DATASET_LABEL };

static inline uint32_t dataset_columns(const Dataset *data) {
    return data->ring.width - DATASET_LABEL - data->label_width;
}

static inline float *dataset_at(const Dataset *data, uint32_t column, uint32_t age) {
    return row_ring_at(&data->ring, DATASET_LABEL + data->label_width + column, age);
}

typedef struct {
    uint32_t rows, trees;
    uint64_t seed;
    float bearable; /* a larger error in a number pulls no harder (Huber's loss) */
} RefitPlan;

/* A zeroed Refit is idle. */
typedef struct {
    RefitPlan plan; /* it is idle while this has no rows */
    uint32_t since; /* rows that have arrived since it began; the caller counts them */
    uint32_t binned_columns;
    Forest forest;
    float *scores; /* for each row, the newest first */

    uint8_t *binned;
    float *gradients, *curvatures; /* of the loss at each score */
    uint8_t *leaves;
    Pull *pulls;
    uint32_t *left_out; /* the rows that have no pull */
    Grower grower;
} Refit;

bool refit_begin(Refit *refit, const Dataset *data, RefitPlan plan);

/* Bins one column, or grows one tree. */
bool refit_advance(Refit *refit, const Dataset *data);

static inline uint32_t refit_progress(const Refit *refit) {
    return refit->binned_columns + refit->forest.tree_count;
}

static inline bool refit_is_done(const Refit *refit) {
    return refit->forest.tree_count >= refit->plan.trees;
}

/* A count of the work done, in units of about a nanosecond. */
double refit_cost(const Refit *refit);

void refit_codec(Refit *refit, const Dataset *data, Codec *codec);

#endif
