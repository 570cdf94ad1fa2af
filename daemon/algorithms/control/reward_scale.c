#include "algorithms/control/reward_scale.h"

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

double reward_scale_value(const RewardScale *scale, float output) {
    return bounded(scale->offset + scale->unit * output);
}

/* Returns false if all that was learned about values must be dropped. */
static bool screen(RewardScale *scale, double *reward) {
    double deviation = scale->rewards.deviation;
    bool moved = scaler_observe(&scale->rewards, *reward);
    /* Only dropping a wild value from among the first few shrinks the deviation so fast. */
    moved |= scale->rewards.deviation < deviation / 16;
    *reward = bounded(scale->rewards.absurd ? scale->rewards.mean : *reward);
    return !moved && scale->count > 0;
}

static double settled(double square) {
    return square > LEAST_SQUARE ? square : 0;
}

static void observe(RewardScale *scale, const Transition *transition, double error) {
    scale->count += scale->count < HASTE * LONG_RUN;
    double slow = maths_clamp(HASTE / scale->count, 0, 1);
    double quick = 1 / maths_clamp(scale->count, 1, RECENT);
    double gap = bounded(transition->before + error) - scale->target_mean;
    scale->target_mean += slow * gap;
    scale->target_variance = settled((1 - slow) * (scale->target_variance + slow * gap * gap));
    scale->error_square = settled((1 - slow) * scale->error_square + slow * error * error);
    scale->error_size = settled((1 - quick) * scale->error_size + quick * fabs(error));
    scale->ending = settled((1 - quick) * scale->ending + quick * (1 - transition->discount));
}

/* Values that start too high draw the agent to states that it has not seen, so they are left to
 * sink slowly. Values that start too low hold it back, so where rewards are positive the offset
 * climbs faster: raising it removes only `ending` as much error, and the rate makes up for that. */
static double offset_rate(const RewardScale *scale) {
    double climb = scale->rewards.mean > 0 ? CLIMB_RATE : 0;
    return OFFSET_RATE + climb / maths_clamp(scale->ending, LEAST_ENDING, 1);
}

Verdict reward_scale_judge(RewardScale *scale, Transition transition) {
    if (!screen(scale, &transition.reward)) {
        /* One early penalty must not make every unseen state look bad. */
        double guess = transition.reward < 0 && transition.discount > 0 ? 0 : transition.reward;
        *scale = (RewardScale){
            .rewards = scale->rewards, .count = 1, .offset = guess, .target_mean = guess};
        return (Verdict){.rescale = 0};
    }
    double error = transition.reward + transition.discount * transition.after - transition.before;
    double most = scale->error_square > 0 ? WINSOR * sqrt(scale->error_square) : LARGEST;
    error = bounded(maths_clamp(error, -most, most));
    observe(scale, &transition, error);
    if (scale->error_square == 0) {
        return (Verdict){.rescale = 1};
    }
    double typical = sqrt(scale->error_square), spread = sqrt(scale->target_variance);
    double unit = bounded(spread > typical ? spread : typical);
    Verdict verdict = {
        .advantage = maths_clamp(error / typical, -ADVANTAGE_LIMIT, ADVANTAGE_LIMIT),
        .error = maths_clamp(error / unit, -ERROR_LIMIT, ERROR_LIMIT),
        .unrest = maths_clamp(scale->error_size / typical, 0, ADVANTAGE_LIMIT),
        .immediacy = maths_clamp(scale->ending, 0, 1),
        /* Making up for a unit that shrinks would let the weights grow without bound. */
        .rescale = unit > scale->unit ? scale->unit / unit : 1};
    scale->unit = unit;
    scale->offset = bounded(scale->offset + offset_rate(scale) * verdict.error * unit);
    return verdict;
}

void reward_scale_codec(RewardScale *scale, Codec *codec) {
    double *sizes[] = {&scale->count,           &scale->unit,       &scale->error_square,
                       &scale->target_variance, &scale->error_size, &scale->ending};
    scaler_codec(&scale->rewards, codec);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        codec_double(codec, sizes[i]);
        codec_require(codec, *sizes[i] >= 0 && *sizes[i] <= 8 * LARGEST * LARGEST);
    }
    codec_double(codec, &scale->offset);
    codec_double(codec, &scale->target_mean);
    codec_require(codec, fabs(scale->offset) <= LARGEST && fabs(scale->target_mean) <= 2 * LARGEST);
}
