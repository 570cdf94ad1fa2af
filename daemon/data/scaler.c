#include "data/scaler.h"

#include <math.h>
#include <string.h>

enum {
    HORIZON = 10000, /* values remembered */
    FIRST_CHANGES = 6,
    SETTLED = 256, /* changes */
    ABSURD_RUN = 4,
    MOST_RESTARTS = 6,
    /* Spikes are real after this many of one size, spaced by so many values. */
    REAL_SPIKES = 4,
    LEAST_CALM = 10,
    MOST_CALM = 2000
};

/* Squares stay normal between SMALLEST and LARGEST. Nothing measured is as large as ABSURD. */
static const double LARGEST = 1e150, SMALLEST = 1e-145, ABSURD = 1e30;
/* In deviations: a value that needs no care, the most it counts for, and one that is out of place.
 */
static const double ORDINARY = 4, WINSOR = 8, FAR = 128;
/* In deviations: the least that starts a series of spikes, and the most that can belong to one. */
static const double LEAST_SPIKE = 32, MOST_SPIKE = 1e4;
/* In doublings: the most that one change counts for, and the drift that means a new scale. */
static const float SURPRISE_LIMIT = 12, DRIFT_LIMIT = 5;

/* log2 of a positive number, to within 0.09, read off its bits. */
static float rough_log(double x) {
    int64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (float)(bits >> 44) * 0x1p-8f - 1023;
}

