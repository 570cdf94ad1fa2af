/* The sparse model alone: the cheapest learner, for very wide data and very many learners. */
#include "algorithms/network/softmax.h"
#include "algorithms/sparse/components.h"
#include "algorithms/sparse/reports.h"
#include "kernels/kernels.h"

enum { ENTRIES, PAIRS, ROBUST, PARAM_COUNT };

static const Param PARAMS[PARAM_COUNT] = {
    [ENTRIES] = {"entries", PARAM_INTEGER, SPARSE_USUAL_ENTRIES, 256, 1 << 22,
                 .meaning = "The most words, tags, levels and pairs that have weights at once. "
                            "Past it, stale ones give way."},
    [PAIRS] = {"pairs", PARAM_BOOLEAN, true,
               .meaning = "Whether pairs of levels have weights too. Without them it is faster and "
                          "smaller, and learns no interactions."},
    [ROBUST] = {"robust", PARAM_BOOLEAN, false, .changeable = true, .tasks = TASKS(TASK_REGRESSION),
                .meaning = "Whether large errors count for less, which draws predictions from the "
                           "mean towards the median."},
};

/* In deviations of the target: the most that it counts for, and where it is taken for a fault. */
static const double TARGET_LIMIT = 30, WILD_TARGET = 100;
static const double LOGIT_RANGE = 50;

typedef struct {
    const Setup *setup;
    Encoder encoder;
    Sparse sparse;
    Scaler *targets; /* NULL for classes */
    bool *negative;  /* for each number, whether a target has been */
    float *opinion, *scratch;
} Linear;

static void *create(const Setup *setup) {
    Linear *linear = heap_alloc(setup->heap, 1, sizeof *linear);
    if (linear) {
        linear->setup = setup;
        linear->encoder = (Encoder){setup->schema, .normalize = true};
        sparse_init(
            &linear->sparse, setup, &linear->encoder,
            (SparseDesign){(uint32_t)setup->params[ENTRIES], .pairs = setup->params[PAIRS] != 0});
    }
    return linear;
}

static bool grow(void *state) {
    Linear *linear = state;
    Heap *heap = linear->setup->heap;
    uint32_t outputs = linear->setup->outputs->count;
    return encoder_grow(&linear->encoder) && sparse_grow(&linear->sparse) &&
           HEAP_RESERVE(heap, linear->opinion, outputs) &&
           (sparse_has_classes(&linear->sparse)
                ? HEAP_RESERVE(heap, linear->scratch, kernel_pad(outputs))
                : HEAP_RESERVE(heap, linear->targets, outputs) &&
                      HEAP_RESERVE(heap, linear->negative, outputs));
}

static void forget(void *state, uint32_t input) {
    Linear *linear = state;
    encoder_forget(&linear->encoder, input);
    sparse_forget(&linear->sparse, input);
}

static void codec(void *state, Codec *stored) {
    Linear *linear = state;
    encoder_codec(&linear->encoder, stored);
    for (uint32_t o = 0; linear->targets && o < linear->setup->outputs->count; o++) {
        scaler_codec(&linear->targets[o], stored);
        codec_bool(stored, &linear->negative[o]);
    }
    sparse_codec(&linear->sparse, stored);
}

/* Keeps classes within the range that the softmax tells apart. */
static void consult(Linear *linear, const Row *row) {
    uint32_t outputs = linear->setup->outputs->count;
    sparse_predict(&linear->sparse, row, linear->opinion);
    float top = -KERNEL_BOUND;
    for (uint32_t o = 0; !linear->targets && o < outputs; o++) {
        top = linear->opinion[o] > top ? linear->opinion[o] : top;
    }
    for (uint32_t o = 0; !linear->targets && o < outputs; o++) {
        linear->opinion[o] = (float)maths_clamp(linear->opinion[o], top - LOGIT_RANGE, top);
    }
}

static double amount_of(const Linear *linear, uint32_t output) {
    double amount = scaler_unscale(&linear->targets[output], linear->opinion[output]);
    return amount > 0 || linear->negative[output] ? amount : 0;
}

