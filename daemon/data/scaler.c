#include "data/scaler.h"

#include <math.h>

#include "base/maths.h"

static const double LARGEST = 1e150, HORIZON = 10000, WINSOR = 10;

void scaler_observe(Scaler *scaler, double value) {
    double gap = maths_clamp(value, -LARGEST, LARGEST) - scaler->mean;
    if (scaler->count >= 8 && scaler->deviation > 0) {
        gap = maths_clamp(gap, -WINSOR * scaler->deviation, WINSOR * scaler->deviation);
    }
    scaler->count += scaler->count < HORIZON;
    double share = 1 / scaler->count;
    scaler->mean += share * gap;
    scaler->deviation =
        sqrt((1 - share) * (scaler->deviation * scaler->deviation + share * gap * gap));
}

double scaler_scale(const Scaler *scaler, double value, double limit) {
    double gap = maths_clamp(value, -LARGEST, LARGEST) - scaler->mean;
    if (scaler->deviation == 0) {
        return scaler->count == 0 ? 0 : (gap > 0) - (gap < 0);
    }
    return maths_clamp(gap / scaler->deviation, -limit, limit);
}

double scaler_unscale(const Scaler *scaler, double scaled) {
    return maths_clamp(scaler->mean + scaled * scaler->deviation, -LARGEST, LARGEST);
}

void scaler_codec(Scaler *scaler, Codec *codec) {
    codec_double(codec, &scaler->count);
    codec_double(codec, &scaler->mean);
    codec_double(codec, &scaler->deviation);
    codec_require(codec, scaler->count >= 0 && scaler->deviation >= 0);
}
