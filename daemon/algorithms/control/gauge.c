#include "algorithms/control/gauge.h"

#include <math.h>

enum { LONG_RUN = 10000, RECENT = 1000 };

/* Squares of values stay finite, and clear of denormals. */
static const double LARGEST = 1e140, LEAST_SQUARE = 1e-280;
/* The long-run means forget the first steps this many times faster than a plain mean would. */
static const double HASTE = 1.5;
/* In root mean squares: the most that an error counts for in the means, and for the policy. */
static const double WINSOR = 300, ADVANTAGE_LIMIT = 5;
static const double ERROR_LIMIT = 3;
static const double OFFSET_RATE = 0.004, CLIMB_RATE = 0.0012, LEAST_ENDING = 0.01;

static double bounded(double value) {
    return maths_clamp(value, -LARGEST, LARGEST);
}

double gauge_value(const Gauge *gauge, float output) {
    return bounded(gauge->offset + gauge->unit * output);
}

/* Returns false if all that was learned about values must be dropped. */
static bool screen(Gauge *gauge, double *reward) {
    double deviation = gauge->rewards.deviation;
    bool moved = scaler_observe(&gauge->rewards, *reward);
    /* Only dropping a wild value from among the first few shrinks the deviation so fast. */
    moved |= gauge->rewards.deviation < deviation / 16;
    *reward = bounded(gauge->rewards.absurd ? gauge->rewards.mean : *reward);
    return !moved && gauge->count > 0;
}

static double settled(double square) {
    return square > LEAST_SQUARE ? square : 0;
}

static void observe(Gauge *gauge, const Transition *transition, double error) {
    gauge->count += gauge->count < HASTE * LONG_RUN;
    double slow = maths_clamp(HASTE / gauge->count, 0, 1);
    double quick = 1 / maths_clamp(gauge->count, 1, RECENT);
    double gap = bounded(transition->before + error) - gauge->target_mean;
    gauge->target_mean += slow * gap;
    gauge->target_variance = settled((1 - slow) * (gauge->target_variance + slow * gap * gap));
    gauge->error_square = settled((1 - slow) * gauge->error_square + slow * error * error);
    gauge->error_size = settled((1 - quick) * gauge->error_size + quick * fabs(error));
    gauge->ending = settled((1 - quick) * gauge->ending + quick * (1 - transition->discount));
}

/* Values that start too high draw the agent to states that it has not seen, so they are left to
 * sink slowly. Values that start too low hold it back, so where rewards are positive the offset
 * climbs faster: raising it removes only `ending` as much error, and the rate makes up for that. */
static double offset_rate(const Gauge *gauge) {
    double climb = gauge->rewards.mean > 0 ? CLIMB_RATE : 0;
    return OFFSET_RATE + climb / maths_clamp(gauge->ending, LEAST_ENDING, 1);
}

Verdict gauge_judge(Gauge *gauge, Transition transition) {
    if (!screen(gauge, &transition.reward)) {
        /* One early penalty must not make every unseen state look bad. */
        double guess = transition.reward < 0 && transition.discount > 0 ? 0 : transition.reward;
        *gauge =
            (Gauge){.rewards = gauge->rewards, .count = 1, .offset = guess, .target_mean = guess};
        return (Verdict){.rescale = 0};
    }
    double error = transition.reward + transition.discount * transition.after - transition.before;
    double most = gauge->error_square > 0 ? WINSOR * sqrt(gauge->error_square) : LARGEST;
    error = bounded(maths_clamp(error, -most, most));
    observe(gauge, &transition, error);
    if (gauge->error_square == 0) {
        return (Verdict){.rescale = 1};
    }
    double typical = sqrt(gauge->error_square), spread = sqrt(gauge->target_variance);
    double unit = bounded(spread > typical ? spread : typical);
    Verdict verdict = {
        .advantage = maths_clamp(error / typical, -ADVANTAGE_LIMIT, ADVANTAGE_LIMIT),
        .error = maths_clamp(error / unit, -ERROR_LIMIT, ERROR_LIMIT),
        .unrest = maths_clamp(gauge->error_size / typical, 0, ADVANTAGE_LIMIT),
        .immediacy = maths_clamp(gauge->ending, 0, 1),
        /* Making up for a unit that shrinks would let the weights grow without bound. */
        .rescale = unit > gauge->unit ? gauge->unit / unit : 1};
    gauge->unit = unit;
    gauge->offset = bounded(gauge->offset + offset_rate(gauge) * verdict.error * unit);
    return verdict;
}

void gauge_codec(Gauge *gauge, Codec *codec) {
    double *sizes[] = {&gauge->count,           &gauge->unit,       &gauge->error_square,
                       &gauge->target_variance, &gauge->error_size, &gauge->ending};
    scaler_codec(&gauge->rewards, codec);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        codec_double(codec, sizes[i]);
        codec_require(codec, *sizes[i] >= 0 && *sizes[i] <= 8 * LARGEST * LARGEST);
    }
    codec_double(codec, &gauge->offset);
    codec_double(codec, &gauge->target_mean);
    codec_require(codec, fabs(gauge->offset) <= LARGEST && fabs(gauge->target_mean) <= 2 * LARGEST);
}
