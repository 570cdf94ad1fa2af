/* Penalised least squares on a stream, as exact as a refit on all the rows.
 *
 * It keeps the weighted means and covariances of its terms and the target, and after each row takes
 * a few sweeps of coordinate descent on them (Friedman, Hastie and Tibshirani, 2010). The penalties
 * are set in standard errors, so they fade as the evidence grows and need no tuning. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_LEAST_SQUARES_H
#define COPPICE_ALGORITHMS_ADAPTIVE_LEAST_SQUARES_H

#include "base/codec.h"
#include "base/heap.h"

enum { SQUARES_MOST_TERMS = 96, SQUARES_LARGEST = 1000000 };

typedef struct {
    double mean, with_target; /* the second is a covariance */
    double weight;
    double value; /* the caller's, for the row at hand; within SQUARES_LARGEST of 0 */
} SquaresTerm;

/* A zeroed one has no terms, and predicts 0. */
typedef struct {
    uint32_t count;
    SquaresTerm *terms;
    double *covariances; /* the lower triangle, by rows */
    double mass;         /* the weight of the rows, less what has been forgotten */
    double target_mean;
} LeastSquares;

/* Starts a term afresh, as if it had always been 0. `index` may be `count`, which adds one. */
bool squares_reset_term(LeastSquares *squares, Heap *heap, uint32_t index);

double squares_predict(const LeastSquares *squares);

/* Takes in the row at hand. `keep` is the share of the older rows' weight that remains. */
void squares_observe(LeastSquares *squares, double target, double weight, double keep);

/* Moves the weights towards the best ones. `noise` is the variance of the error in a row of
 * weight 1. */
void squares_solve(LeastSquares *squares, double noise);

/* When reading, the terms have been added. */
void squares_codec(LeastSquares *squares, Codec *codec);

#endif
