#include "algorithms/network/stack.h"

#include "algorithms/network/report.h"

/* What the variances of a new feature's weights sum to, above the first layer. That keeps the size
 * of rectified activations from one layer to the next. */
static const double UPPER_VARIANCE = 2;
static const float MOST_EXCESS = 1.5f; /* of a spread over the one that fits a row */
static const float MEAN_HORIZON = 100;
/* A feature whose optimiser's second moment has this little of its start left needs no correction.
 */
static const float GROWN = 0.01f;
/* Keeps the shares of a feature that nothing moves, and so their sums, finite. */
static const float LEAST_PULL = 1e-12f, MOST_SHARE = 1e12f;

/* Scales drawn weights so that a sum over this many inputs neither saturates nor fades. */
static float spread_for(const Network *network, uint32_t inputs, Draw draw) {
    double variance = network->below ? UPPER_VARIANCE : network->design.first_variance;
    return (float)sqrt(variance * (draw == DRAW_UNIFORM ? 3 : 1) / (inputs ? inputs : 1));
}

static void scale_first_features(Network *network, uint32_t inputs) {
    for (uint32_t slot = 0; slot < network->design.features; slot++) {
        network->units[slot].spread = spread_for(network, inputs, network->design.first_draw);
    }
}

/* Draws the weights of the features that have been born since the last call. */
static void draw_rows(Network *network) {
    for (uint32_t column = 0; column < network->columns; column++) {
        if (network->in[column]) {
            network_row(network, column);
        }
    }
}

static bool connect(Network *below, Network *above) {
    uint32_t columns = 1 + below->design.features;
    below->above = above;
    above->below = below;
    scale_first_features(above, columns);
    if (!network_grow(above, columns, columns, 0)) {
        return false;
    }
    for (uint32_t column = 0; column < columns; column++) {
        if (!network_admit(above, &(Vector){.index = &column, .count = 1}, true)) {
            return false;
        }
    }
    draw_rows(above);
    return true;
}

bool stack_init(Stack *stack, const Setup *setup, const NetworkDesign *design, uint32_t depth,
                const char *const *names) {
    Heap *heap = setup->heap;
    *stack = (Stack){heap_alloc(heap, depth, sizeof(Layer)), depth, .scaled = depth == 1};
    for (uint32_t n = 0; stack->layers && n < depth; n++) {
        Layer *layer = &stack->layers[n];
        Network *network = &layer->network;
        NetworkDesign own = *design;
        own.number = design->number * depth + n;
        own.networks = design->networks * depth;
        own.first_slot = n * design->features;
        own.output_bias |= depth > 1;
        if (!network_init(network, heap, &own) || !tester_init(&layer->tester, network) ||
            (n > 0 && !connect(&layer[-1].network, network)) ||
            (depth > 1 && !(HEAP_RESERVE(heap, layer->mean, network->lanes) &&
                            HEAP_RESERVE(heap, layer->swing, network->lanes)))) {
            return false;
        }
        layer->tester.activity = depth > 1 ? layer->swing : network->active;
        tester_report_to(&layer->tester, setup, names[depth > 1 ? n + 1 : 0]);
    }
    return stack->layers;
}

bool stack_grow(Stack *stack, uint32_t columns, uint32_t widest, uint32_t outputs) {
    Network *last = stack_last(stack);
    if (stack->depth == 1) {
        return network_grow(last, columns, widest, outputs);
    }
    return network_grow(stack_first(stack), columns, widest, 0) &&
           network_grow(last, last->columns, last->columns, outputs);
}

/* A feature that was scaled to a far narrower row, such as a first trial, would draw this row's new
 * weights too large. Those that it still has to draw for older inputs keep the old scale. */
static void narrow_for_new_inputs(Network *network, const Vector *x) {
    bool novel = false, drawn = false;
    for (uint32_t i = 0; i < x->count; i++) {
        novel |= !network->in[x->index[i]];
    }
    const NetworkDesign *design = &network->design;
    for (Unit *unit = network->units; novel && unit < network->units + design->features; unit++) {
        float fitting =
            spread_for(network, x->count,
                       unit->serial < design->features ? design->first_draw : design->later_draw);
        if (unit->spread > MOST_EXCESS * fitting) {
            if (!drawn) {
                draw_rows(network);
            }
            drawn = true;
            unit->spread = fitting;
        }
    }
}

bool stack_admit(Stack *stack, const Vector *x, bool drawn) {
    if (!stack->scaled) {
        scale_first_features(stack_first(stack), x->count);
        stack->scaled = true;
    } else if (stack->depth > 1) {
        narrow_for_new_inputs(stack_first(stack), x);
    }
    return network_admit(stack_first(stack), x, drawn);
}

/* Sets the lower layer's `delta` from the upper's. */
static void pass_down(const Network *above) {
    Network *below = above->below;
    kernels->project(below->delta, above->in + 1, below->design.features, above->delta,
                     above->lanes);
    kernels->backpropagate(below->design.activation, below->delta, below->active, below->lanes);
}

/* A weight between two features is as old as the younger, and its moments' bias is corrected for
 * that age. `rate` is scratch. */
