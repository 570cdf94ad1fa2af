#include "algorithms/network/network.h"

static size_t planes(const Network *network) {
    return 1 + (size_t)network->design.optimizer;
}

static uint32_t widest_row(const Network *network) {
    return network->in_width > network->out_width ? network->in_width : network->out_width;
}

/* Sizes the vectors that run along a row. Lanes from `known` on are new, and so is their age. */
static bool fit_lanes(Network *network, uint32_t known) {
    Heap *heap = network->heap;
    uint32_t width = widest_row(network);
    if (!HEAP_RESERVE(heap, network->sums, width) || !HEAP_RESERVE(heap, network->delta, width) ||
        !HEAP_RESERVE(heap, network->rate, width) ||
        !HEAP_RESERVE(heap, network->first_decay, width) ||
        !HEAP_RESERVE(heap, network->second_decay, width)) {
        return false;
    }
    for (uint32_t j = known; j < width; j++) {
        network->first_decay[j] = network->second_decay[j] = 1;
    }
    return true;
}

bool network_init(Network *network, Heap *heap, const NetworkDesign *design) {
    uint32_t lanes = kernel_pad(design->features);
    *network = (Network){.heap = heap,
                         .design = *design,
                         .lanes = lanes,
                         .in_width = lanes,
                         .out_width = lanes + KERNEL_LANES,
                         .births = design->features};
    if (!fit_lanes(network, 0) || !HEAP_RESERVE(heap, network->active, network->out_width) ||
        !HEAP_RESERVE(heap, network->units, design->features) ||
        !HEAP_RESERVE(heap, network->newest, design->features)) {
        return false;
    }
    network->active[lanes] = design->output_bias;
    for (uint32_t slot = 0; slot < design->features; slot++) {
        network->units[slot] = (Unit){.serial = slot, .spread = 1};
        network->newest[slot] = slot;
    }
    return true;
}

uint64_t network_feature_id(const Network *network, uint32_t slot) {
    return network->units[slot].serial * network->design.networks + network->design.number;
}

uint64_t network_next_id(const Network *network) {
    return network->births * network->design.networks + network->design.number;
}

/* The random numbers of one weight. Output weights use places that no column has. */
static Random stream_for(const Network *network, uint32_t slot, uint64_t place) {
    return random_start(network->design.seed,
                        hash_mix(network_feature_id(network, slot) + 1) + place);
}

static void redraw(const Network *network, float *row, uint32_t column, uint32_t slot) {
    const Unit *unit = &network->units[slot];
    const NetworkDesign *design = &network->design;
    Draw draw = unit->serial < design->features ? design->first_draw : design->later_draw;
    Random random = stream_for(network, slot, column);
    double weight = draw == DRAW_NORMAL ? random_normal(&random) : random_signed(&random);
    if (design->rich && column % ROW_KINDS == ROW_KNOT) {
        /* A feature is born smooth, and bends only where the data ask for it. */
        weight = 0;
    }
    row[slot] = unit->spread * (draw == DRAW_BINARY ? (weight < 0 ? -1.0f : 1.0f) : (float)weight);
    for (size_t plane = 1; plane < planes(network); plane++) {
        row[plane * network->in_width + slot] = 0;
    }
}

static void catch_up(Network *network, uint32_t column) {
    uint32_t features = network->design.features;
    uint64_t synced = network->synced[column];
    if (network->births - synced <= features) {
        for (uint64_t serial = synced; serial < network->births; serial++) {
            redraw(network, network->in[column], column, network->newest[serial % features]);
        }
    } else {
        for (uint32_t slot = 0; slot < features; slot++) {
            if (network->units[slot].serial >= synced) {
                redraw(network, network->in[column], column, slot);
            }
        }
    }
    network->synced[column] = network->births;
}

static inline float *current_row(Network *network, uint32_t column) {
    if (network->in[column] && network->synced[column] != network->births) {
        catch_up(network, column);
    }
    return network->in[column];
}

float *network_row(Network *network, uint32_t column) {
    return current_row(network, column);
}

static bool add_output(Network *network) {
    uint32_t output = network->outputs;
    float *row = heap_alloc(network->heap, planes(network) * network->out_width, sizeof *row);
    if (!row) {
        return false;
    }
    OutputInit init = network->design.output_init;
    for (uint32_t slot = 0; init != OUTPUT_INIT_ZERO && slot < network->design.features; slot++) {
        uint64_t place = (uint64_t)1 << 32 | (init == OUTPUT_INIT_NORMAL ? output : 0);
        Random random = stream_for(network, slot, place);
        bool original = network->units[slot].serial < network->design.features;
        row[slot] = original ? (float)random_normal(&random) : 0;
    }
    network->out[output] = row;
    network->every_output[output] = output;
    network->outputs++;
    return true;
}

