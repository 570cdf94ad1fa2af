/* The reference for every kernel, in plain C. */
#include <math.h>
#include <string.h>

#include "kernels/constants.h"
#include "kernels/kernels.h"

static float least(float a, float b) {
    return a < b ? a : b;
}

static float most(float a, float b) {
    return a > b ? a : b;
}

static float flush(float x) {
    return (x + FLUSH) - FLUSH;
}

static inline float exp_one(float x) {
    x = least(most(x, -EXP_LIMIT), EXP_LIMIT);
    float rounded = x * EXP_LOG2E + EXP_ROUNDER, n = rounded - EXP_ROUNDER;
    float r = (x - n * EXP_LN2_HIGH) - n * EXP_LN2_LOW, square = r * r;
    float tail = (EXP_C2 + r * EXP_C3) + square * ((EXP_C4 + r * EXP_C5) + square * EXP_C6);
    uint32_t bits;
    memcpy(&bits, &rounded, sizeof bits);
    bits = (bits + 127) << 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    return (1.0f + (r + square * tail)) * power;
}

static void combine(float *restrict out, const Selection *selection) {
    size_t width = selection->width;
    memset(out, 0, width * sizeof *out);
    for (size_t i = 0; i < selection->count; i++) {
        const float *row = selection->rows[selection->index[i]];
        float x = selection->value[i];
        for (size_t j = 0; j < width; j++) {
            out[j] += x * row[j];
        }
    }
}

static void combine_sizes(float *restrict out, float *const *rows, size_t count, const float *x,
                          size_t width) {
    memset(out, 0, width * sizeof *out);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < width; j++) {
            out[j] += x[i] * fabsf(rows[i][j]);
        }
    }
}

static inline void project_all(float *out, float *const *rows, size_t count, const float *x,
                               size_t width, bool sizes) {
    for (size_t i = 0; i < count; i++) {
        float part[KERNEL_LANES] = {0};
        for (size_t j = 0; j < width; j += KERNEL_LANES) {
            for (size_t k = 0; k < KERNEL_LANES; k++) {
                part[k] += (sizes ? fabsf(rows[i][j + k]) : rows[i][j + k]) * x[j + k];
            }
        }
        out[i] = ((part[0] + part[4]) + (part[2] + part[6])) +
                 ((part[1] + part[5]) + (part[3] + part[7]));
    }
}

static void project(float *out, float *const *rows, size_t count, const float *x, size_t width) {
    project_all(out, rows, count, x, width, false);
}

static void project_sizes(float *out, float *const *rows, size_t count, const float *x,
                          size_t width) {
    project_all(out, rows, count, x, width, true);
}

static inline float activate_one(Activation kind, float x) {
    switch (kind) {
    case ACTIVATION_TANH:
        return 1.0f - 2.0f / (exp_one(x + x) + 1.0f);
    case ACTIVATION_SIGMOID:
        return flush(1.0f / (exp_one(0.0f - x) + 1.0f));
    case ACTIVATION_RELU:
        return least(most(x, 0.0f), KERNEL_BOUND);
    case ACTIVATION_LTU:
        return x > 0.0f ? 1.0f : 0.0f;
    case ACTIVATION_HARD_SWISH:
        x = least(most(x, -KERNEL_BOUND), KERNEL_BOUND);
        return x * least(most(x * SWISH_SLOPE + 0.5f, 0.0f), 1.0f);
    default:
        return least(most(most(x, LEAK * x), -KERNEL_BOUND), KERNEL_BOUND);
    }
}

static inline float slope_one(Activation kind, float active) {
    switch (kind) {
    case ACTIVATION_TANH:
        return 1.0f - active * active;
    case ACTIVATION_SIGMOID:
        return active * (1.0f - active);
    case ACTIVATION_RELU:
        return active > 0.0f ? 1.0f : 0.0f;
    case ACTIVATION_LTU:
        return 0.0f;
    case ACTIVATION_HARD_SWISH: {
        float gate = active * SWISH_SLOPE + 0.5f;
        return gate > 0.0f ? (gate < 1.0f ? (gate + gate) - 0.5f : 1.0f) : 0.0f;
    }
    default:
        return active > 0.0f ? 1.0f : LEAK;
    }
}

static inline void activate_all(Activation kind, float *out, const float *in, size_t width) {
    for (size_t j = 0; j < width; j++) {
        out[j] = activate_one(kind, in[j]);
    }
}

