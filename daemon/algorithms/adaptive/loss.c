#include "algorithms/adaptive/loss.h"

#include "algorithms/network/softmax.h"

/* In deviations of the target: the most that it counts for. */
static const double TARGET_LIMIT = 10;
/* In recent mean errors: beyond this, an error pulls no harder (Huber's loss). */
static const double HUBER = 1.6, SPREAD_SHARE = 0.01;
static const double DEVIATION_PER_SPREAD = 1.25; /* for normal errors */

static uint32_t outputs_of(const Loss *loss) {
    return loss->featuriser->setup->outputs->count;
}

bool loss_grow(Loss *loss) {
    Heap *heap = loss->featuriser->setup->heap;
    uint32_t outputs = outputs_of(loss), width = featuriser_label_width(loss->featuriser);
    return HEAP_RESERVE(heap, loss->spread[STAGE_BLEND], width) &&
           HEAP_RESERVE(heap, loss->spread[STAGE_ECHO], width) &&
           HEAP_RESERVE(heap, loss->slope, outputs) &&
           HEAP_RESERVE(heap, loss->curvature, outputs) &&
           HEAP_RESERVE(heap, loss->gradient, kernel_pad(outputs));
}

double loss_wanted(const Loss *loss, const double *label, uint32_t output) {
    const Featuriser *featuriser = loss->featuriser;
    return featuriser->targets ? scaler_scale(&featuriser->targets[output], label[output],
                                              TARGET_LIMIT + featuriser->furthest)
                               : output == (uint32_t)label[0];
}

bool loss_is_wild(const Loss *loss, const double *label) {
    for (uint32_t o = 0; loss->featuriser->targets && o < outputs_of(loss); o++) {
        if (scaler_finds_wild(&loss->featuriser->targets[o], label[o])) {
            return true;
        }
    }
    return false;
}

void loss_compare(Loss *loss, const float *preferences, const double *label) {
    uint32_t outputs = outputs_of(loss);
    bool numbers = loss->featuriser->targets;
    if (!numbers) {
        softmax(preferences, outputs, loss->gradient, loss->curvature);
    }
    for (uint32_t o = 0; o < outputs; o++) {
        double given = numbers ? preferences[o] : loss->curvature[o];
        loss->slope[o] = given - loss_wanted(loss, label, o);
    }
}

static double spread_of(const Loss *loss, Stage stage, uint32_t output) {
    return maths_clamp(loss->spread[stage][output], 1e-5, KERNEL_BOUND);
}

/* The error beyond which a number pulls no harder. */
static double bearable(const Loss *loss, double spread) {
    return *loss->robust != 0 ? HUBER * spread : 2 * TARGET_LIMIT;
}

double loss_bearable(const Loss *loss, uint32_t output) {
    return bearable(loss, spread_of(loss, STAGE_BLEND, output));
}

const float *loss_gradient(Loss *loss, const float *preferences, const double *label,
                           float weight) {
    loss_compare(loss, preferences, label);
    for (uint32_t o = 0; o < outputs_of(loss); o++) {
        double most = loss->featuriser->targets ? loss_bearable(loss, o) : 1;
        double error = weight * maths_clamp(loss->slope[o], -most, most);
        loss->gradient[o] = fabs(error) < 1e-9 ? 0 : (float)error;
    }
    return loss->gradient;
}

double loss_value(Loss *loss, const float *preferences, const double *label) {
    uint32_t outputs = outputs_of(loss);
    loss_compare(loss, preferences, label);
    if (!loss->featuriser->targets) {
        return -maths_log(loss->curvature[(uint32_t)label[0]]);
    }
    double sum = 0;
    for (uint32_t o = 0; o < outputs; o++) {
        double ratio = loss->slope[o] / spread_of(loss, STAGE_BLEND, o);
        sum += ratio * ratio / (DEVIATION_PER_SPREAD * DEVIATION_PER_SPREAD * outputs);
    }
    return sum;
}

double loss_borne(Loss *loss, const float *preferences, const double *label) {
    if (!loss->featuriser->targets) {
        return loss_value(loss, preferences, label);
    }
    loss_compare(loss, preferences, label);
    double sum = 0;
    for (uint32_t o = 0; o < outputs_of(loss); o++) {
        double spread = DEVIATION_PER_SPREAD * spread_of(loss, STAGE_BLEND, o);
        double size = fabs(loss->slope[o]), borne = fmin(size, bearable(loss, spread));
        sum += borne * (2 * size - borne) / (spread * spread * outputs_of(loss));
    }
    return sum;
}

void loss_track_spread(Loss *loss, Stage stage) {
    double share = maths_clamp(1 / (double)loss->featuriser->encoder.rows, SPREAD_SHARE, 1);
    for (uint32_t o = 0; loss->featuriser->targets && o < outputs_of(loss); o++) {
        double spread = spread_of(loss, stage, o);
        loss->spread[stage][o] = spread + share * (fabs(loss->slope[o]) - spread);
    }
}

/* Errors count beside the recent ones, so no output drowns another. */
void loss_teach_mixer(Loss *loss, Mixer *mixer, Stage stage, double weight) {
    uint32_t outputs = outputs_of(loss);
    bool numbers = loss->featuriser->targets;
    double precision = 0;
    for (uint32_t o = 0; numbers && o < outputs; o++) {
        double size = fabs(loss->slope[o]),
               spread = DEVIATION_PER_SPREAD * spread_of(loss, stage, o);
        double most = bearable(loss, spread);
        loss->curvature[o] = (size > most ? most / size : 1) / (spread * spread);
        loss->slope[o] *= loss->curvature[o];
        precision += 1 / (spread * spread);
    }
    if (numbers) {
        mixer_heed_noise(mixer, precision);
    }
    mixer_learn(mixer, outputs, loss->slope, loss->curvature, !numbers, weight);
}

void loss_codec(Loss *loss, Codec *codec) {
    uint32_t width = featuriser_label_width(loss->featuriser);
    codec_doubles(codec, loss->spread[STAGE_BLEND], width);
    codec_doubles(codec, loss->spread[STAGE_ECHO], width);
}
