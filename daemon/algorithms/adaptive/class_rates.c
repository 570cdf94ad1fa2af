#include "algorithms/adaptive/class_rates.h"

#include <math.h>

#include "base/maths.h"

/* The prior is worth about so many labels of a rare class. */
static const double DECAY = 0.9998, PRIOR = 5, MOST_OFFSET = 1;

bool class_rates_grow(ClassRates *rates, Heap *heap, uint32_t classes) {
    bool grown = HEAP_RESERVE(heap, rates->offsets, classes) &&
                 HEAP_RESERVE(heap, rates->curvature, classes);
    rates->count = grown ? classes : rates->count;
    return grown;
}

void class_rates_adjust(const ClassRates *rates, float *preferences) {
    for (uint32_t o = 0; o < rates->count; o++) {
        preferences[o] += rates->offsets[o];
    }
}

void class_rates_learn(ClassRates *rates, const double *probabilities, uint32_t label,
                       double weight) {
    for (uint32_t o = 0; o < rates->count; o++) {
        double chance = probabilities[o], offset = rates->offsets[o];
        double curvature = DECAY * rates->curvature[o] + weight * chance * (1 - chance);
        double gradient = weight * (chance - (o == label)) + (1 - DECAY) * PRIOR * offset;
        /* The other classes move the other way, which makes up the rest of the step. */
        offset -= (1 - 1.0 / rates->count) * gradient / (curvature + PRIOR);
        offset = maths_clamp(offset, -MOST_OFFSET, MOST_OFFSET);
        rates->offsets[o] = fabs(offset) > 1e-9 ? (float)offset : 0;
        rates->curvature[o] = curvature > 1e-9 ? curvature : 0;
    }
}

void class_rates_codec(ClassRates *rates, Codec *codec) {
    codec_floats(codec, rates->offsets, rates->count);
    codec_doubles(codec, rates->curvature, rates->count);
    for (uint32_t o = 0; o < rates->count; o++) {
        codec_require(codec, fabsf(rates->offsets[o]) <= MOST_OFFSET && rates->curvature[o] >= 0);
    }
}
