/* Keeps each class's mean probability near its share of the labels.
 *
 * A sum of logits has no such property of its own: trees are too sure that a rare class will not
 * come, and so is any mean of logits that disagree. An offset for each class makes up for it, and
 * is learned by the online Newton steps of mixer.h, with a diagonal curvature. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_CLASS_RATES_H
#define COPPICE_ALGORITHMS_ADAPTIVE_CLASS_RATES_H

#include "base/codec.h"
#include "base/heap.h"

/* A zeroed ClassRates has no classes, and changes nothing. */
typedef struct {
    uint32_t count;
    float *offsets; /* in logits */
    double *curvature;
} ClassRates;

bool class_rates_grow(ClassRates *rates, Heap *heap, uint32_t classes);

void class_rates_adjust(const ClassRates *rates, float *preferences);

/* `probabilities` are those of the adjusted preferences. */
void class_rates_learn(ClassRates *rates, const double *probabilities, uint32_t label,
                       double weight);

void class_rates_codec(ClassRates *rates, Codec *codec);

#endif
