#include "algorithms/amounts/amounts.h"

/* In examples: how long each estimate remembers, and when the scale starts to follow the row. */
static const double TOTAL_HORIZON = 5000, ERROR_HORIZON = 1000, UNREST_HORIZON = 10,
                    SCALE_START = 128;
/* The ratio stays near 1 until there have been about this many examples, and within a factor. */
static const double RATIO_PRIOR = 300, MOST_RATIO = 2;
/* A deviation of so many means shows that rare large amounts make up the total. */
static const double RARE_SPREAD = 5;
/* In expected errors: the most that one counts for in a mean. */
static const double MOST_ERROR = 10, LARGEST = 1e150;

bool amounts_grow(Amounts *amounts, Heap *heap, uint32_t outputs) {
    amounts->count = outputs;
    return HEAP_RESERVE(heap, amounts->outputs, outputs);
}

static double ratio_of(const Amount *amount) {
    if (!(amount->predicted > 0)) {
        return 1;
    }
    double trust = amount->count / (amount->count + RATIO_PRIOR);
    return 1 +
           trust *
               (maths_clamp(amount->actual / amount->predicted, 1 / MOST_RATIO, MOST_RATIO) - 1);
}

double amounts_adjust(Amounts *amounts, uint32_t output, const Scaler *target, double standardised,
                      bool mean) {
    Amount *amount = &amounts->outputs[output];
    double given = scaler_unscale(target, standardised);
    amount->standardised = standardised;
    amount->given = amount->negative || given > 0 ? given : 0;
    amount->ratio = mean && !amount->negative ? ratio_of(amount) : 1;
    return amount->prediction = amount->ratio * amount->given;
}

static ErrorClues clues_of(const Amounts *amounts, uint32_t output, const Vector *x) {
    const Amount *amount = &amounts->outputs[output];
    return (ErrorClues){x, output, amount->standardised, maths_log(0.1 + 0.9 * amount->unrest)};
}

void amounts_quantiles(const Amounts *amounts, const Vector *x, const double *levels,
                       uint32_t count, double *out) {
    for (uint32_t o = 0; o < amounts->count; o++) {
        const Amount *amount = &amounts->outputs[o];
        ErrorClues clues = clues_of(amounts, o, x);
        double expected = amount->usual_error * error_scale_predict(&amounts->scale, &clues);
        for (uint32_t i = 0; i < count; i++) {
            double quantile =
                amount->prediction + expected * histogram_quantile(&amount->errors, levels[i]);
            out[(size_t)i * amounts->count + o] = amount->negative || quantile > 0 ? quantile : 0;
        }
    }
}

static double settled(double value) {
    return value > 1e-290 ? fmin(value, LARGEST) : 0;
}

static void learn_totals(Amount *amount, double target, double weight) {
    double share = fmin(weight / fmin(amount->count, TOTAL_HORIZON), 1);
    amount->actual = settled(amount->actual + share * (target - amount->actual));
    amount->predicted = settled(amount->predicted + share * (amount->given - amount->predicted));
}

static void learn_error(Amounts *amounts, uint32_t output, const Vector *x, double error,
                        double weight) {
    Amount *amount = &amounts->outputs[output];
    ErrorClues clues = clues_of(amounts, output, x);
    double usual = amount->usual_error, size = fabs(error);
    double horizon = fmin(amount->count, ERROR_HORIZON);
    if (usual > 0) {
        double scaled = error / (usual * error_scale_predict(&amounts->scale, &clues));
        /* The first errors are of a model that knew nothing, so the window starts short. */
        histogram_add(&amount->errors, scaled, (float)weight,
                      (float)(1 - 2 / fmin(amount->count + 20, ERROR_HORIZON)));
        error_scale_learn(&amounts->scale, &clues, fabs(scaled), weight);
        amount->unrest = settled(
            amount->unrest + (fmin(fabs(scaled), MOST_ERROR) - amount->unrest) / UNREST_HORIZON);
    }
    amount->usual_error = settled(usual + fmin(2 * weight / horizon, 1) * (size - usual));
}

bool amounts_learn(Amounts *amounts, Heap *heap, const Vector *x, const double *targets,
                   double weight) {
    for (uint32_t o = 0; o < amounts->count; o++) {
        Amount *amount = &amounts->outputs[o];
        double target = maths_clamp(targets[o], -LARGEST, LARGEST);
        amount->count = fmin(amount->count + weight, TOTAL_HORIZON);
        learn_totals(amount, target, weight);
        learn_error(amounts, o, x, target - amount->prediction, weight);
    }
    return amounts->outputs[0].count < SCALE_START || error_scale_start(&amounts->scale, heap);
}

void amounts_note_signs(Amounts *amounts, const double *targets) {
    for (uint32_t o = 0; o < amounts->count; o++) {
        amounts->outputs[o].negative |= targets[o] < 0;
    }
}

void amounts_fade(Amounts *amounts, double keep) {
    for (uint32_t o = 0; o < amounts->count; o++) {
        amounts->outputs[o].count = settled(keep * amounts->outputs[o].count);
    }
}

void amounts_heed_drift(Amounts *amounts, const Scaler *targets) {
    for (uint32_t o = 0; o < amounts->count; o++) {
        Amount *amount = &amounts->outputs[o];
        if (amount->negative || targets[o].deviation <= RARE_SPREAD * targets[o].mean) {
            amount->count = settled(0.5 * amount->count);
        }
    }
}

static void size_codec(double *size, Codec *codec) {
    codec_double(codec, size);
    codec_require(codec, *size >= 0 && *size <= LARGEST);
}

void amounts_codec(Amounts *amounts, Heap *heap, Codec *codec) {
    for (uint32_t o = 0; o < amounts->count; o++) {
        Amount *amount = &amounts->outputs[o];
        codec_bool(codec, &amount->negative);
        size_codec(&amount->count, codec);
        size_codec(&amount->actual, codec);
        size_codec(&amount->predicted, codec);
        size_codec(&amount->usual_error, codec);
        size_codec(&amount->unrest, codec);
        histogram_codec(&amount->errors, codec);
    }
    error_scale_codec(&amounts->scale, heap, codec);
}
