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
#include "base/heap.h"

enum { MIXER_MOST_TERMS = 12, MIXER_MOST_WEIGHT = 8 };

typedef struct {
    float *opinion; /* the caller's, with a value for every output; NULL leaves the term out */
    double weight, start;
} MixerTerm;

typedef struct {
    double decay, prior;
    bool positive;    /* no weight may fall below 0 */
    bool heeds_noise; /* see mixer_heed_noise */
} MixerPace;

typedef struct {
    MixerPace pace;
    uint32_t count;
    MixerTerm *terms;
    double *curvature; /* the lower triangle of A, row by row */
    double precision;  /* its recent mean */
} Mixer;

/* Every weight starts at 0. False when memory runs out. */
bool mixer_init(Mixer *mixer, Heap *heap, uint32_t count, MixerPace pace);

/* Adds the weighted sum to `out`. */
void mixer_add(const Mixer *mixer, uint32_t outputs, float *out);

/* `error` is the loss's gradient at the sum, and `curvature` its second derivative there, output by
 * output. For a softmax, `curvature` is the probabilities. */
void mixer_learn(Mixer *mixer, uint32_t outputs, const double *error, const double *curvature,
                 bool softmax, double weight);

/* For numbers, given 1 / the errors' variance. Curvature from a time of far smaller errors would
 * hold the weights still long after they had stopped being right, so this scales it down. */
void mixer_heed_noise(Mixer *mixer, double precision);

void mixer_codec(Mixer *mixer, Codec *codec);

#endif
