#include "algorithms/adaptive/featuriser.h"

enum { KNOTTED_INPUTS = 64 };

/* In deviations. Values beyond SOFT grow only as their root, and none counts for over FARTHEST. */
static const double SOFT = 2, FARTHEST = 8;
/* A target this far out is in its tail. Caps are raised by no more than MOST_REACH. */
static const double TAIL = 5, MOST_REACH = 90;

void featuriser_init(Featuriser *featuriser, const Setup *setup, uint32_t lags) {
    *featuriser =
        (Featuriser){.setup = setup, .lags = lags, .encoder = {setup->schema, .normalize = true}};
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

bool featuriser_grow(Featuriser *featuriser) {
    const Setup *setup = featuriser->setup;
    if (!encoder_grow(&featuriser->encoder)) {
        return false;
    }
    uint32_t inputs = schema_input_count(setup->schema), outputs = setup->outputs->count;
    uint32_t knotted =
        featuriser->knotted ? (inputs < KNOTTED_INPUTS ? inputs : KNOTTED_INPUTS) : 0;
    featuriser->rows = ROW_KINDS * larger(larger(setup->schema->column_count, inputs),
                                          larger(knotted * ROW_KNOTS, featuriser->lags * outputs));
    featuriser->widest = featuriser->encoder.widest + inputs + 2 * knotted +
                         featuriser->lags * featuriser_label_width(featuriser);
    return HEAP_RESERVE(setup->heap, featuriser->reach, inputs) &&
           HEAP_RESERVE(setup->heap, featuriser->vector.index, featuriser->widest) &&
           HEAP_RESERVE(setup->heap, featuriser->vector.value, featuriser->widest) &&
           (setup->task != TASK_REGRESSION ||
            HEAP_RESERVE(setup->heap, featuriser->targets, outputs));
}

bool featuriser_settle(Featuriser *featuriser) {
    featuriser->knotted = schema_input_count(featuriser->setup->schema) <= KNOTTED_INPUTS;
    return featuriser_grow(featuriser);
}

void featuriser_forget(Featuriser *featuriser, uint32_t input) {
    encoder_forget(&featuriser->encoder, input);
    featuriser->reach[input] = 0;
}

void featuriser_stretch(Featuriser *featuriser, const Row *row, const double *label) {
    double target = 0;
    for (uint32_t o = 0; featuriser->targets && o < featuriser->setup->outputs->count; o++) {
        target = fmax(target, fabs(scaler_scale(&featuriser->targets[o], label[o], MOST_REACH)));
    }
    for (uint32_t i = 0;
         target > TAIL && featuriser->encoder.rows >= SETTLED_STEPS && i < row->count; i++) {
        const Cell *cell = &row->cells[i];
        if (cell->kind == CELL_NUMBER) {
            float *reach = &featuriser->reach[cell->input];
            double input = fabs(
                scaler_scale(&featuriser->encoder.scalers[cell->input], cell->number, MOST_REACH));
            /* It moves only part of the way, so one corrupt row changes little. */
            double earned = fmin(2 * (fmin(input, target) - TAIL), MOST_REACH);
            *reach = (float)maths_clamp(earned, *reach, *reach + FARTHEST);
            featuriser->furthest = fmaxf(featuriser->furthest, *reach);
        }
    }
}

void featuriser_relax(Featuriser *featuriser) {
    for (uint32_t i = 0; i < schema_input_count(featuriser->setup->schema); i++) {
        featuriser->reach[i] = 0;
    }
    featuriser->furthest = 0;
}

static void push(Vector *vector, RowKind kind, uint32_t n, float value) {
    vector->index[vector->count] = n * ROW_KINDS + kind;
    /* Rounding away the last bits keeps products of tiny values clear of denormals. */
    vector->value[vector->count++] = (value + 1e-3f) - 1e-3f;
}

/* `place` is in [0, 1). */
static void push_knots(Featuriser *featuriser, uint32_t input, float place) {
    if (featuriser->knotted && input < KNOTTED_INPUTS) {
        float along = place * (ROW_KNOTS - 1);
        uint32_t below = (uint32_t)along;
        float beyond = along - (float)below;
        push(&featuriser->vector, ROW_KNOT, input * ROW_KNOTS + below, 1 - beyond);
        push(&featuriser->vector, ROW_KNOT, input * ROW_KNOTS + below + 1, beyond);
    }
}

static float soften(float scaled, float reach) {
    float size = fabsf(scaled), soft = (float)SOFT + reach;
    return size <= soft ? scaled : copysignf(soft * (2 * sqrtf(size / soft) - 1), scaled);
}

static void push_number(Featuriser *featuriser, const Cell *cell) {
    const Scaler *scaler = &featuriser->encoder.scalers[cell->input];
    if (featuriser->setup->schema->inputs[cell->input].numbers < featuriser->encoder.rows) {
        push(&featuriser->vector, ROW_PRESENCE, cell->input, 1);
    }
    /* Until an input has varied it gets no row, whose untrained weights would startle the
     * network when it did. */
    if (scaler->inverse != 0) {
        float reach = featuriser->reach[cell->input];
        float scaled = (float)scaler_scale(scaler, cell->number, FARTHEST + reach);
        push(&featuriser->vector, ROW_COLUMN, cell->column, soften(scaled, reach));
        push_knots(featuriser, cell->input, 0.5f + 0.5f * scaled / sqrtf(1 + scaled * scaled));
    }
}

static void push_time(Featuriser *featuriser, const Cell *cell) {
    const Vector *waves = encoder_encode(&featuriser->encoder, &(Row){.cells = cell, .count = 1});
    for (uint32_t i = 0; i < waves->count; i++) {
        push(&featuriser->vector, ROW_COLUMN, waves->index[i], waves->value[i]);
    }
    push_knots(featuriser, cell->input, (float)maths_clamp(cell->number / 24, 0, 0.9999));
}

static void push_past(Featuriser *featuriser, const Past *past) {
    uint32_t width = featuriser_label_width(featuriser);
    for (uint32_t lag = 0; lag < past->count; lag++) {
        const double *label = past->labels + (size_t)lag * width;
        if (!featuriser->targets) {
            push(&featuriser->vector, ROW_OWN, (uint32_t)label[0] * featuriser->lags + lag, 1);
        }
        for (uint32_t o = 0; featuriser->targets && o < width; o++) {
            push(&featuriser->vector, ROW_OWN, o * featuriser->lags + lag,
                 (float)scaler_scale(&featuriser->targets[o], label[o], FARTHEST));
        }
    }
}

const Vector *featuriser_encode(Featuriser *featuriser, const Row *row, const Past *past) {
    featuriser->vector.count = 0;
    push(&featuriser->vector, ROW_COLUMN, COLUMN_CONSTANT, 1);
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->kind == CELL_NUMBER) {
            push_number(featuriser, cell);
        } else if (cell->kind == CELL_LEVEL) {
            push(&featuriser->vector, ROW_COLUMN, cell->column, 1);
        } else {
            push_time(featuriser, cell);
        }
    }
    push_past(featuriser, past);
    return &featuriser->vector;
}

bool featuriser_holds_labels(const Featuriser *featuriser, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (featuriser->targets
                ? !isfinite(values[i])
                : !(values[i] >= 0 && values[i] < featuriser->setup->outputs->count)) {
            return false;
        }
    }
    return true;
}

void featuriser_codec(Featuriser *featuriser, Codec *codec) {
    encoder_codec(&featuriser->encoder, codec);
    codec_bool(codec, &featuriser->knotted);
    uint32_t inputs = featuriser->targets ? schema_input_count(featuriser->setup->schema) : 0;
    codec_floats(codec, featuriser->reach, inputs);
    codec_floats(codec, &featuriser->furthest, 1);
    codec_require(codec, featuriser->furthest >= 0 && featuriser->furthest <= MOST_REACH);
    for (uint32_t i = 0; i < inputs; i++) {
        codec_require(codec,
                      featuriser->reach[i] >= 0 && featuriser->reach[i] <= featuriser->furthest);
    }
    for (uint32_t o = 0; featuriser->targets && o < featuriser->setup->outputs->count; o++) {
        scaler_codec(&featuriser->targets[o], codec);
    }
}
