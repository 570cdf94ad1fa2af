#include "algorithms/amounts/error_scale.h"

#include "base/hash.h"

enum { PLACES = 2048, PREDICTION_KNOTS = 16, OWN_TERMS = 3 };

static const double SCALE_STEP = 0.15, SCALE_PRIOR = 10, SQUARES_KEPT = 0.9998;
static const double MOST_RATIO = 6, MOST_LOGARITHM = 6, OWN_PACE = 2;

typedef struct {
    ScaleWeight *place;
    double value;
} Entry;

/* The prediction lights two knots, and the unrest and the row's vector follow. */
static Entry entry_of(const ErrorScale *scale, const ErrorClues *clues, uint32_t i) {
    uint64_t index = PREDICTION_KNOTS;
    double value = clues->unrest;
    if (i >= OWN_TERMS) {
        index += 1 + clues->x->index[i - OWN_TERMS];
        value = clues->x->value[i - OWN_TERMS] * sqrt(4.0 / (4 + clues->x->count));
    } else if (i < 2) {
        double along = (PREDICTION_KNOTS - 1) *
                       maths_clamp(0.5 + 0.5 * clues->prediction /
                                             sqrt(1 + clues->prediction * clues->prediction),
                                   0, 0.9999);
        index = (uint32_t)along + i;
        value = OWN_PACE * (1 - fabs(along - (double)index));
    }
    return (Entry){&scale->weights[(index + hash_mix(clues->output)) % PLACES], value};
}

bool error_scale_start(ErrorScale *scale, Heap *heap) {
    return HEAP_RESERVE(heap, scale->weights, PLACES);
}

double error_scale_predict(const ErrorScale *scale, const ErrorClues *clues) {
    double sum = 0;
    for (uint32_t i = 0; scale->weights && i < OWN_TERMS + clues->x->count; i++) {
        Entry entry = entry_of(scale, clues, i);
        sum += entry.value * entry.place->weight;
    }
    return maths_exp(maths_clamp(sum, -MOST_LOGARITHM, MOST_LOGARITHM));
}

void error_scale_learn(ErrorScale *scale, const ErrorClues *clues, double ratio, double weight) {
    double now = error_scale_predict(scale, clues),
           gradient = weight * (1 - fmin(ratio, MOST_RATIO));
    /* At its limit the scale cannot follow, and the weights would run away. */
    if (now <= maths_exp(-MOST_LOGARITHM) && gradient > 0) {
        return;
    }
    for (uint32_t i = 0; scale->weights && i < OWN_TERMS + clues->x->count; i++) {
        Entry entry = entry_of(scale, clues, i);
        double own = gradient * entry.value,
               squares = SQUARES_KEPT * entry.place->squares + gradient * gradient;
        entry.place->squares = (float)maths_clamp(squares, 1e-9, 1e12);
        entry.place->weight = (float)maths_clamp(
            entry.place->weight - SCALE_STEP * own / sqrt(SCALE_PRIOR + squares), -100, 100);
    }
}

void error_scale_codec(ErrorScale *scale, Heap *heap, Codec *codec) {
    bool started = scale->weights;
    codec_bool(codec, &started);
    if (!started || !codec_require(codec, error_scale_start(scale, heap))) {
        return;
    }
    for (ScaleWeight *place = scale->weights; place < scale->weights + PLACES; place++) {
        bool used = place->squares > 0;
        codec_bool(codec, &used);
        if (used) {
            codec_floats(codec, &place->weight, 1);
            codec_floats(codec, &place->squares, 1);
            codec_require(codec, place->squares > 0);
        }
    }
}
