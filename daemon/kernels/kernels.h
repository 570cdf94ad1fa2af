/* Vector maths. portable.c defines each result to the bit; every other tier must give the same.
 *
 * A `width` is a multiple of KERNEL_LANES. A weight row is `width` floats, followed by as many
 * for each of its optimiser's moments. */
#ifndef COPPICE_KERNELS_KERNELS_H
#define COPPICE_KERNELS_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { KERNEL_LANES = 8 };

/* Activations and gradients stay within this, so no product of them can overflow a float. */
#define KERNEL_BOUND 1e6f

static inline uint32_t kernel_pad(uint32_t count) {
    return (count + KERNEL_LANES - 1) / KERNEL_LANES * KERNEL_LANES;
}

/* Turns anything under about 1e-20 into zero, before it can decay into a slow denormal. */
static inline float flushed(float x) {
    return (x + 1e-12f) - 1e-12f;
}

typedef enum {
    ACTIVATION_TANH,
    ACTIVATION_SIGMOID,
    ACTIVATION_RELU,
    ACTIVATION_LTU,
    ACTIVATION_LEAKY_RELU,
    ACTIVATION_HARD_SWISH, /* x times x / 3 + 1 / 2, the latter held to [0, 1] */
    ACTIVATION_COUNT
} Activation;

/* Some rows of a matrix, each with a coefficient: rows[index[i]] and value[i]. */
typedef struct {
    float *const *rows;
    const uint32_t *index;
    const float *value;
    size_t count, width;
} Selection;

typedef struct {
    const char *name;

    /* out[j] = the sum over the selection, in order, of value[i] * row[j] */
    void (*combine)(float *out, const Selection *selection);
    /* out[i] = rows[i] . x, summed in KERNEL_LANES interleaved parts */
    void (*project)(float *out, float *const *rows, size_t count, const float *x, size_t width);
    /* As those two, with the absolute value of each weight, and `count` rows in order. */
    void (*combine_sizes)(float *out, float *const *rows, size_t count, const float *x,
                          size_t width);
    void (*project_sizes)(float *out, float *const *rows, size_t count, const float *x,
                          size_t width);

    void (*activate)(Activation kind, float *out, const float *in, size_t width);
    /* Multiplies `gradient` by the slope at the point where the activation was `active`. Hard
     * swish takes some values twice, so for it `active` is the value before activation. */
    void (*backpropagate)(Activation kind, float *gradient, const float *active, size_t width);
    /* out[j] = e^in[j], with in[j] held to [-60, 60] */
    void (*exponential)(float *out, const float *in, size_t width);

    /* One descent step on each selected row, whose gradient is value[i] * delta[j]. `rate` is the
     * step size for each j, with the optimiser's bias correction already in it. */
    void (*sgd)(const Selection *selection, const float *delta, const float *rate);
    void (*rmsprop)(const Selection *selection, const float *delta, const float *rate);
    void (*adam)(const Selection *selection, const float *delta, const float *rate);

    /* Advances `first` and `second`, the powers of the two moments' decays, by one step, and sets
     * rate[j] = step_size * sqrt(1 - second[j]) / (1 - first[j]). */
    void (*correct)(float *rate, float *first, float *second, float step_size, size_t width);

    /* Moves moment[j] towards gain * in[j]^2 by share[j], which then shrinks as about 2 / steps to
     * a floor, and sets out[j] = in[j] / sqrt(moment[j] + damping). A share starts at 1. */
    void (*normalize)(float *out, const float *in, float gain, float damping, float *moment,
                      float *share, size_t width);
} Kernels;

extern const Kernels kernels_portable;

/* The tier in use: the fastest that this CPU runs, unless kernels_use chose another. */
extern const Kernels *kernels;

/* The tiers that this CPU runs, slowest first; NULL past the last. */
const Kernels *kernels_tier(size_t index);

/* Chooses a tier by name. Call it before starting any thread. */
bool kernels_use(const char *name);

#endif
