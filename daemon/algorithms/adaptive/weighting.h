/* Reads an example's weight as a count of like rows, beside the usual count. Multiplying every
 * weight by one factor then changes nothing. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_WEIGHTING_H
#define COPPICE_ALGORITHMS_ADAPTIVE_WEIGHTING_H

#include "base/codec.h"

/* A zeroed Weighting has seen nothing. */
typedef struct {
    double count, usual; /* of the recent weights, and their mean */
    double heaviest;     /* of the recent `cautious` ones */
    double last;
} Weighting;

typedef struct {
    float relative; /* to the usual weight, within a factor of 1,000 */
    /* The same, but held down unless such weights have come before. It is for whatever corrects the
     * experts: if both took one heavy example in full, together they would step past its label. */
    float cautious;
    bool in_series; /* it weighs about as much as the one before, so it may follow on from that */
} Weight;

Weight weighting_observe(Weighting *weighting, double weight);

void weighting_codec(Weighting *weighting, Codec *codec);

#endif
