#include "engine/loss_watch.h"

#include <math.h>

#include "base/maths.h"

enum { FIRST_BLOCK = 32, SCALE_BITS = 3, HORIZON = 1000, YOUTH = 512, SILENCE = 2048 };

/* In deviations. With each block's part limited, no fewer than four can raise an alarm, so neither
 * an outlier nor one example of a rare class does. */
static const double ALLOWANCE = 1, MOST_EVIDENCE = 3, ALARM = 7;
/* A deviation counts as at least these shares of the mean and of the prior's loss, so that a rise
 * too small to matter is no alarm however steady the loss was. */
static const double LEAST_OF_MEAN = 0.1, LEAST_OF_PRIOR = 0.01;
static const double BLOCK_HORIZON = 32, FEWEST_BLOCKS = 4, LARGEST_JUMP = 8, WARY_PACE = 0.25;
/* One wild target may raise a mean only so many times over, or it would deafen the watch. */
static const double WILDEST = 1000, LARGEST = 1e100, NEGLIGIBLE = 1e-100;
/* As multiples of the prior's loss, and then in lumps. */
static const double FALLEN = 1.1, RECOVERED = 1.02, LAGGING_BLOCKS = 12, LEAST_EXCESS = 4;
static const double LUMP_HORIZON = 8, LUMP_GROWTH = 4;

/* Never a slow denormal. */
static double toward(double mean, double value, double share) {
    mean += share * (value - mean);
    return mean > NEGLIGIBLE ? mean : 0;
}

static double tame(double value, double usual) {
    return maths_clamp(value, 0,
                       usual > 0 && WILDEST * usual < LARGEST ? WILDEST * usual : LARGEST);
}

/* It ages with the loss, and not with the examples, so it lasts from one rare case to the next. */
static double next_lump(double lump, double loss) {
    if (lump == 0) {
        return loss;
    }
    double seen = loss < LUMP_GROWTH * lump ? loss : LUMP_GROWTH * lump;
    return toward(lump, seen, seen / (LUMP_HORIZON * lump));
}

/* The variance comes from successive differences, which a falling loss hardly inflates. */
static bool close_block(LossScale *scale, double loss, double least_deviation) {
    if (scale->blocks >= FEWEST_BLOCKS) {
        double deviation = scale->mean * sqrt(scale->variance + LEAST_OF_MEAN * LEAST_OF_MEAN) +
                           least_deviation + NEGLIGIBLE;
        double rise = maths_clamp((loss - scale->mean) / deviation, -MOST_EVIDENCE, MOST_EVIDENCE);
        scale->calm = scale->evidence > 0 ? scale->calm : scale->mean;
        scale->evidence = maths_clamp(scale->evidence + rise - ALLOWANCE, 0, LARGEST);
    }
    /* A rise must not become the usual before it has been told of. */
    double pace = scale->evidence > 0 ? WARY_PACE : 1;
    scale->blocks += scale->blocks < 2 * BLOCK_HORIZON - 1;
    scale->mean = toward(scale->mean, tame(loss, scale->mean), pace * 2 / (scale->blocks + 1));
    if (scale->blocks > 1) {
        double jump =
            maths_clamp(fabs(loss - scale->last) / (scale->mean + NEGLIGIBLE), 0, LARGEST_JUMP);
        scale->variance = toward(scale->variance, jump * jump / 2, pace / (scale->blocks - 1));
    }
    scale->last = loss;
    return scale->evidence > ALARM;
}

static void watch_drift(LossWatch *watch, LossAlarms *alarms) {
    uint64_t size = FIRST_BLOCK;
    for (size_t i = 0; i < LOSS_SCALES && watch->count % size == 0; i++, size <<= SCALE_BITS) {
        LossScale *scale = &watch->scales[i];
        double sum = scale->sum;
        scale->sum = 0;
        if (i + 1 < LOSS_SCALES) {
            scale[1].sum += sum;
        }
        double least = fmax(LEAST_OF_PRIOR * watch->quality.prior_loss, watch->lump / (double)size);
        if (close_block(scale, sum / (double)size, least)) {
            *alarms =
                (LossAlarms){watch->count >= watch->silent_until, false, scale->calm, scale->last};
            watch->silent_until = watch->count + SILENCE;
            /* The longer scales start afresh, so that they do not tell of the same rise again. */
            scale->mean = scale->last;
            scale->evidence = 0;
            for (LossScale *longer = scale + 1; longer < watch->scales + LOSS_SCALES; longer++) {
                *longer = (LossScale){.sum = longer->sum};
            }
        }
    }
}

