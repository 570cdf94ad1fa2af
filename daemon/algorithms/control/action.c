#include "algorithms/control/action.h"

#include "algorithms/network/softmax.h"

void action_finish(Action *taken, Heap *heap) {
    heap_free(heap, taken->cells);
    heap_free(heap, taken->offered);
}

/* Never an action of probability 0, however the sum was rounded. */
static uint32_t draw(Random *random, const double *probabilities, uint32_t count) {
    double left = random_unit(random);
    uint32_t drawn = 0;
    for (uint32_t action = 0; action < count && left >= 0; action++) {
        if (probabilities[action] > 0) {
            drawn = action;
            left -= probabilities[action];
        }
    }
    return drawn;
}

bool action_take(Action *taken, const Setup *setup, const Row *row, const bool *available,
                 Random *random, Decision *decision) {
    uint32_t actions = setup->outputs->count;
    if (!HEAP_RESERVE(setup->heap, taken->cells, row->count) ||
        (available && !HEAP_RESERVE(setup->heap, taken->offered, actions))) {
        return false;
    }
    taken->count = row->count;
    for (uint32_t i = 0; i < row->count; i++) {
        taken->cells[i] = row->cells[i];
    }
    taken->limited = available;
    if (available) {
        memcpy(taken->offered, available, actions * sizeof *available);
    }
    /* A replay draws too, so that the stream of random numbers stands where it stood. */
    uint32_t drawn = draw(random, decision->probabilities, actions);
    taken->index = decision->action = decision->action == NONE ? drawn : decision->action;
    return true;
}

Row action_row(Action *taken, const Schema *schema) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < taken->count; i++) {
        if (schema->columns[taken->cells[i].column].input != NONE) {
            taken->cells[kept++] = taken->cells[i];
        }
    }
    taken->count = kept;
    return (Row){.cells = taken->cells, .count = kept};
}

/* The column implies the input and the kind. */
static bool cell_codec(Cell *cell, const Schema *schema, Codec *codec) {
    codec_u32(codec, &cell->column, schema->column_count - 1);
    const Column *column = &schema->columns[cell->column];
    uint32_t weekday = column->kind == CELL_TIME ? cell->weekday : 0;
    if (column->kind != CELL_LEVEL) {
        codec_double(codec, &cell->number);
    }
    if (column->kind == CELL_TIME) {
        codec_u32(codec, &weekday, 6);
        codec_require(codec, cell->number >= 0 && cell->number <= 25);
    }
    cell->input = (uint16_t)column->input;
    cell->kind = (uint8_t)column->kind;
    cell->weekday = (uint8_t)weekday;
    return codec_require(codec, schema_holds(schema, cell));
}

static void observation_codec(Action *taken, const Setup *setup, Codec *codec) {
    uint32_t count = action_row(taken, setup->schema).count;
    codec_count(codec, &count, schema_input_count(setup->schema));
    if (!codec_require(codec, HEAP_RESERVE(setup->heap, taken->cells, count))) {
        return;
    }
    taken->count = count;
    for (uint32_t i = 0; i < count && cell_codec(&taken->cells[i], setup->schema, codec); i++) {
        codec_require(codec, i == 0 || taken->cells[i - 1].input < taken->cells[i].input);
    }
}

void action_codec(Action *taken, const Setup *setup, Codec *codec) {
    uint32_t actions = setup->outputs->count;
    observation_codec(taken, setup, codec);
    codec_u32(codec, &taken->index, actions - 1);
    codec_bool(codec, &taken->limited);
    if (taken->limited &&
        codec_require(codec, HEAP_RESERVE(setup->heap, taken->offered, actions))) {
        for (uint32_t action = 0; action < actions; action++) {
            codec_bool(codec, &taken->offered[action]);
        }
        codec_require(codec, taken->offered[taken->index]);
    }
}

void action_probabilities(const float *preferences, uint32_t count, const bool *available,
                          float *scratch, double *probabilities) {
    /* Packed first: an unavailable favourite must not push the rest below the softmax's floor. */
    uint32_t packed = 0;
    for (uint32_t action = 0; action < count; action++) {
        if (!available || available[action]) {
            scratch[packed++] = (float)maths_clamp(preferences[action], -1e30, 1e30);
        }
    }
    softmax(scratch, packed, scratch, probabilities);
    for (uint32_t action = count; available && action-- > 0;) {
        probabilities[action] = available[action] ? probabilities[--packed] : 0;
    }
}

double action_base(const Setup *setup, const double *probabilities, uint32_t action,
                   const double *by_input) {
    double base = maths_log(probabilities[action]);
    for (uint32_t other = 0; other < setup->outputs->count; other++) {
        base -= maths_log(probabilities[other]) / setup->outputs->count;
    }
    for (uint32_t input = 0; input < schema_input_count(setup->schema); input++) {
        base -= by_input[input];
    }
    return base;
}
