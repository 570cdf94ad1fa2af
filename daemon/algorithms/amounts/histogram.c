#include "algorithms/amounts/histogram.h"

#include <math.h>

#include "base/maths.h"

/* A value's place is log(1 + |value| / NEAR) / GROWTH bins from the middle, which reaches 180. */
static const double NEAR = 0.3, GROWTH = 0.1, MIDDLE = HISTOGRAM_BINS / 2.0;

void histogram_add(Histogram *histogram, double value, float weight, float keep) {
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        float mass = keep * histogram->masses[bin];
        histogram->masses[bin] = mass > 1e-9f ? mass : 0;
    }
    double place = MIDDLE + copysign(maths_log(1 + fabs(value) / NEAR) / GROWTH, value);
    histogram->masses[(int)maths_clamp(place, 0, HISTOGRAM_BINS - 1)] += weight;
}

static double edge_of(int bin) {
    double away = bin - MIDDLE;
    return copysign(NEAR * (maths_exp(GROWTH * fabs(away)) - 1), away);
}

double histogram_quantile(const Histogram *histogram, double level) {
    double total = 0, below = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        total += histogram->masses[bin];
    }
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        double mass = histogram->masses[bin];
        if (mass > 0 && below + mass >= level * total) {
            double low = edge_of(bin), high = edge_of(bin + 1);
            return maths_clamp(low + (level * total - below) / mass * (high - low), low, high);
        }
        below += mass;
    }
    return 0;
}

void histogram_codec(Histogram *histogram, Codec *codec) {
    codec_floats(codec, histogram->masses, HISTOGRAM_BINS);
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        codec_require(codec, histogram->masses[bin] >= 0 && histogram->masses[bin] < 1e12f);
    }
}
