#include "algorithms/control/trace.h"

static const float FAINT = 0.01f;

static size_t out_size(const Network *network) {
    return (size_t)network->outputs * network->out_width;
}

static float *in_row(const Trace *trace, const Network *network, uint32_t index) {
    return trace->in + (size_t)index * network->lanes;
}

static float *out_row(const Trace *trace, const Network *network, uint32_t output) {
    return trace->out + (size_t)output * network->out_width;
}

void trace_finish(Trace *trace, Heap *heap) {
    heap_free(heap, trace->out);
    heap_free(heap, trace->in);
    heap_free(heap, trace->rows);
}

static bool reserve(Trace *trace, const Network *network, size_t rows) {
    return HEAP_RESERVE(network->heap, trace->out, out_size(network)) &&
           HEAP_RESERVE(network->heap, trace->rows, rows) &&
           HEAP_RESERVE(network->heap, trace->in, rows * network->lanes);
}

static void clear_replaced(Trace *trace, const Network *network) {
    for (uint32_t slot = 0; slot < network->design.features; slot++) {
        if (network->units[slot].serial < trace->births) {
            continue;
        }
        for (uint32_t o = 0; o < network->outputs; o++) {
            out_row(trace, network, o)[slot] = 0;
        }
        for (uint32_t i = 0; i < trace->count; i++) {
            in_row(trace, network, i)[slot] = 0;
        }
    }
}

/* Drops the rows that have faded or lost their column, and notes where the others are. */
static void prune(Trace *trace, const Network *network, float decay, uint32_t *places) {
    for (uint32_t i = 0; i < trace->count;) {
        TraceRow *row = &trace->rows[i];
        row->presence *= decay;
        row->input = 0;
        if (row->presence >= FAINT && network->in[row->column]) {
            places[row->column] = i++;
        } else {
            *row = trace->rows[--trace->count];
            memmove(in_row(trace, network, i), in_row(trace, network, trace->count),
                    network->lanes * sizeof(float));
        }
    }
}

/* `places` is never cleared, so an entry counts only if the row there agrees. */
static bool has_row(const Trace *trace, const uint32_t *places, uint32_t column) {
    return places[column] < trace->count && trace->rows[places[column]].column == column;
}

/* Gives each column of the last forward pass a row, with its input. */
static bool enter_inputs(Trace *trace, const Network *network, uint32_t *places) {
    const Vector *x = &network->used;
    size_t rows = trace->count;
    for (uint32_t i = 0; i < x->count; i++) {
        rows += !has_row(trace, places, x->index[i]);
    }
    if (!reserve(trace, network, rows)) {
        return false;
    }
    for (uint32_t i = 0; i < x->count; i++) {
        uint32_t column = x->index[i];
        if (!has_row(trace, places, column)) {
            places[column] = trace->count++;
            memset(in_row(trace, network, places[column]), 0, network->lanes * sizeof(float));
        }
        trace->rows[places[column]] = (TraceRow){column, 1, x->value[i]};
    }
    return true;
}

static void blend(float *restrict row, float decay, float factor, const float *restrict gradient,
                  size_t width) {
    for (size_t j = 0; j < width; j++) {
        row[j] = flushed(decay * row[j] + factor * gradient[j]);
    }
}

bool trace_add(Trace *trace, Normed *normed, const float *slope, float decay, uint32_t *places) {
    const Network *network = &normed->network;
    if (trace->out && trace->births != network->births) {
        clear_replaced(trace, network);
    }
    trace->births = network->births;
    prune(trace, network, decay, places);
    if (!enter_inputs(trace, network, places)) {
        return false;
    }
    normed_backward(normed, slope);
    for (uint32_t i = 0; i < trace->count; i++) {
        blend(in_row(trace, network, i), decay, trace->rows[i].input, network->delta,
              network->lanes);
    }
    for (uint32_t o = 0; o < network->outputs; o++) {
        blend(out_row(trace, network, o), decay, slope[o], normed->centred, network->out_width);
    }
    return true;
}

/* In interleaved parts, so that the order is fixed and the loop still vectorises. */
static float sum_sizes(const float *values, size_t count) {
    float parts[KERNEL_LANES] = {0}, sum = 0;
    for (size_t j = 0; j < count; j += KERNEL_LANES) {
        for (size_t k = 0; k < KERNEL_LANES; k++) {
            parts[k] += fabsf(values[j + k]);
        }
    }
    for (size_t k = 0; k < KERNEL_LANES; k++) {
        sum += parts[k];
    }
    return sum;
}

float trace_size(const Trace *trace, const Network *network) {
    return sum_sizes(trace->in, (size_t)trace->count * network->lanes) +
           sum_sizes(trace->out, out_size(network));
}

float trace_square(const Trace *trace, const Network *network) {
    float in, out;
    kernels->project(&in, &trace->in, 1, trace->in, (size_t)trace->count * network->lanes);
    kernels->project(&out, &trace->out, 1, trace->out, out_size(network));
    return in + out;
}

void trace_apply(const Trace *trace, Network *network, float step) {
    for (uint32_t i = 0; i < trace->count; i++) {
        row_add(network_row(network, trace->rows[i].column), step, in_row(trace, network, i),
                network->lanes);
    }
    for (uint32_t o = 0; o < network->outputs; o++) {
        row_add(network->out[o], step, out_row(trace, network, o), network->out_width);
    }
}

void trace_codec(Trace *trace, const Network *network, Codec *codec) {
    bool started = trace->out;
    uint32_t count = trace->count;
    codec_bool(codec, &started);
    if (!started) {
        return;
    }
    codec_u32(codec, &count, network->columns);
    size_t in_size = (size_t)count * network->lanes;
    if (codec_reading(codec) &&
        !codec_require(codec, (in_size + out_size(network)) * sizeof(float) <= codec_left(codec) &&
                                  reserve(trace, network, count))) {
        return;
    }
    trace->count = count;
    codec_u64(codec, &trace->births);
    for (TraceRow *row = trace->rows; row < trace->rows + count; row++) {
        codec_u32(codec, &row->column, network->columns - 1);
        codec_floats(codec, &row->presence, 1);
        codec_require(codec, row->presence > 0 && row->presence <= 1);
    }
    codec_floats(codec, trace->in, in_size);
    codec_floats(codec, trace->out, out_size(network));
}
