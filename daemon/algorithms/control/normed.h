/* A network of leaky-ReLU features with layer normalisation, in its root-mean-square form (Zhang
 * and Sennrich 2019). Each feature is centred on its running mean before it reaches the outputs.
 * That keeps a lesson in one state from moving every other state alike, and lets a feature be
 * replaced without moving the mean output. */
#ifndef COPPICE_ALGORITHMS_CONTROL_NORMED_H
#define COPPICE_ALGORITHMS_CONTROL_NORMED_H

#include "algorithms/network/tester.h"

typedef struct {
    Network network;
    Tester tester;
    float spread;
    float *mean; /* of each feature */

    /* From the last normed_forward. */
    float *centred; /* what the output weights multiply: the features, then the bias's 1 */
    float inverse;  /* of the root mean square of the features' sums */
} Normed;

/* `number` tells it from the other of its learner's two networks. Input weights are drawn within
 * `spread`; normalisation undoes their size, so smaller ones simply learn faster. */
bool normed_init(Normed *normed, const Setup *setup, uint32_t features, uint32_t number,
                 float spread);

/* Fills network.result. */
void normed_forward(Normed *normed, const Vector *x);

/* Sets network.delta to the gradient at the features' sums, given that at the outputs. */
void normed_backward(Normed *normed, const float *slope);

/* Multiplies every output by `factor`. */
void normed_rescale(Normed *normed, float factor);

/* Ends a step: updates means and utilities from the last forward pass, which it spoils, and
 * replaces `rate` of the features. With `softmax`, only differences between outputs count. */
void normed_renew(Normed *normed, double rate, bool softmax);

void normed_codec(Normed *normed, Codec *codec);

/* row[j] += factor * change[j] */
static inline void row_add(float *restrict row, float factor, const float *restrict change,
                           size_t width) {
    for (size_t j = 0; j < width; j++) {
        row[j] += factor * change[j];
    }
}

#endif