static bool widen_linear_path(Network *network, uint32_t width) {
    uint32_t old = network->in_width, known = widest_row(network);
    for (uint32_t column = 0; column < network->columns; column++) {
        if (!network->in[column]) {
            continue;
        }
        float *row = heap_alloc(network->heap, planes(network) * width, sizeof *row);
        if (!row) {
            return false;
        }
        for (size_t plane = 0; plane < planes(network); plane++) {
            memcpy(row + plane * width, network->in[column] + plane * old, old * sizeof *row);
        }
        heap_free(network->heap, network->in[column]);
        network->in[column] = row;
    }
    network->in_width = width;
    return fit_lanes(network, known);
}

bool network_grow(Network *network, uint32_t columns, uint32_t widest, uint32_t outputs) {
    Heap *heap = network->heap;
    if (!heap_reserve(heap, &network->in, columns, sizeof(float *)) ||
        !HEAP_RESERVE(heap, network->synced, columns) ||
        !HEAP_RESERVE(heap, network->used.index, widest) ||
        !HEAP_RESERVE(heap, network->used.value, widest) ||
        !heap_reserve(heap, &network->out, outputs, sizeof(float *)) ||
        !HEAP_RESERVE(heap, network->every_output, outputs) ||
        !HEAP_RESERVE(heap, network->result, kernel_pad(outputs))) {
        return false;
    }
    network->columns = columns;
    while (network->outputs < outputs) {
        if (!add_output(network)) {
            return false;
        }
    }
    uint32_t width = network->lanes + (network->design.linear ? kernel_pad(outputs) : 0);
    return width == network->in_width || widen_linear_path(network, width);
}

static bool add_row(Network *network, uint32_t column, bool drawn) {
    network->in[column] =
        heap_alloc(network->heap, planes(network) * network->in_width, sizeof(float));
    network->synced[column] = drawn ? 0 : network->births;
    return network->in[column];
}

bool network_admit(Network *network, const Vector *x, bool drawn) {
    for (uint32_t i = 0; i < x->count; i++) {
        if (!network->in[x->index[i]] && !add_row(network, x->index[i], drawn)) {
            return false;
        }
    }
    return true;
}

uint32_t network_owner(const Network *network, const Schema *schema, uint32_t row) {
    RowKind kind = network->design.rich ? row % ROW_KINDS : ROW_COLUMN;
    uint32_t n = network->design.rich ? row / ROW_KINDS : row;
    if (kind == ROW_COLUMN) {
        return n < schema->column_count ? schema->columns[n].input : NONE;
    }
    n = kind == ROW_KNOT ? n / ROW_KNOTS : n;
    return kind != ROW_OWN && n < schema_input_count(schema) ? n : NONE;
}

void network_forget(Network *network, const Schema *schema, uint32_t input) {
    for (uint32_t column = 0; column < network->columns; column++) {
        if (network_owner(network, schema, column) == input) {
            heap_free(network->heap, network->in[column]);
            network->in[column] = NULL;
        }
    }
}

void network_erase(Network *network, uint32_t column) {
    size_t row = network->design.rich ? (size_t)column * ROW_KINDS : column;
    if (column != NONE && row < network->columns) {
        heap_free(network->heap, network->in[row]);
        network->in[row] = NULL;
    }
}

void network_clear_row(Network *network, uint32_t column) {
    memset(current_row(network, column), 0, planes(network) * network->in_width * sizeof(float));
}

/* A silent feature is left out, as an absent input is. */
static void use_features_below(Network *network) {
    const float *active = network->below->active;
    Vector used = {network->used.index, network->used.value, 1};
    used.index[0] = COLUMN_CONSTANT;
    used.value[0] = 1;
    for (uint32_t j = 0, features = network->below->design.features; j < features; j++) {
        used.index[used.count] = 1 + j;
        used.value[used.count] = active[j];
        used.count += active[j] != 0;
    }
    network->used = used;
}

static void evaluate(Network *network) {
    Selection rows = network_used_rows(network);
    kernels->combine(network->sums, &rows);
    kernels->activate(network->design.activation, network->active, network->sums, network->lanes);
    for (uint32_t j = network->design.features; j < network->lanes; j++) {
        network->active[j] = 0;
    }
    kernels->project(network->result, network->out, network->outputs, network->active,
                     network->out_width);
    for (uint32_t o = 0; network->design.linear && o < network->outputs; o++) {
        network->result[o] += network->sums[network->lanes + o];
    }
}

