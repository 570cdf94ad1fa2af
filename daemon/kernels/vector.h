/* portable.c, a register at a time. Each expression keeps the reference's order of operations.
 *
 * A tier includes this after defining TIER and TIER_NAME; Vec, of LANES floats; and
 *     load, store, all, root, size_of
 *     least(a, b)              a < b ? a : b
 *     most(a, b)               a > b ? a : b
 *     if_less(a, b, yes, no)   a < b ? yes : no
 *     fold(parts)              the sum of KERNEL_LANES floats, in the reference's order */
#include "kernels/constants.h"
#include "kernels/kernels.h"

typedef uint32_t Bits __attribute__((vector_size(sizeof(Vec))));

static inline Vec flush(Vec x) {
    return (x + FLUSH) - FLUSH;
}

static inline Vec bound(Vec x, float limit) {
    return least(most(x, all(-limit)), all(limit));
}

/* x > 0 ? yes : no */
static inline Vec if_positive(Vec x, float yes, float no) {
    return if_less(all(0), x, all(yes), all(no));
}

static inline Vec exp_lanes(Vec x) {
    x = bound(x, EXP_LIMIT);
    Vec rounded = x * EXP_LOG2E + EXP_ROUNDER, n = rounded - EXP_ROUNDER;
    Vec r = (x - n * EXP_LN2_HIGH) - n * EXP_LN2_LOW, square = r * r;
    Vec tail = (EXP_C2 + r * EXP_C3) + square * ((EXP_C4 + r * EXP_C5) + square * EXP_C6);
    return (1.0f + (r + square * tail)) * (Vec)(((Bits)rounded + 127) << 23);
}

/* Sums `vectors` registers' worth of every selected row, starting at `at`. */
static inline __attribute__((always_inline)) void
combine_block(float *out, const Selection *selection, size_t at, size_t vectors) {
    Vec sum[8];
    for (size_t k = 0; k < vectors; k++) {
        sum[k] = all(0);
    }
    for (size_t i = 0; i < selection->count; i++) {
        const float *row = selection->rows[selection->index[i]] + at;
        Vec x = all(selection->value[i]);
        for (size_t k = 0; k < vectors; k++) {
            sum[k] += x * load(row + LANES * k);
        }
    }
    for (size_t k = 0; k < vectors; k++) {
        store(out + at + LANES * k, sum[k]);
    }
}

static void combine(float *out, const Selection *selection) {
    size_t at = 0;
    for (; at + 8 * LANES <= selection->width; at += 8 * LANES) {
        combine_block(out, selection, at, 8);
    }
    for (; at + 4 * LANES <= selection->width; at += 4 * LANES) {
        combine_block(out, selection, at, 4);
    }
    for (; at < selection->width; at += LANES) {
        combine_block(out, selection, at, 1);
    }
}

static void combine_sizes(float *out, float *const *rows, size_t count, const float *x,
                          size_t width) {
    for (size_t j = 0; j < width; j += LANES) {
        store(out + j, all(0));
    }
    for (size_t i = 0; i < count; i++) {
        const float *row = rows[i];
        Vec factor = all(x[i]);
        for (size_t j = 0; j < width; j += LANES) {
            store(out + j, load(out + j) + factor * size_of(load(row + j)));
        }
    }
}

static inline __attribute__((always_inline)) void project_all(float *out, float *const *rows,
                                                              size_t count, const float *x,
                                                              size_t width, bool sizes) {
    for (size_t i = 0; i < count; i++) {
        Vec parts[KERNEL_LANES / LANES] = {0};
        for (size_t j = 0; j < width; j += KERNEL_LANES) {
            for (size_t k = 0; k < KERNEL_LANES / LANES; k++) {
                Vec weights = load(rows[i] + j + LANES * k);
                parts[k] += (sizes ? size_of(weights) : weights) * load(x + j + LANES * k);
            }
        }
        out[i] = fold(parts);
    }
}

static void project(float *out, float *const *rows, size_t count, const float *x, size_t width) {
    project_all(out, rows, count, x, width, false);
}

static void project_sizes(float *out, float *const *rows, size_t count, const float *x,
                          size_t width) {
    project_all(out, rows, count, x, width, true);
}

static inline Vec activate_lanes(Activation kind, Vec x) {
    switch (kind) {
    case ACTIVATION_TANH:
        return 1.0f - 2.0f / (exp_lanes(x + x) + 1.0f);
    case ACTIVATION_SIGMOID:
        return flush(1.0f / (exp_lanes(0.0f - x) + 1.0f));
    case ACTIVATION_RELU:
        return least(most(x, all(0)), all(KERNEL_BOUND));
    case ACTIVATION_LTU:
        return if_positive(x, 1.0f, 0.0f);
    case ACTIVATION_HARD_SWISH:
        x = bound(x, KERNEL_BOUND);
        return x * least(most(x * SWISH_SLOPE + 0.5f, all(0)), all(1));
    default:
        return bound(most(x, LEAK * x), KERNEL_BOUND);
    }
}

