#include "data/scaler.h"

#include <math.h>
#include <string.h>

enum {
    HORIZON = 10000, /* values remembered */
    FIRST_CHANGES = 6,
    ABSURD_RUN = 4,
    MOST_RESTARTS = 6
};

/* Squares stay finite below LARGEST. Nothing measured is as large as ABSURD. */
static const double LARGEST = 1e150, ABSURD = 1e30;
/* In deviations: the most that a value counts for, and where it no longer belongs at all. */
static const double WINSOR = 8, FAR = 128;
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

/* Whether the values have lately been of another scale, or in another place. */
static bool has_moved(Scaler *scaler, double change, bool far) {
    float surprise = far ? SURPRISE_LIMIT : 0;
    if (change > 0) {
        float gap = rough_log(change) - scaler->usual;
        if (scaler->changes > 0) {
            gap = gap < SURPRISE_LIMIT ? gap : SURPRISE_LIMIT;
            gap = gap > -SURPRISE_LIMIT ? gap : -SURPRISE_LIMIT;
            surprise = far ? surprise : gap;
        }
        scaler->changes += scaler->changes < HORIZON;
        /* While a move is suspected, the usual must not follow it. */
        bool calm = fabsf(scaler->drift) < 1 || scaler->changes < 8 * FIRST_CHANGES;
        scaler->usual += gap / (calm ? (float)scaler->changes : HORIZON);
    } else if (!far) {
        return false;
    }
    scaler->drift += (surprise - scaler->drift) / (float)(64 << scaler->restarts);
    return fabsf(scaler->drift) > DRIFT_LIMIT;
}

static void accumulate(Scaler *scaler, double value) {
    double gap = value - scaler->mean, deviation = scaler->deviation;
    if (fabs(gap) > WINSOR * deviation && deviation > 0) {
        /* An input that is nearly always 0 has ordinary values many deviations out. */
        double typical = rough_power(scaler->usual);
        double limit = WINSOR * (typical > deviation ? typical : deviation);
        gap = maths_clamp(gap, -limit, limit);
    }
    double share = 1.0 / HORIZON;
    if (scaler->count < HORIZON) {
        share = 1 / ++scaler->count;
        scaler->restarts -= scaler->count == HORIZON && scaler->restarts > 0;
    }
    scaler->mean += share * gap;
    double variance = (1 - share) * (deviation * deviation + share * gap * gap);
    /* The variance of an input that has stopped changing would decay into slow denormals. */
    scaler->deviation = variance > 1e-290 ? sqrt(variance) : 0;
    scaler->inverse = variance > 1e-290 ? 1 / scaler->deviation : 0;
    scaler->last = value;
}

bool scaler_observe(Scaler *scaler, double value) {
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
        scaler->restarts += scaler->restarts < MOST_RESTARTS;
        restart(scaler, value);
        return true;
    }
    accumulate(scaler, value);
    return false;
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
    codec_double(codec, &scaler->mean);
    codec_double(codec, &scaler->deviation);
    codec_double(codec, &scaler->last);
    codec_floats(codec, &scaler->usual, 1);
    codec_floats(codec, &scaler->drift, 1);
    double deviation = scaler->deviation;
    codec_require(codec, (deviation == 0 || deviation > 1e-146) && deviation <= 4 * LARGEST &&
                             fabs(scaler->mean) <= 2 * LARGEST && fabs(scaler->last) <= LARGEST &&
                             fabsf(scaler->usual) < 2000 && fabsf(scaler->drift) <= DRIFT_LIMIT);
    scaler->count = count;
    scaler->inverse = deviation > 0 ? 1 / deviation : 0;
}