static void activate(Activation kind, float *out, const float *in, size_t width) {
    /* Naming the costly kinds gives each a loop of its own, which the compiler can vectorise. */
    if (kind == ACTIVATION_TANH) {
        activate_all(ACTIVATION_TANH, out, in, width);
    } else if (kind == ACTIVATION_SIGMOID) {
        activate_all(ACTIVATION_SIGMOID, out, in, width);
    } else if (kind == ACTIVATION_HARD_SWISH) {
        activate_all(ACTIVATION_HARD_SWISH, out, in, width);
    } else {
        activate_all(kind, out, in, width);
    }
}

static void backpropagate(Activation kind, float *gradient, const float *active, size_t width) {
    for (size_t j = 0; j < width; j++) {
        float product = gradient[j] * slope_one(kind, active[j]);
        gradient[j] = flush(least(most(product, -KERNEL_BOUND), KERNEL_BOUND));
    }
}

static void exponential(float *out, const float *in, size_t width) {
    for (size_t j = 0; j < width; j++) {
        out[j] = exp_one(in[j]);
    }
}

static void sgd(const Selection *selection, const float *delta, const float *rate) {
    size_t width = selection->width;
    for (size_t i = 0; i < selection->count; i++) {
        float *restrict weight = selection->rows[selection->index[i]];
        float x = selection->value[i];
        for (size_t j = 0; j < width; j++) {
            weight[j] -= rate[j] * (x * delta[j]);
        }
    }
}

static float second_moment(float old, float gradient) {
    return SECOND_DECAY * old + ((1.0f - SECOND_DECAY) * (gradient * gradient) + SECOND_FLOOR);
}

static void rmsprop(const Selection *selection, const float *delta, const float *rate) {
    size_t width = selection->width;
    for (size_t i = 0; i < selection->count; i++) {
        float *restrict weight = selection->rows[selection->index[i]];
        float *restrict second = selection->rows[selection->index[i]] + width;
        float x = selection->value[i];
        for (size_t j = 0; j < width; j++) {
            float gradient = x * delta[j];
            second[j] = second_moment(second[j], gradient);
            weight[j] -= rate[j] * gradient / sqrtf(second[j]);
        }
    }
}

static void adam(const Selection *selection, const float *delta, const float *rate) {
    size_t width = selection->width;
    for (size_t i = 0; i < selection->count; i++) {
        float *restrict weight = selection->rows[selection->index[i]];
        float *restrict second = selection->rows[selection->index[i]] + width;
        float *restrict first = selection->rows[selection->index[i]] + 2 * width;
        float x = selection->value[i];
        for (size_t j = 0; j < width; j++) {
            float gradient = x * delta[j];
            first[j] = flush(FIRST_DECAY * first[j] + (1.0f - FIRST_DECAY) * gradient);
            second[j] = second_moment(second[j], gradient);
            weight[j] -= rate[j] * first[j] / sqrtf(second[j]);
        }
    }
}

static void correct(float *restrict rate, float *restrict first, float *restrict second,
                    float step_size, size_t width) {
    for (size_t j = 0; j < width; j++) {
        /* A floor, unlike a flush, cannot leave a rounded power stuck above zero. */
        first[j] = most(FIRST_DECAY * first[j], FLUSH);
        second[j] = most(SECOND_DECAY * second[j], FLUSH);
        rate[j] = step_size * sqrtf(1.0f - second[j]) / (1.0f - first[j]);
    }
}

static void normalize(float *out, const float *in, float gain, float damping,
                      float *restrict moment, float *restrict share, size_t width) {
    for (size_t j = 0; j < width; j++) {
        float part = share[j];
        moment[j] = (1.0f - part) * moment[j] + part * (gain * (in[j] * in[j]) + MOMENT_FLOOR);
        share[j] = most(part - 0.5f * (part * part), LEAST_SHARE);
        out[j] = in[j] / sqrtf(moment[j] + damping);
    }
}

const Kernels kernels_portable = {
    .name = "portable",
    .combine = combine,
    .project = project,
    .combine_sizes = combine_sizes,
    .project_sizes = project_sizes,
    .activate = activate,
    .backpropagate = backpropagate,
    .exponential = exponential,
    .sgd = sgd,
    .rmsprop = rmsprop,
    .adam = adam,
    .correct = correct,
    .normalize = normalize,
};
