/* Standardises one stream of numbers online, whatever its units.
 *
 * It keeps a slowly forgetting mean and deviation, on which one wild value has a bounded effect.
 * Forgetting alone would take some 100,000 values to follow a thousandfold drop in scale, so it
 * also watches the size of the changes from one value to the next, and starts afresh when they stay
 * far from the usual. Trends, rare spikes and flags that seldom flip leave that size as it was. */
#ifndef COPPICE_DATA_SCALER_H
#define COPPICE_DATA_SCALER_H

#include <math.h>

#include "base/codec.h"
#include "base/maths.h"

/* A zeroed Scaler has seen nothing. */
typedef struct {
    double count, mean, deviation;
    double inverse; /* of the deviation, or 0 */
    double last;
    float usual;       /* the mean of log2 |change| */
    float drift;       /* how far that has lately been from the usual */
    uint32_t changes;  /* values that differed from the one before, up to a horizon */
    uint32_t restarts; /* recent ones; each makes the next need more evidence */
    uint32_t absurd;   /* such values in a row */
    float spike;       /* for a target: log2 of the size of its recent spikes, */
    uint32_t spikes;   /* how many there have been, */
    uint32_t calm;     /* and the values since the last */
} Scaler;

/* True if the scale has changed for good, so that earlier values no longer fit it. */
bool scaler_observe(Scaler *scaler, double value);

/* The same for a target. Rare large values that keep coming, such as big claims, are what its user
 * most wants predicted, so they widen the scale until they fit. In an input they are more often
 * codes such as 9999, which would flatten the rest. */
bool scaler_observe_target(Scaler *scaler, double value);

/* Deviations from the mean, within [-limit, limit]. */
static inline double scaler_scale(const Scaler *scaler, double value, double limit) {
    double gap = value - scaler->mean;
    if (scaler->inverse == 0) {
        return scaler->count == 0 ? 0 : (gap > 0) - (gap < 0);
    }
    return maths_clamp(gap * scaler->inverse, -limit, limit);
}

/* Whether a target is so far out that it must be a fault, or the start of a new scale. */
static inline bool scaler_finds_wild(const Scaler *scaler, double value) {
    static const double WILD = 100; /* deviations */
    return scaler->changes > 30 && fabs(scaler_scale(scaler, value, WILD)) == WILD;
}

/* The inverse of scaler_scale; always finite. */
double scaler_unscale(const Scaler *scaler, double scaled);

void scaler_codec(Scaler *scaler, Codec *codec);

#endif