/* Positive if the losses speak for a change of sides. */
static double crossing(const LossWatch *watch, double loss, double prior_loss) {
    return watch->below_baseline ? RECOVERED * prior_loss - loss : loss - FALLEN * prior_loss;
}

/* The means must say so, and by more than a few rare cases could make up. One wild prediction is
 * enough for both, so a fall also takes a run of blocks. */
static bool falls_below(LossWatch *watch) {
    watch->lagging = maths_clamp(watch->lagging + (watch->lead < 0 ? 1 : -2), 0, LAGGING_BLOCKS);
    watch->lead = 0;
    if (crossing(watch, watch->quality.loss, watch->quality.prior_loss) <= 0 ||
        watch->excess <= LEAST_EXCESS * watch->lump ||
        (!watch->below_baseline && watch->lagging < LAGGING_BLOCKS)) {
        return false;
    }
    watch->lagging = watch->excess = 0;
    watch->below_baseline = !watch->below_baseline;
    return watch->below_baseline;
}

LossAlarms loss_watch_add(LossWatch *watch, const Mark marks[PREDICTOR_COUNT], double unit,
                          bool in_clump) {
    Quality *quality = &watch->quality;
    double share =
        ++watch->count < 2 * (uint64_t)HORIZON ? 2 / ((double)watch->count + 1) : 1.0 / HORIZON;
    double usual = watch->count < YOUTH ? 0 : 10 * (quality->loss + quality->prior_loss) + unit;
    double loss = tame(marks[BY_MODEL].loss, usual), prior_loss = tame(marks[BY_PRIOR].loss, usual);
    quality->score = toward(quality->score, tame(marks[BY_MODEL].score, 0), share);
    quality->loss = toward(quality->loss, loss, share);
    quality->prior_loss = toward(quality->prior_loss, prior_loss, share);
    watch->scales[0].sum += in_clump ? watch->scales[0].mean : loss;
    watch->lead += prior_loss - loss;
    watch->lump = maths_clamp(next_lump(watch->lump, loss), unit, LARGEST);
    if (watch->count > YOUTH) {
        watch->excess = maths_clamp(watch->excess + crossing(watch, loss, prior_loss), 0, LARGEST);
    }
    LossAlarms alarms = {0};
    if (watch->count % FIRST_BLOCK == 0) {
        watch_drift(watch, &alarms);
        alarms.below_baseline = falls_below(watch);
    }
    return alarms;
}

static void figures_codec(double *const *figures, size_t count, Codec *codec) {
    for (size_t i = 0; i < count; i++) {
        codec_double(codec, figures[i]);
        codec_require(codec, *figures[i] >= 0 && *figures[i] < LARGEST * LARGEST);
    }
}

void loss_watch_codec(LossWatch *watch, Codec *codec) {
    codec_u64(codec, &watch->count);
    codec_u64(codec, &watch->silent_until);
    codec_double(codec, &watch->lead);
    codec_bool(codec, &watch->below_baseline);
    double *own[] = {&watch->quality.score, &watch->quality.loss, &watch->quality.prior_loss,
                     &watch->lagging,       &watch->lump,         &watch->excess};
    figures_codec(own, COUNT_OF(own), codec);
    for (LossScale *scale = watch->scales; scale < watch->scales + LOSS_SCALES; scale++) {
        double *figures[] = {&scale->sum,      &scale->blocks,   &scale->mean, &scale->last,
                             &scale->variance, &scale->evidence, &scale->calm};
        figures_codec(figures, COUNT_OF(figures), codec);
        codec_require(codec,
                      scale->blocks < 2 * BLOCK_HORIZON && scale->blocks == floor(scale->blocks));
    }
}
