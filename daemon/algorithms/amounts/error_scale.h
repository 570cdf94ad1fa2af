/* Learns how large a row's error will be beside the usual one. The logarithm of that ratio is a
 * linear model, fitted by the likelihood of Laplace errors, with a step size for each weight. */
#ifndef COPPICE_ALGORITHMS_AMOUNTS_ERROR_SCALE_H
#define COPPICE_ALGORITHMS_AMOUNTS_ERROR_SCALE_H

#include "data/encoder.h"

/* What is known of one output's error before the label comes. */
typedef struct {
    const Vector *x;
    uint32_t output;
    double prediction; /* in deviations from the mean target */
    double unrest;     /* the logarithm of the latest errors' size beside what was expected */
} ErrorClues;

typedef struct {
    float weight, squares;
} ScaleWeight;

/* Zeroed, it gives 1 for every row. Inputs and outputs share its places by a hash. */
typedef struct {
    ScaleWeight *weights;
} ErrorScale;

bool error_scale_start(ErrorScale *scale, Heap *heap);

double error_scale_predict(const ErrorScale *scale, const ErrorClues *clues);

/* `ratio` is the error's size over the one expected. */
void error_scale_learn(ErrorScale *scale, const ErrorClues *clues, double ratio, double weight);

void error_scale_codec(ErrorScale *scale, Heap *heap, Codec *codec);

#endif
