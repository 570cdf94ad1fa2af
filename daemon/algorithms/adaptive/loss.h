/* Compares preferences with a label: by cross-entropy for classes, and for numbers by squared
 * error in the target's deviations, or Huber's loss if the learner is robust. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_LOSS_H
#define COPPICE_ALGORITHMS_ADAPTIVE_LOSS_H

#include "algorithms/adaptive/featuriser.h"
#include "algorithms/adaptive/mixer.h"

/* The recent errors of a prediction are tracked before the echo and after it. */
typedef enum { STAGE_BLEND, STAGE_ECHO, STAGE_COUNT } Stage;

/* Zero it, and set the first two members. */
typedef struct {
    const Featuriser *featuriser;
    const double *robust;        /* the parameter */
    double *spread[STAGE_COUNT]; /* for each number, the recent mean error */

    /* From the last loss_compare. */
    double *slope;     /* the preferences, or for classes their probabilities, less the label */
    double *curvature; /* for classes, the probabilities */
    float *gradient;   /* padded for the kernels; also scratch */
} Loss;

bool loss_grow(Loss *loss);

/* One output of a label, as a preference or a probability. */
double loss_wanted(const Loss *loss, const double *label, uint32_t output);

/* Whether a target is so far out that it must be a fault, or the start of a new scale. */
bool loss_is_wild(const Loss *loss, const double *label);

/* The error beyond which a number pulls no harder. */
double loss_bearable(const Loss *loss, uint32_t output);

void loss_compare(Loss *loss, const float *preferences, const double *label);

/* Compares, and returns `weight` times the gradient at the preferences. */
const float *loss_gradient(Loss *loss, const float *preferences, const double *label, float weight);

/* Compares, and returns the cross-entropy, or the squared error beside the recent one. */
double loss_value(Loss *loss, const float *preferences, const double *label);

/* The same, but by Huber's loss if the learner is robust. */
double loss_borne(Loss *loss, const float *preferences, const double *label);

/* These two follow loss_compare: with a stage's result, and with the mixer's sum. */
void loss_track_spread(Loss *loss, Stage stage);
void loss_teach_mixer(Loss *loss, Mixer *mixer, Stage stage, double weight);

void loss_codec(Loss *loss, Codec *codec);

#endif
