/* The sparse model alone: the cheapest learner, for very wide data and very many learners. */
#include "algorithms/amounts/amounts.h"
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

/* In deviations of the target: the most that it counts for. */
static const double TARGET_LIMIT = 30;
static const double LOGIT_RANGE = 50;

typedef struct {
    const Setup *setup;
    Encoder encoder;
    Sparse sparse;
    Scaler *targets; /* NULL for classes */
    Amounts amounts;
    float *opinion, *scratch;
} Linear;

static void *create(const Setup *setup) {
    Linear *linear = heap_alloc(setup->heap, 1, sizeof *linear);
    if (linear) {
        linear->setup = setup;
        linear->encoder = (Encoder){setup->schema, .normalize = true, .constant = true};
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
                      amounts_grow(&linear->amounts, heap, outputs));
}

static void forget(void *state, uint32_t input) {
    Linear *linear = state;
    encoder_forget(&linear->encoder, input);
    sparse_forget(&linear->sparse, input);
}

static bool erase(void *state, Erasure *erasure) {
    Linear *linear = state;
    return sparse_erase(&linear->sparse, erasure);
}

static void codec(void *state, Codec *stored) {
    Linear *linear = state;
    encoder_codec(&linear->encoder, stored);
    for (uint32_t o = 0; linear->targets && o < linear->setup->outputs->count; o++) {
        scaler_codec(&linear->targets[o], stored);
    }
    if (linear->amounts.count) {
        amounts_codec(&linear->amounts, linear->setup->heap, stored);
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

static bool is_robust(const Linear *linear) {
    return linear->targets && linear->setup->params[ROBUST] != 0;
}

static double amount_of(Linear *linear, uint32_t output) {
    return amounts_adjust(&linear->amounts, output, &linear->targets[output],
                          linear->opinion[output], !is_robust(linear));
}

static void predict(void *state, const Row *row, double *out) {
    Linear *linear = state;
    uint32_t outputs = linear->setup->outputs->count;
    consult(linear, row);
    if (!linear->targets) {
        softmax(linear->opinion, outputs, linear->scratch, out);
    } else {
        encoder_encode(&linear->encoder, row); /* for the quantiles */
    }
    for (uint32_t o = 0; linear->targets && o < outputs; o++) {
        out[o] = amount_of(linear, o);
    }
}

static void quantiles(void *state, const double *levels, uint32_t count, double *out) {
    Linear *linear = state;
    amounts_quantiles(&linear->amounts, &linear->encoder.vector, levels, count, out);
}

static bool finds_wild(void *state, const double *values) {
    const Linear *linear = state;
    for (uint32_t o = 0; o < linear->amounts.count; o++) {
        if (scaler_finds_wild(&linear->targets[o], values[o])) {
            return true;
        }
    }
    return false;
}

static bool learn(void *state, const Row *row, const Lesson *lesson) {
    Linear *linear = state;
    Amounts *amounts = &linear->amounts;
    bool wild = finds_wild(linear, lesson->values);
    amounts_note_signs(amounts, lesson->values);
    if (amounts->count && !wild && linear->sparse.steps &&
        !amounts_learn(amounts, linear->setup->heap, &linear->encoder.vector, lesson->values,
                       sparse_say(&linear->sparse, lesson->weight))) {
        return false;
    }
    encoder_observe(&linear->encoder, row);
    for (uint32_t o = 0; o < amounts->count; o++) {
        if (scaler_observe_target(&linear->targets[o], lesson->values[o])) {
            amounts_fade(amounts, 0);
        }
        linear->sparse.outputs[o].wanted =
            scaler_scale(&linear->targets[o], lesson->values[o], TARGET_LIMIT);
    }
    return wild || sparse_learn(&linear->sparse, row,
                                &(SparseLesson){lesson->weight, lesson->label, is_robust(linear)});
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

/* The base is the bias, with whatever was done to the prediction afterwards. */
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
    .spreads_clumps = true,
    .params = {PARAMS, PARAM_COUNT},
    .create = create,
    .grow = grow,
    .forget = forget,
    .erase = erase,
    .codec = codec,
    .predict = predict,
    .quantiles = quantiles,
    .learn = learn,
    .finds_wild = finds_wild,
    .feature = feature,
    .describe = describe,
    .importance = importance,
    .explain = explain,
    .explain_terms = explain_terms,
    .strongest = strongest,
    .found_codes = found_codes,
};