static void step_between(const Network *above, float *restrict rate) {
    const Network *below = above->below;
    const Vector *x = &above->used;
    const float *usual = above->rate, *decays = above->second_decay;
    for (uint32_t i = 0; i < x->count; i++) {
        uint32_t slot = x->index[i] - 1;
        bool young = x->index[i] != COLUMN_CONSTANT && above->design.optimizer != OPTIMIZER_SGD &&
                     below->second_decay[slot] > GROWN;
        if (young) {
            float decay = below->second_decay[slot], own = below->rate[slot];
            for (size_t j = 0, lanes = above->lanes; j < lanes; j++) {
                rate[j] = decay > decays[j] ? own : usual[j];
            }
        }
        Selection row = {above->in, &x->index[i], &x->value[i], 1, above->in_width};
        network_step(above, &row, above->delta, young ? rate : usual);
    }
}

void stack_descend(Stack *stack, const float *error, float step_size, bool backprop) {
    Network *first = stack_first(stack), *last = stack_last(stack);
    for (uint32_t n = 0; n < stack->depth; n++) {
        network_set_rates(&stack->layers[n].network, step_size);
        stack->layers[n].network.steps++;
    }
    if (backprop) {
        network_backward(last, error);
        for (Network *above = last; above->below; above = above->below) {
            pass_down(above);
            step_between(above, stack->layers[0].tester.scratch);
        }
        Selection rows = network_used_rows(first);
        network_step(first, &rows, first->delta, first->rate);
    }
    network_step_outputs(last, error);
}

static void follow_means(Layer *layer) {
    const Network *network = &layer->network;
    for (uint32_t j = 0; j < network->design.features; j++) {
        /* A young feature's mean is that of its whole life. */
        float age = (float)(int64_t)(network->steps - network->units[j].born);
        float away = flushed(network->active[j] - layer->mean[j]);
        layer->mean[j] += away / (age < MEAN_HORIZON ? age : MEAN_HORIZON);
        layer->swing[j] = fabsf(network->active[j] - layer->mean[j]);
    }
}

static void observe_lower(Layer *layer, const Layer *upper, float decay, LowerUtility kind) {
    const Network *above = &upper->network;
    uint32_t features = layer->network.design.features;
    float *restrict share = layer->tester.centre, *restrict now = layer->tester.scratch;
    if (kind == LOWER_HANDED_BACK) {
        kernels->combine_sizes(share, above->in + 1, features, layer->swing, above->lanes);
    }
    for (uint32_t j = 0; j < features; j++) {
        float part =
            kind == LOWER_HANDED_BACK ? upper->tester.utility[j] / (share[j] + LEAST_PULL) : 1;
        share[j] = flushed(part < MOST_SHARE ? part : MOST_SHARE);
    }
    kernels->project_sizes(now, above->in + 1, features, share, above->lanes);
    for (uint32_t j = 0; j < features; j++) {
        now[j] *= layer->swing[j];
    }
    tester_trace(&layer->tester, decay);
}

void stack_observe(Stack *stack, const TesterSettings *settings, LowerUtility lower) {
    for (uint32_t n = stack->depth; n-- > 0;) {
        Layer *layer = &stack->layers[n];
        if (layer->mean) {
            follow_means(layer);
        }
        if (layer->network.above) {
            observe_lower(layer, layer + 1, settings->decay, lower);
        } else {
            tester_observe(&layer->tester, settings);
        }
    }
}

/* The tester's `renew`, whose context is the layer. */
static void renew(void *context, uint32_t slot) {
    Layer *layer = context;
    Network *network = &layer->network, *above = network->above;
    float mean = layer->mean[slot];
    for (uint32_t o = 0; o < network->outputs; o++) {
        network->out[o][network->lanes] += mean * network->out[o][slot];
    }
    if (above) {
        for (uint32_t j = 0; j < above->lanes; j++) {
            above->in[COLUMN_CONSTANT][j] += mean * above->in[1 + slot][j];
        }
        network_clear_row(above, 1 + slot);
    }
    uint32_t inputs = network->below ? network->columns : network->used.count;
    network_replace(network, slot, spread_for(network, inputs, network->design.later_draw));
    layer->mean[slot] = 0;
    if (network->below) {
        draw_rows(network);
    }
}

/* From the top, so that a newborn has no outgoing weight even to one born in the same step. */
void stack_replace(Stack *stack, const TesterSettings *settings) {
    for (uint32_t n = stack->depth; n-- > 0;) {
        Layer *layer = &stack->layers[n];
        tester_replace_by(&layer->tester, settings, layer->mean ? renew : NULL, layer);
    }
}

void stack_feature(const Stack *stack, uint32_t slot, Feature *feature) {
    uint32_t each = stack_first(stack)->design.features;
    const Tester *tester = &stack->layers[slot / each].tester;
    tester_feature(tester, slot % each, feature);
    feature->network = tester->name;
}

void stack_describe(const Stack *stack, const Setup *setup, uint32_t slot, const char *sole_output,
                    Buffer *out) {
    uint32_t each = stack_first(stack)->design.features;
    report_weights(&stack->layers[slot / each].network, setup, slot % each, sole_output, out);
}

void stack_codec(Stack *stack, Codec *codec) {
    for (Layer *layer = stack->layers; layer < stack->layers + stack->depth; layer++) {
        network_codec(&layer->network, codec);
        tester_codec(&layer->tester, codec);
        if (layer->mean) {
            codec_floats(codec, layer->mean, layer->network.design.features);
            codec_require(codec, layer->network.steps < (uint64_t)1 << 53); /* ages divide */
        }
    }
    if (stack->depth > 1) {
        codec_bool(codec, &stack->scaled);
    }
}