static void predict(void *state, const Row *row, double *out) {
    Linear *linear = state;
    uint32_t outputs = linear->setup->outputs->count;
    consult(linear, row);
    if (!linear->targets) {
        softmax(linear->opinion, outputs, linear->scratch, out);
    }
    for (uint32_t o = 0; linear->targets && o < outputs; o++) {
        out[o] = amount_of(linear, o);
    }
}

static bool learn(void *state, const Row *row, const Lesson *lesson) {
    Linear *linear = state;
    bool wild = false;
    encoder_observe(&linear->encoder, row);
    for (uint32_t o = 0; linear->targets && o < linear->setup->outputs->count; o++) {
        Scaler *target = &linear->targets[o];
        double value = lesson->values[o];
        wild |=
            target->changes > 30 && fabs(scaler_scale(target, value, WILD_TARGET)) == WILD_TARGET;
        scaler_observe_target(target, value);
        linear->negative[o] |= value < 0;
        linear->sparse.outputs[o].wanted = scaler_scale(target, value, TARGET_LIMIT);
    }
    return wild ||
           sparse_learn(&linear->sparse, row,
                        &(SparseLesson){lesson->weight, lesson->label,
                                        linear->targets && linear->setup->params[ROBUST] != 0});
}

static bool feature(void *state, uint32_t index, Feature *out) {
    Linear *linear = state;
    if (index >= sparse_feature_count(&linear->sparse)) {
        return false;
    }
    sparse_feature(&linear->sparse, index, out);
    return true;
}

static void describe(void *state, uint32_t index, bool full, Buffer *out) {
    (void)full;
    sparse_describe(&((Linear *)state)->sparse, index, out);
}

static void importance(void *state, double *by_input) {
    sparse_importance(&((Linear *)state)->sparse, 1, false, by_input);
}

static SparseMix mix_for(const Linear *linear, uint32_t output) {
    return (SparseMix){.regression = linear->targets ? linear->targets[output].deviation : 1};
}

/* The base is the bias, with whatever a limit on the prediction took away. */
static double explain(void *state, const Row *row, uint32_t output, double *by_input) {
    Linear *linear = state;
    uint32_t outputs = linear->setup->outputs->count;
    consult(linear, row);
    double base = linear->targets ? amount_of(linear, output) : linear->opinion[output];
    for (uint32_t o = 0; !linear->targets && o < outputs; o++) {
        base -= (double)linear->opinion[o] / outputs;
    }
    sparse_explain(&linear->sparse, row, output, mix_for(linear, output), by_input);
    for (uint32_t i = 0; i < schema_input_count(linear->setup->schema); i++) {
        base -= by_input[i];
    }
    return base;
}

static void explain_terms(void *state, const Row *row, uint32_t output, Ranking *ranking) {
    Linear *linear = state;
    sparse_explain_terms(&linear->sparse, row, output, mix_for(linear, output), ranking);
}

static void strongest(void *state, uint32_t input, uint32_t output, Ranking *ranking) {
    Linear *linear = state;
    sparse_strongest(&linear->sparse, input, output, mix_for(linear, output), ranking);
}

static bool found_codes(void *state, uint32_t input) {
    return components_are_codes(&((Linear *)state)->sparse, input);
}

const Algorithm linear_algorithm = {
    .name = "linear",
    .summary = "A sparse linear model over words, tags, levels, their pairs and numbers. It is the "
               "cheapest learner, for very wide data and very many learners.",
    .tasks = TASKS_SUPERVISED,
    .revision = 1,
    .reads_terms = true,
    .params = {PARAMS, PARAM_COUNT},
    .create = create,
    .grow = grow,
    .forget = forget,
    .codec = codec,
    .predict = predict,
    .learn = learn,
    .feature = feature,
    .describe = describe,
    .importance = importance,
    .explain = explain,
    .explain_terms = explain_terms,
    .strongest = strongest,
    .found_codes = found_codes,
};
