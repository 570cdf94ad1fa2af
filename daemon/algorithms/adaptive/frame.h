/* A fixed scale, on which stored values are told apart whatever their offset and unit. */
#ifndef COPPICE_ALGORITHMS_ADAPTIVE_FRAME_H
#define COPPICE_ALGORITHMS_ADAPTIVE_FRAME_H

#include <math.h>

#include "data/scaler.h"

typedef struct {
    double origin, unit;
} Frame;

static inline Frame frame_of(const Scaler *scaler) {
    double size = fabs(scaler->mean) > 1e-140 ? fabs(scaler->mean) : 1;
    return (Frame){scaler->mean, scaler->deviation > 0 ? scaler->deviation : size};
}

/* The frame in the scaler's present deviations from its mean. */
static inline Frame frame_standardised(Frame frame, const Scaler *scaler) {
    return (Frame){(frame.origin - scaler->mean) * scaler->inverse, frame.unit * scaler->inverse};
}

static inline void frame_codec(Frame *frame, Codec *codec) {
    codec_double(codec, &frame->origin);
    codec_double(codec, &frame->unit);
    codec_require(codec, frame->unit > 0);
}

#endif