static inline Vec slope_lanes(Activation kind, Vec active) {
    switch (kind) {
    case ACTIVATION_TANH:
        return 1.0f - active * active;
    case ACTIVATION_SIGMOID:
        return active * (1.0f - active);
    case ACTIVATION_RELU:
        return if_positive(active, 1.0f, 0.0f);
    case ACTIVATION_LTU:
        return all(0);
    case ACTIVATION_HARD_SWISH: {
        Vec gate = active * SWISH_SLOPE + 0.5f;
        return if_less(all(0), gate, if_less(gate, all(1), (gate + gate) - 0.5f, all(1)), all(0));
    }
    default:
        return if_positive(active, 1.0f, LEAK);
    }
}

static void activate(Activation kind, float *out, const float *in, size_t width) {
    for (size_t j = 0; j < width; j += LANES) {
        store(out + j, activate_lanes(kind, load(in + j)));
    }
}

static void backpropagate(Activation kind, float *gradient, const float *active, size_t width) {
    for (size_t j = 0; j < width; j += LANES) {
        Vec product = load(gradient + j) * slope_lanes(kind, load(active + j));
        store(gradient + j, flush(bound(product, KERNEL_BOUND)));
    }
}

static void exponential(float *out, const float *in, size_t width) {
    for (size_t j = 0; j < width; j += LANES) {
        store(out + j, exp_lanes(load(in + j)));
    }
}

static void sgd(const Selection *selection, const float *delta, const float *rate) {
    size_t width = selection->width;
    for (size_t i = 0; i < selection->count; i++) {
        float *weight = selection->rows[selection->index[i]];
        Vec x = all(selection->value[i]);
        for (size_t j = 0; j < width; j += LANES) {
            store(weight + j, load(weight + j) - load(rate + j) * (x * load(delta + j)));
        }
    }
}

static inline Vec second_moment(float *moment, Vec gradient) {
    Vec second = SECOND_DECAY * load(moment) +
                 ((1.0f - SECOND_DECAY) * (gradient * gradient) + SECOND_FLOOR);
    store(moment, second);
    return second;
}

static void rmsprop(const Selection *selection, const float *delta, const float *rate) {
    size_t width = selection->width;
    for (size_t i = 0; i < selection->count; i++) {
        float *weight = selection->rows[selection->index[i]];
        Vec x = all(selection->value[i]);
        for (size_t j = 0; j < width; j += LANES) {
            Vec gradient = x * load(delta + j);
            Vec second = second_moment(weight + width + j, gradient);
            store(weight + j, load(weight + j) - load(rate + j) * gradient / root(second));
        }
    }
}

static void adam(const Selection *selection, const float *delta, const float *rate) {
    size_t width = selection->width;
    for (size_t i = 0; i < selection->count; i++) {
        float *weight = selection->rows[selection->index[i]], *moment = weight + 2 * width;
        Vec x = all(selection->value[i]);
        for (size_t j = 0; j < width; j += LANES) {
            Vec gradient = x * load(delta + j);
            Vec first = flush(FIRST_DECAY * load(moment + j) + (1.0f - FIRST_DECAY) * gradient);
            store(moment + j, first);
            Vec second = second_moment(weight + width + j, gradient);
            store(weight + j, load(weight + j) - load(rate + j) * first / root(second));
        }
    }
}

static void correct(float *rate, float *first, float *second, float step_size, size_t width) {
    for (size_t j = 0; j < width; j += LANES) {
        Vec one = most(FIRST_DECAY * load(first + j), all(FLUSH));
        Vec two = most(SECOND_DECAY * load(second + j), all(FLUSH));
        store(first + j, one);
        store(second + j, two);
        store(rate + j, step_size * root(1.0f - two) / (1.0f - one));
    }
}

static void normalize(float *out, const float *in, float gain, float damping, float *moment,
                      float *share, size_t width) {
    for (size_t j = 0; j < width; j += LANES) {
        Vec part = load(share + j), x = load(in + j);
        Vec mean = (1.0f - part) * load(moment + j) + part * (gain * (x * x) + MOMENT_FLOOR);
        store(moment + j, mean);
        store(share + j, most(part - 0.5f * (part * part), all(LEAST_SHARE)));
        store(out + j, x / root(mean + damping));
    }
}

const Kernels TIER = {
    .name = TIER_NAME,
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