void network_forward(Network *network, const Vector *x) {
    Vector *used = &network->used;
    uint32_t count = 0;
    for (uint32_t i = 0; i < x->count; i++) {
        if (current_row(network, x->index[i])) {
            used->index[count] = x->index[i];
            used->value[count++] = x->value[i];
        }
    }
    used->count = count;
    network->missed = count != x->count;
    evaluate(network);
    while ((network = network->above)) {
        use_features_below(network);
        evaluate(network);
    }
}

void network_backward(Network *network, const float *error) {
    Selection rows = {network->out, network->every_output, error, network->outputs, network->lanes};
    kernels->combine(network->delta, &rows);
    Activation kind = network->design.activation;
    kernels->backpropagate(kind, network->delta,
                           kind == ACTIVATION_HARD_SWISH ? network->sums : network->active,
                           network->lanes);
    if (network->design.linear) {
        memcpy(network->delta + network->lanes, error, network->outputs * sizeof *error);
    }
}

void network_set_rates(Network *network, float step_size) {
    uint32_t width = widest_row(network);
    if (network->design.optimizer == OPTIMIZER_SGD) {
        for (uint32_t j = 0; j < width; j++) {
            network->rate[j] = step_size;
        }
        return;
    }
    if (network->design.optimizer == OPTIMIZER_RMSPROP) {
        /* It has no first moment to correct. */
        memset(network->first_decay, 0, width * sizeof(float));
    }
    kernels->correct(network->rate, network->first_decay, network->second_decay, step_size, width);
}

void network_step(const Network *network, const Selection *rows, const float *delta,
                  const float *rate) {
    if (network->design.optimizer == OPTIMIZER_ADAM) {
        kernels->adam(rows, delta, rate);
    } else if (network->design.optimizer == OPTIMIZER_RMSPROP) {
        kernels->rmsprop(rows, delta, rate);
    } else {
        kernels->sgd(rows, delta, rate);
    }
}

void network_step_outputs(const Network *network, const float *error) {
    Selection rows = {network->out, network->every_output, error, network->outputs,
                      network->out_width};
    network_step(network, &rows, network->active, network->rate);
}

void network_descend(Network *network, const float *error, float step_size, bool backprop) {
    network_set_rates(network, step_size);
    if (backprop) {
        network_backward(network, error);
        Selection rows = network_used_rows(network);
        network_step(network, &rows, network->delta, network->rate);
    }
    network_step_outputs(network, error);
    network->steps++;
}

void network_replace(Network *network, uint32_t slot, float spread) {
    network->units[slot] = (Unit){network->births, network->steps, spread};
    network->newest[network->births++ % network->design.features] = slot;
    network->first_decay[slot] = network->second_decay[slot] = 1;
    for (uint32_t o = 0; o < network->outputs; o++) {
        for (size_t plane = 0; plane < planes(network); plane++) {
            network->out[o][plane * network->out_width + slot] = 0;
        }
    }
}

_Static_assert(KERNEL_LANES == 8, "rows are stored padded to a multiple of 8 floats");

static void row_codec(const Network *network, float *row, uint32_t width, Codec *codec) {
    codec_floats(codec, row, planes(network) * width);
    for (uint32_t j = 0; codec_reading(codec) && planes(network) > 1 && j < width; j++) {
        codec_require(codec, row[width + j] >= 0);
    }
}

void network_codec(Network *network, Codec *codec) {
    codec_u64(codec, &network->births);
    codec_u64(codec, &network->steps);
    for (Unit *unit = network->units; unit < network->units + network->design.features; unit++) {
        codec_u64(codec, &unit->serial);
        codec_u64(codec, &unit->born);
        codec_floats(codec, &unit->spread, 1);
        codec_require(codec, unit->serial < network->births && unit->born <= network->steps &&
                                 network->births < (uint64_t)1 << 50 &&
                                 network->births >= network->design.features);
    }
    /* Rows are stored up to date, so `synced` and `newest` need not be. */
    for (uint32_t column = 0; network->below && column < network->columns; column++) {
        network->synced[column] = network->births;
    }
    codec_floats(codec, network->first_decay, widest_row(network));
    codec_floats(codec, network->second_decay, widest_row(network));
    for (uint32_t j = 0; j < widest_row(network); j++) {
        float first = network->first_decay[j], second = network->second_decay[j];
        codec_require(codec, first >= 0 && first <= 1 && second >= 0 && second <= 1);
    }
    for (uint32_t o = 0; o < network->outputs; o++) {
        row_codec(network, network->out[o], network->out_width, codec);
    }
    for (uint32_t column = 0; column < network->columns && codec_ok(codec); column++) {
        bool admitted = network_row(network, column);
        codec_bool(codec, &admitted);
        codec_require(codec, admitted || !network->below);
        if (admitted &&
            codec_require(codec, network->in[column] || add_row(network, column, false))) {
            row_codec(network, network->in[column], network->in_width, codec);
        }
    }
}