static double rough_power(float exponent) {
    int64_t bits = (int64_t)((maths_clamp(exponent, -1000, 500) + 1023) * 0x1p8) << 44;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static void restart(Scaler *scaler, double value) {
    *scaler = (Scaler){.count = 1, .mean = value, .last = value, .restarts = scaler->restarts};
}

/* As the very first value, nothing else could show such a number to be a fault. */
static bool is_absurd(const Scaler *scaler, double value) {
    return fabs(value) > ABSURD && fabs(value) > 1e6 * (fabs(scaler->mean) + scaler->deviation);
}

static inline float bound_surprise(float gap) {
    gap = gap < SURPRISE_LIMIT ? gap : SURPRISE_LIMIT;
    return gap > -SURPRISE_LIMIT ? gap : -SURPRISE_LIMIT;
}

/* Whether the values have lately been of another scale, or in another place. */
static inline bool has_moved(Scaler *scaler, double change, bool far) {
    static const float SHARES[MOST_RESTARTS + 1] = {0x1p-6f,  0x1p-7f,  0x1p-8f, 0x1p-9f,
                                                    0x1p-10f, 0x1p-11f, 0x1p-12f};
    float surprise = 0;
    if (change > 0 && scaler->changes == 0) {
        scaler->usual = rough_log(change);
        scaler->changes = 1;
    } else if (change > 0) {
        surprise = bound_surprise(rough_log(change) - scaler->usual);
        float share = 1.0f / HORIZON;
        if (scaler->changes < HORIZON) {
            /* While a move is suspected, the usual must not follow it. */
            bool calm = fabsf(scaler->drift) < 1 || scaler->changes < 8 * FIRST_CHANGES;
            scaler->changes++;
            share = calm ? 1 / (float)scaler->changes : share;
        }
        scaler->usual += share * surprise;
    } else if (!far) {
        return false;
    }
    scaler->drift += SHARES[scaler->restarts] * ((far ? SURPRISE_LIMIT : surprise) - scaler->drift);
    return fabsf(scaler->drift) > DRIFT_LIMIT;
}

/* Counts a value, and returns its share in the averages. */
static inline double next_share(Scaler *scaler) {
    if (scaler->count == HORIZON) {
        return 1.0 / HORIZON;
    }
    scaler->restarts -= ++scaler->count == HORIZON && scaler->restarts > 0;
    return 1 / scaler->count;
}

static void accumulate(Scaler *scaler, double gap) {
    double deviation = scaler->deviation, share = next_share(scaler);
    if (fabs(gap) > WINSOR * deviation && deviation > 0) {
        /* An input that is nearly always 0 has ordinary values many deviations out. */
        double typical = rough_power(scaler->usual);
        double limit = WINSOR * (typical > deviation ? typical : deviation);
        gap = maths_clamp(gap, -limit, limit);
    }
    scaler->mean += share * gap;
    deviation = sqrt((1 - share) * (deviation * deviation + share * gap * gap));
    /* The variance of an input that has stopped changing would decay into slow denormals. */
    scaler->deviation = deviation > SMALLEST ? deviation : 0;
    scaler->inverse = deviation > SMALLEST ? 1 / deviation : 0;
}

/* The same where the variance grows by a small factor, whose root a short series then gives. */
static inline void nudge(Scaler *scaler, double gap, double scaled) {
    double share = next_share(scaler), growth = share * ((1 - share) * (scaled * scaled) - 1);
    scaler->mean += share * gap;
    scaler->deviation *= 1 + growth * (0.5 - 0.125 * growth);
    scaler->inverse = 1 / scaler->deviation;
}

static bool start_afresh(Scaler *scaler, double value) {
    scaler->restarts += scaler->restarts < MOST_RESTARTS;
    restart(scaler, value);
    return true;
}

__attribute__((noinline)) static bool observe_unusual(Scaler *scaler, double value) {
    value = maths_clamp(value, -LARGEST, LARGEST);
    if (is_absurd(scaler, value)) {
        if (++scaler->absurd < ABSURD_RUN + scaler->count / 64) {
            return false;
        }
        restart(scaler, value);
        return true;
    }
    scaler->absurd = 0;
    double change = scaler->count > 0 ? fabs(value - scaler->last) : 0;
    if (scaler->changes < FIRST_CHANGES && change > 0 && 64 * change < scaler->deviation) {
        /* A wild value came before there was a scale to judge it by. */
        restart(scaler, scaler->last);
    }
    if (has_moved(scaler, change, fabs(value - scaler->mean) * scaler->inverse > FAR)) {
        return start_afresh(scaler, value);
    }
    accumulate(scaler, value - scaler->mean);
    scaler->last = value;
    return false;
}

bool scaler_observe(Scaler *scaler, double value) {
    double gap = value - scaler->mean, scaled = gap * scaler->inverse;
    if (!(fabs(scaled) < ORDINARY && scaler->changes >= SETTLED &&
          scaler->deviation > 2 * SMALLEST && fabs(value) < LARGEST)) {
        return observe_unusual(scaler, value);
    }
    if (has_moved(scaler, fabs(value - scaler->last), false)) {
        return start_afresh(scaler, value);
    }
    nudge(scaler, gap, scaled);
    scaler->last = value;
    scaler->absurd = 0;
    return false;
}

/* A run of large values is no spike but a change of scale, which scaler_observe follows. */
static bool is_real_spike(Scaler *scaler, double gap) {
    double size = gap * scaler->inverse;
    if (!(size > WINSOR && size < MOST_SPIKE) || scaler->count < 8 * FIRST_CHANGES) {
        scaler->calm += scaler->calm < MOST_CALM;
        return false;
    }
    uint32_t calm = scaler->calm;
    scaler->calm = 0;
    if (scaler->spikes && calm < MOST_CALM && fabsf(rough_log(gap) - scaler->spike) < 2) {
        scaler->spikes += calm >= LEAST_CALM && scaler->spikes < REAL_SPIKES;
        return calm >= LEAST_CALM && scaler->spikes == REAL_SPIKES;
    }
    if (size > LEAST_SPIKE) {
        scaler->spike = rough_log(gap);
        scaler->spikes = 1;
    } else if (calm == MOST_CALM) {
        scaler->spikes = 0;
    }
    return false;
}

bool scaler_observe_target(Scaler *scaler, double value) {
    double gap = fabs(value - scaler->mean);
    if (is_real_spike(scaler, gap) && gap < LARGEST) {
        scaler->deviation = sqrt(scaler->deviation * scaler->deviation + gap * gap / scaler->count);
        scaler->inverse = 1 / scaler->deviation;
    }
    return scaler_observe(scaler, value);
}

double scaler_unscale(const Scaler *scaler, double scaled) {
    return maths_clamp(scaler->mean + scaled * scaler->deviation, -LARGEST, LARGEST);
}

void scaler_codec(Scaler *scaler, Codec *codec) {
    uint32_t count = (uint32_t)scaler->count;
    codec_u32(codec, &count, HORIZON);
    codec_u32(codec, &scaler->changes, HORIZON);
    codec_u32(codec, &scaler->restarts, MOST_RESTARTS);
    codec_u32(codec, &scaler->absurd, HORIZON);
    codec_u32(codec, &scaler->spikes, REAL_SPIKES);
    codec_u32(codec, &scaler->calm, MOST_CALM);
    codec_floats(codec, &scaler->spike, 1);
    codec_double(codec, &scaler->mean);
    codec_double(codec, &scaler->deviation);
    codec_double(codec, &scaler->last);
    codec_floats(codec, &scaler->usual, 1);
    codec_floats(codec, &scaler->drift, 1);
    double deviation = scaler->deviation;
    codec_require(codec, (deviation == 0 || deviation > SMALLEST) && scaler->changes <= count &&
                             deviation <= 4 * LARGEST && fabs(scaler->mean) <= 2 * LARGEST &&
                             fabs(scaler->last) <= LARGEST && fabsf(scaler->usual) < 2000 &&
                             fabsf(scaler->drift) <= DRIFT_LIMIT);
    scaler->count = count;
    scaler->inverse = deviation > 0 ? 1 / deviation : 0;
}
