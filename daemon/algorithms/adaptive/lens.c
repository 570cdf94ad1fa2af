#include "algorithms/adaptive/lens.h"

enum { KNOTTED_INPUTS = 64 };

/* In deviations. Values beyond SOFT grow only as their root, and none counts for over FARTHEST. */
static const double SOFT = 2, FARTHEST = 8;
/* A target this far out is in its tail. Caps are raised by no more than MOST_REACH. */
static const double TAIL = 5, MOST_REACH = 90;

void lens_init(Lens *lens, const Setup *setup, uint32_t lags) {
    *lens = (Lens){.setup = setup, .lags = lags, .encoder = {setup->schema, .normalize = true}};
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

bool lens_grow(Lens *lens) {
    const Setup *setup = lens->setup;
    if (!encoder_grow(&lens->encoder)) {
        return false;
    }
    uint32_t inputs = schema_input_count(setup->schema), outputs = setup->outputs->count;
    uint32_t knotted = lens->knotted ? (inputs < KNOTTED_INPUTS ? inputs : KNOTTED_INPUTS) : 0;
    lens->rows = ROW_KINDS * larger(larger(setup->schema->column_count, inputs),
                                    larger(knotted * ROW_KNOTS, lens->lags * outputs));
    lens->widest =
        lens->encoder.widest + inputs + 2 * knotted + lens->lags * lens_label_width(lens);
    return HEAP_RESERVE(setup->heap, lens->reach, inputs) &&
           HEAP_RESERVE(setup->heap, lens->vector.index, lens->widest) &&
           HEAP_RESERVE(setup->heap, lens->vector.value, lens->widest) &&
           (setup->task != TASK_REGRESSION || HEAP_RESERVE(setup->heap, lens->targets, outputs));
}

bool lens_settle(Lens *lens) {
    lens->knotted = schema_input_count(lens->setup->schema) <= KNOTTED_INPUTS;
    return lens_grow(lens);
}

void lens_forget(Lens *lens, uint32_t input) {
    encoder_forget(&lens->encoder, input);
    lens->reach[input] = 0;
}

void lens_stretch(Lens *lens, const Row *row, const double *label) {
    double target = 0;
    for (uint32_t o = 0; lens->targets && o < lens->setup->outputs->count; o++) {
        target = fmax(target, fabs(scaler_scale(&lens->targets[o], label[o], MOST_REACH)));
    }
    for (uint32_t i = 0; target > TAIL && lens->encoder.rows >= SETTLED_STEPS && i < row->count;
         i++) {
        const Cell *cell = &row->cells[i];
        if (cell->kind == CELL_NUMBER) {
            float *reach = &lens->reach[cell->input];
            double input =
                fabs(scaler_scale(&lens->encoder.scalers[cell->input], cell->number, MOST_REACH));
            /* It moves only part of the way, so one corrupt row changes little. */
            double earned = fmin(2 * (fmin(input, target) - TAIL), MOST_REACH);
            *reach = (float)maths_clamp(earned, *reach, *reach + FARTHEST);
            lens->furthest = fmaxf(lens->furthest, *reach);
        }
    }
}

void lens_relax(Lens *lens) {
    for (uint32_t i = 0; i < schema_input_count(lens->setup->schema); i++) {
        lens->reach[i] = 0;
    }
    lens->furthest = 0;
}

static void push(Vector *vector, RowKind kind, uint32_t n, float value) {
    vector->index[vector->count] = n * ROW_KINDS + kind;
    /* Rounding away the last bits keeps products of tiny values clear of denormals. */
    vector->value[vector->count++] = (value + 1e-3f) - 1e-3f;
}

/* `place` is in [0, 1). */
static void push_knots(Lens *lens, uint32_t input, float place) {
    if (lens->knotted && input < KNOTTED_INPUTS) {
        float along = place * (ROW_KNOTS - 1);
        uint32_t below = (uint32_t)along;
        float beyond = along - (float)below;
        push(&lens->vector, ROW_KNOT, input * ROW_KNOTS + below, 1 - beyond);
        push(&lens->vector, ROW_KNOT, input * ROW_KNOTS + below + 1, beyond);
    }
}

static float soften(float scaled, float reach) {
    float size = fabsf(scaled), soft = (float)SOFT + reach;
    return size <= soft ? scaled : copysignf(soft * (2 * sqrtf(size / soft) - 1), scaled);
}

static void push_number(Lens *lens, const Cell *cell) {
    const Scaler *scaler = &lens->encoder.scalers[cell->input];
    if (lens->setup->schema->inputs[cell->input].numbers < lens->encoder.rows) {
        push(&lens->vector, ROW_PRESENCE, cell->input, 1);
    }
    /* Until an input has varied it gets no row, whose untrained weights would startle the
     * network when it did. */
    if (scaler->inverse != 0) {
        float reach = lens->reach[cell->input];
        float scaled = (float)scaler_scale(scaler, cell->number, FARTHEST + reach);
        push(&lens->vector, ROW_COLUMN, cell->column, soften(scaled, reach));
        push_knots(lens, cell->input, 0.5f + 0.5f * scaled / sqrtf(1 + scaled * scaled));
    }
}

static void push_time(Lens *lens, const Cell *cell) {
    const Vector *waves = encoder_encode(&lens->encoder, &(Row){.cells = cell, .count = 1});
    for (uint32_t i = 0; i < waves->count; i++) {
        push(&lens->vector, ROW_COLUMN, waves->index[i], waves->value[i]);
    }
    push_knots(lens, cell->input, (float)maths_clamp(cell->number / 24, 0, 0.9999));
}

static void push_past(Lens *lens, const Past *past) {
    uint32_t width = lens_label_width(lens);
    for (uint32_t lag = 0; lag < past->count; lag++) {
        const double *label = past->labels + (size_t)lag * width;
        if (!lens->targets) {
            push(&lens->vector, ROW_OWN, (uint32_t)label[0] * lens->lags + lag, 1);
        }
        for (uint32_t o = 0; lens->targets && o < width; o++) {
            push(&lens->vector, ROW_OWN, o * lens->lags + lag,
                 (float)scaler_scale(&lens->targets[o], label[o], FARTHEST));
        }
    }
}

const Vector *lens_look(Lens *lens, const Row *row, const Past *past) {
    lens->vector.count = 0;
    push(&lens->vector, ROW_COLUMN, COLUMN_CONSTANT, 1);
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->kind == CELL_NUMBER) {
            push_number(lens, cell);
        } else if (cell->kind == CELL_LEVEL) {
            push(&lens->vector, ROW_COLUMN, cell->column, 1);
        } else {
            push_time(lens, cell);
        }
    }
    push_past(lens, past);
    return &lens->vector;
}

bool lens_holds_labels(const Lens *lens, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (lens->targets ? !isfinite(values[i])
                          : !(values[i] >= 0 && values[i] < lens->setup->outputs->count)) {
            return false;
        }
    }
    return true;
}

void lens_codec(Lens *lens, Codec *codec) {
    encoder_codec(&lens->encoder, codec);
    codec_bool(codec, &lens->knotted);
    uint32_t inputs = lens->targets ? schema_input_count(lens->setup->schema) : 0;
    codec_floats(codec, lens->reach, inputs);
    codec_floats(codec, &lens->furthest, 1);
    codec_require(codec, lens->furthest >= 0 && lens->furthest <= MOST_REACH);
    for (uint32_t i = 0; i < inputs; i++) {
        codec_require(codec, lens->reach[i] >= 0 && lens->reach[i] <= lens->furthest);
    }
    for (uint32_t o = 0; lens->targets && o < lens->setup->outputs->count; o++) {
        scaler_codec(&lens->targets[o], codec);
    }
}
