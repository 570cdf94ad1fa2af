#include "data/encoder.h"

#include "base/maths.h"

static const double SCALED_LIMIT = 5, RAW_LIMIT = 1e6;

bool encoder_grow(Encoder *encoder) {
    const Schema *schema = encoder->schema;
    uint32_t widest = 1 + schema_input_count(schema) * (TIME_WAVES + 1);
    encoder->widest = widest = widest < schema->column_count ? widest : schema->column_count;
    return HEAP_RESERVE(schema->heap, encoder->spare, schema_input_count(schema)) &&
           HEAP_RESERVE(schema->heap, encoder->scalers, schema_input_count(schema)) &&
           HEAP_RESERVE(schema->heap, encoder->vector.index, widest) &&
           HEAP_RESERVE(schema->heap, encoder->vector.value, widest);
}

static void push(Vector *vector, uint32_t column, double value) {
    vector->index[vector->count] = column;
    /* Products of tinier values would be denormal, which slows some CPUs a hundredfold. */
    vector->value[vector->count++] = fabs(value) < 1e-12 ? 0 : (float)value;
}

static void push_time(Vector *vector, const Cell *cell) {
    double sine, cosine;
    maths_turn(cell->number / 24, &sine, &cosine);
    push(vector, cell->column, sine);
    push(vector, cell->column + 1, cosine);
    push(vector, cell->column + 2, 2 * sine * cosine);
    push(vector, cell->column + 3, cosine * cosine - sine * sine);
    push(vector, cell->column + TIME_WAVES + cell->weekday, 1);
}

/* A word count that is always 1 when it is there at all tells only by being there. */
static double standardise(const Encoder *encoder, const Cell *cell) {
    const Scaler *scaler = &encoder->scalers[cell->input];
    if (scaler->inverse == 0 && encoder->schema->inputs[cell->input].numbers < encoder->rows / 2) {
        return cell->number != 0;
    }
    return scaler_scale(scaler, cell->number, SCALED_LIMIT);
}

const Vector *encoder_encode(Encoder *encoder, const Row *row) {
    /* A local copy stays in registers: a store to `index` could otherwise be one to `count`. */
    Vector built = {encoder->vector.index, encoder->vector.value, 0}, *vector = &built;
    if (encoder->constant) {
        push(vector, COLUMN_CONSTANT, 1);
    }
    for (const Cell *cell = row->cells; cell < row->cells + row->count; cell++) {
        if (cell->kind == CELL_LEVEL) {
            push(vector, cell->column, 1);
        } else if (cell->kind == CELL_TIME) {
            push_time(vector, cell);
        } else if (encoder->normalize) {
            push(vector, cell->column, standardise(encoder, cell));
        } else {
            push(vector, cell->column, maths_clamp(cell->number, -RAW_LIMIT, RAW_LIMIT));
        }
    }
    encoder->vector = built;
    return &encoder->vector;
}

bool encoder_observe(Encoder *encoder, const Row *row) {
    bool rescaled = false;
    encoder->rows++;
    for (uint32_t i = 0; encoder->normalize && i < row->count; i++) {
        if (row->cells[i].kind == CELL_NUMBER) {
            rescaled |=
                scaler_observe(&encoder->scalers[row->cells[i].input], row->cells[i].number);
        }
    }
    return rescaled;
}

void encoder_forget(Encoder *encoder, uint32_t input) {
    encoder->scalers[input] = (Scaler){0};
}

void encoder_codec(Encoder *encoder, Codec *codec) {
    codec_u64(codec, &encoder->rows);
    for (uint32_t i = 0; i < schema_input_count(encoder->schema); i++) {
        if (encoder->schema->inputs[i].number_column != NONE) {
            scaler_codec(&encoder->scalers[i], codec);
        }
    }
}
