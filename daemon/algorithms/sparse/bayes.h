/* Multinomial naive Bayes over the terms of texts, kept in the sparse model's table. It makes more
 * of a class's first few examples than regression does, and errs in other ways.
 *
 * A term's `frequency` in a class is log(1 + the sum of its values there / the smoothing), so a
 * class in which it never came needs no weight. */
#ifndef COPPICE_ALGORITHMS_SPARSE_BAYES_H
#define COPPICE_ALGORITHMS_SPARSE_BAYES_H

#include "algorithms/sparse/sparse.h"

/* Terms are far from independent, so the logits are tempered. */
static const double BAYES_SMOOTHING = 0.005, BAYES_TEMPER = 1.0 / 3;

/* The logit that a class loses for each unit of a known term's value. */
static inline double bayes_cost(const Sparse *sparse, uint32_t output) {
    return maths_log(sparse->outputs[output].mass +
                     BAYES_SMOOTHING * ((double)sparse->vocabulary + 1));
}

static inline void bayes_count(SparseWeight *weight, double value) {
    weight->frequency = (float)maths_log(maths_exp(weight->frequency) + value / BAYES_SMOOTHING);
}

#endif
