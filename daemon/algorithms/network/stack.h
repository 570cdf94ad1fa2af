/* One to four hidden layers, each a Network whose inputs are the features of the one below, with a
 * search for features in every layer. With one layer it is the thesis's network, to the bit.
 *
 * The thesis (Elsayed 2022) reads utility off the output weights, and in its last chapter leaves
 * open how to carry it to earlier layers. Here the last layer keeps the thesis's testers. Below it,
 * with m[i] the running mean of activation x[i], feature i moves the sum of feature j above it by
 *
 *     pull[i][j] = |W[i][j]| * |x[i] - m[i]|
 *
 * and its utility is a trace of one of
 *
 *     contribution   sum over j of pull[i][j]
 *     handed back    sum over j of utility[j] * pull[i][j] / (sum over k of pull[k][j])
 *
 * The first follows continual backprop (Dohare, Sutton and Mahmood
 * 2021). In the second, each feature shares its utility among those that it leans on, so every
 * layer has the same total, and a feature that feeds only useless ones is useless.
 *
 * Of all constants, m[i] stands in for x[i] with the least squared error. So a feature that is
 * replaced leaves W[i][j] * m[i] in each bias that it fed, and its successor starts with no
 * outgoing weight. A feature that has died or saturated goes without moving the output at all. */
#ifndef COPPICE_ALGORITHMS_NETWORK_STACK_H
#define COPPICE_ALGORITHMS_NETWORK_STACK_H

#include "algorithms/network/tester.h"

typedef enum { LOWER_CONTRIBUTION, LOWER_HANDED_BACK } LowerUtility;

typedef struct {
    Network network;
    Tester tester;
    /* For each feature, and only in a deep stack. */
    float *mean;
    float *swing; /* how far from its mean the last step found it */
} Layer;

typedef struct {
    Layer *layers; /* from the inputs up */
    uint32_t depth;
    bool scaled; /* the first layer's weights have been fitted to the number of inputs */
} Stack;

/* `names` is a FEATURE_NETWORKS. Each layer has the design's features. */
bool stack_init(Stack *stack, const Setup *setup, const NetworkDesign *design, uint32_t depth,
                const char *const *names);

/* The layer that reads the inputs. network_forward on it runs them all. */
static inline Network *stack_first(const Stack *stack) {
    return &stack->layers[0].network;
}

/* The layer that has the outputs. */
static inline Network *stack_last(const Stack *stack) {
    return &stack->layers[stack->depth - 1].network;
}

/* These three are as in network.h. */
bool stack_grow(Stack *stack, uint32_t columns, uint32_t widest, uint32_t outputs);
bool stack_admit(Stack *stack, const Vector *x, bool drawn);
void stack_descend(Stack *stack, const float *error, float step_size, bool backprop);

/* Updates the means and the utility traces from the last forward pass. */
void stack_observe(Stack *stack, const TesterSettings *settings, LowerUtility lower);

/* Replaces the features that are due, in each layer at the settings' rate. */
void stack_replace(Stack *stack, const TesterSettings *settings);

/* Slots count on from one layer to the next. */
static inline uint32_t stack_slots(const Stack *stack) {
    return stack->depth * stack_first(stack)->design.features;
}

void stack_feature(const Stack *stack, uint32_t slot, Feature *feature);

/* As report_weights. */
void stack_describe(const Stack *stack, const Setup *setup, uint32_t slot, const char *sole_output,
                    Buffer *out);

/* When reading, the stack must have been grown to its stored size. */
void stack_codec(Stack *stack, Codec *codec);

#endif
