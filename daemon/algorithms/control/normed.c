#include "algorithms/control/normed.h"

enum { MEAN_HORIZON = 1000, MATURITY = 1000 };

static const float UTILITY_DECAY = 0.995f, LEAST_SQUARE = 1e-8f;
/* The mean of a rectified N(0, 1), which is the best guess for a feature not yet seen. */
static const float FIRST_MEAN = 0.4f;

static void welcome(Normed *normed, uint64_t first_serial) {
    Network *network = &normed->network;
    for (uint32_t slot = 0; slot < network->design.features; slot++) {
        if (network->units[slot].serial >= first_serial) {
            network->units[slot].spread = normed->spread;
            normed->mean[slot] = FIRST_MEAN;
        }
    }
}

bool normed_init(Normed *normed, const Setup *setup, uint32_t features, uint32_t number,
                 float spread) {
    Network *network = &normed->network;
    NetworkDesign design = {.features = features,
                            .activation = ACTIVATION_LEAKY_RELU,
                            .optimizer = OPTIMIZER_SGD,
                            .output_bias = true,
                            .seed = setup->seed,
                            .number = number,
                            .networks = 2};
    if (!network_init(network, setup->heap, &design) || !tester_init(&normed->tester, network) ||
        !HEAP_RESERVE(setup->heap, normed->mean, network->lanes) ||
        !HEAP_RESERVE(setup->heap, normed->centred, network->out_width)) {
        return false;
    }
    normed->centred[network->lanes] = 1;
    normed->spread = spread;
    welcome(normed, 0);
    return true;
}

/* The mean over the features of a[j] * sums[j]. */
static float against_sums(Network *network, const float *a) {
    float sum;
    kernels->project(&sum, &network->sums, 1, a, network->lanes);
    return sum / (float)network->design.features;
}

void normed_forward(Normed *normed, const Vector *x) {
    Network *network = &normed->network;
    network_forward(network, x);
    /* The activation commutes with a positive factor, so it may come first. */
    float inverse = 1 / sqrtf(against_sums(network, network->sums) + LEAST_SQUARE);
    float *restrict centred = normed->centred;
    const float *active = network->active, *mean = normed->mean;
    for (size_t j = 0, lanes = network->lanes; j < lanes; j++) {
        centred[j] = inverse * active[j] - mean[j];
    }
    normed->inverse = inverse;
    kernels->project(network->result, network->out, network->outputs, centred, network->out_width);
}

void normed_backward(Normed *normed, const float *slope) {
    Network *network = &normed->network;
    network_backward(network, slope);
    /* Growing all the sums alike changes nothing, so that part of the gradient goes. */
    float inverse = normed->inverse, *restrict delta = network->delta;
    float along = against_sums(network, delta) * inverse * inverse;
    const float *sums = network->sums;
    for (size_t j = 0, lanes = network->lanes; j < lanes; j++) {
        delta[j] = inverse * (delta[j] - along * sums[j]);
    }
}

void normed_rescale(Normed *normed, float factor) {
    const Network *network = &normed->network;
    for (uint32_t o = 0; o < network->outputs; o++) {
        float *row = network->out[o];
        for (size_t j = 0, width = network->out_width; j < width; j++) {
            row[j] = flushed(factor * row[j]);
        }
    }
}

void normed_renew(Normed *normed, double rate, bool softmax) {
    Network *network = &normed->network;
    network->steps++;
    float share = 1.0f / (float)(network->steps < MEAN_HORIZON ? network->steps + 1 : MEAN_HORIZON);
    float *restrict mean = normed->mean, *restrict active = network->active;
    const float *centred = normed->centred;
    for (size_t j = 0, lanes = network->lanes; j < lanes; j++) {
        mean[j] = flushed(mean[j] + share * centred[j]);
        active[j] = centred[j]; /* which the tester weighs */
    }
    /* The biases take up what the means have moved by, which leaves the outputs as they were. */
    for (uint32_t o = 0; o < network->outputs; o++) {
        float *bias = &network->out[o][network->lanes];
        *bias = flushed(*bias + share * (network->result[o] - *bias));
    }
    TesterSettings settings = {.kind = TESTER_CONTRIBUTION,
                               .softmax = softmax,
                               .decay = UTILITY_DECAY,
                               .rate = rate,
                               .maturity = MATURITY};
    uint64_t births = network->births;
    tester_observe(&normed->tester, &settings);
    tester_replace(&normed->tester, &settings);
    if (network->births != births) {
        welcome(normed, births);
    }
}

void normed_codec(Normed *normed, Codec *codec) {
    network_codec(&normed->network, codec);
    tester_codec(&normed->tester, codec);
    codec_floats(codec, normed->mean, normed->network.design.features);
}
