#include "algorithms/adaptive/weighting.h"

#include <math.h>

#include "base/maths.h"

static const double WEIGHT_HORIZON = 5000, WIDEST = 1000, LARGEST = 1e150;
/* A weight far below the usual one lowers it by this factor, in case that came from a fault. */
static const double FALL = 0.9;
static const double CAUTION = 3, HEAVIEST_KEPT = 0.9999, LIKE = 1.25;

Weight weighting_observe(Weighting *weighting, double weight) {
    weight = fmin(weight, LARGEST);
    double usual = weighting->count > 0 ? weighting->usual : weight, last = weighting->last;
    weighting->count = fmin(weighting->count + 1, WEIGHT_HORIZON);
    usual += (fmin(weight, WIDEST * usual) - usual) / weighting->count;
    weighting->usual = weight * WIDEST < usual ? FALL * usual : usual;
    weighting->last = weight;

    double relative = maths_clamp(weight / usual, 1 / WIDEST, WIDEST);
    double heaviest = maths_clamp(HEAVIEST_KEPT * weighting->heaviest, 1, WIDEST);
    double cautious = fmin(relative, CAUTION * heaviest);
    weighting->heaviest = fmax(heaviest, cautious);
    return (Weight){(float)relative, (float)cautious, weight < LIKE * last && last < LIKE * weight};
}

void weighting_codec(Weighting *weighting, Codec *codec) {
    codec_double(codec, &weighting->count);
    codec_double(codec, &weighting->usual);
    codec_double(codec, &weighting->heaviest);
    codec_double(codec, &weighting->last);
    codec_require(codec, weighting->count >= 0 && weighting->usual >= 0);
}
