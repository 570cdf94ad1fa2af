/* Learns a weighted sum of a few opinions by online Newton steps that slowly forget.
 *
 * With g the loss's gradient in the weights w and H its curvature, each step is
 *
 *     A <- decay A + H,    w <- w - (A + prior I)^-1 (g + (1 - decay) prior (w - start))
 *
 * The weights need not sum to 1, so they also mend too much or too little confidence. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_MIXER_H
#define COPPICE_ALGORITHMS_ADAPTIVE_MIXER_H

#include "base/codec.h"

enum { MIXER_OPINIONS = 3 };

typedef struct {
    double start;
    double weights[MIXER_OPINIONS];
    double curvature[MIXER_OPINIONS][MIXER_OPINIONS];
    float *opinions[MIXER_OPINIONS]; /* the caller's; each has a value for every output */
} Mixer;

void mixer_init(Mixer *mixer, double start);

/* Adds the weighted sum to `out`. */
void mixer_add(const Mixer *mixer, uint32_t outputs, float *out);

/* `error` is the loss's gradient at the sum, and `bend` its second derivative there, output by
 * output. For a softmax, `bend` is the probabilities. */
void mixer_learn(Mixer *mixer, uint32_t outputs, const double *error, const double *bend,
                 bool softmax, double weight);

void mixer_codec(Mixer *mixer, Codec *codec);

#endif
