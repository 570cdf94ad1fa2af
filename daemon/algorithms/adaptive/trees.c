/* The expert of boosted trees, which leads on tables with sharp thresholds and skewed numbers. */
#include "algorithms/adaptive/expert.h"
#include "algorithms/adaptive/tree_columns.h"

enum { WEIGHED_ROWS = 256 };

/* The weight in the blend below which the trees are refitted less often. */
static const double HEEDED = 0.08;

typedef struct {
    Context *context;
    Booster booster;
    TreeColumns columns;
    bool framed;    /* false until the first row, and after a change of scale */
    Frame *targets; /* NULL for classes */
    bool spoke;     /* in the last prediction */
} Trees;

static uint32_t outputs_of(const Context *context) {
    return context->setup->outputs->count;
}

static bool has_work(const Context *context, const Row *row) {
    const Schema *schema = context->setup->schema;
    return context->steps >= SETTLED_STEPS && outputs_of(context) <= FOREST_MOST_OUTPUTS &&
           schema_input_count(schema) < FOREST_MOST_COLUMNS &&
           tree_columns_wanted(context, row) > 0;
}

static void *create(Context *context) {
    const Setup *setup = context->setup;
    bool classes = !context->featuriser.targets;
    Trees *trees = heap_alloc(setup->heap, 1, sizeof *trees);
    if (!trees || (!classes && outputs_of(context) > FOREST_MOST_OUTPUTS) ||
        !booster_init(&trees->booster, setup->heap, classes, outputs_of(context),
                      schema_input_count(setup->schema)) ||
        (!classes && !HEAP_RESERVE(setup->heap, trees->targets, outputs_of(context)))) {
        return NULL;
    }
    trees->context = context;
    trees->columns = (TreeColumns){.context = context, .booster = &trees->booster};
    return trees;
}

static bool grow(void *state) {
    Trees *trees = state;
    trees->booster.data.outputs = outputs_of(trees->context);
    if (trees->booster.data.outputs > FOREST_MOST_OUTPUTS) {
        booster_unlearn(&trees->booster);
    }
    return tree_columns_grow(&trees->columns);
}

static void forget(void *state, uint32_t input) {
    Trees *trees = state;
    if (trees->columns.kinds[input]) {
        tree_columns_forget(&trees->columns, input);
        booster_unlearn(&trees->booster);
    }
}

static bool erase(void *state, Erasure *erasure) {
    Trees *trees = state;
    tree_columns_erase(&trees->columns, erasure);
    return true;
}

static void rescale(void *state) {
    Trees *trees = state;
    row_ring_clear(&trees->booster.data.ring);
    tree_columns_forget(&trees->columns, NONE);
    booster_unlearn(&trees->booster);
    trees->framed = false;
}

static void codec(void *state, Codec *stored) {
    Trees *trees = state;
    codec_bool(stored, &trees->framed);
    for (uint32_t o = 0; trees->framed && trees->targets && o < outputs_of(trees->context); o++) {
        frame_codec(&trees->targets[o], stored);
    }
    tree_columns_codec(&trees->columns, stored);
    if (codec_ok(stored)) {
        booster_codec(&trees->booster, stored);
    }
}

/* The frame of a target, in that target's deviations from its mean. */
static Frame standardised(const Trees *trees, uint32_t output) {
    if (!trees->targets) {
        return (Frame){0, 1};
    }
    return frame_standardised(trees->targets[output], &trees->context->featuriser.targets[output]);
}

static void predict(void *state, const Row *row, float *opinion) {
    Trees *trees = state;
    const float *values = tree_columns_read(&trees->columns, row);
    trees->spoke = booster_predict(&trees->booster, values, opinion);
    for (uint32_t o = 0; o < outputs_of(trees->context); o++) {
        Frame frame = standardised(trees, o);
        opinion[o] = trees->spoke ? (float)maths_clamp(frame.origin + frame.unit * opinion[o],
                                                       -KERNEL_BOUND, KERNEL_BOUND)
                                  : 0;
    }
}

static void frame_label(const Trees *trees, const double *label, float *framed) {
    const Context *context = trees->context;
    framed[0] = (float)(trees->targets ? 0 : label[0]);
    for (uint32_t o = 0; trees->targets && o < outputs_of(context); o++) {
        double bounded =
            scaler_unscale(&context->featuriser.targets[o], loss_wanted(&context->loss, label, o));
        framed[o] =
            (float)maths_clamp((bounded - trees->targets[o].origin) / trees->targets[o].unit,
                               -KERNEL_BOUND, KERNEL_BOUND);
    }
}

/* In the targets' frames, which are about as wide as each other. */
static float bearable(const Trees *trees) {
    double most = 1e-6;
    for (uint32_t o = 0; trees->targets && o < outputs_of(trees->context); o++) {
        most = fmax(most, loss_bearable(&trees->context->loss, o) / standardised(trees, o).unit);
    }
    return (float)fmin(most, KERNEL_BOUND);
}

static bool keep(Trees *trees, const ReplayExample *example) {
    float label[FOREST_MOST_OUTPUTS];
    frame_label(trees, example->label, label);
    float target = trees->targets ? label[0] : label[0] == 0;
    return tree_columns_adopt(&trees->columns, &example->row) &&
           booster_keep(&trees->booster, tree_columns_read(&trees->columns, &example->row), label,
                        example->weight) &&
           tree_columns_observe(&trees->columns, &example->row, target, example->weight);
}

/* The memory has the examples that came while the expert slept. */
static bool start(Trees *trees) {
    Context *context = trees->context;
    for (uint32_t o = 0; trees->targets && o < outputs_of(context); o++) {
        trees->targets[o] = frame_of(&context->featuriser.targets[o]);
    }
    trees->framed = true;
    bool kept = true;
    for (uint32_t age = context->memory.count; kept && age-- > 0;) {
        ReplayExample past = memory_recall(&context->memory, age);
        kept = keep(trees, &past);
    }
    return kept;
}

static bool learn(void *state, const ExpertLesson *lesson) {
    Trees *trees = state;
    Context *context = trees->context;
    if (lesson->share < 1 || outputs_of(context) > FOREST_MOST_OUTPUTS ||
        (!trees->framed && context->memory.count < SETTLED_STEPS / 2)) {
        return true;
    }
    if (!trees->framed && !start(trees)) {
        return false;
    }
    if (trees->spoke) {
        float label[FOREST_MOST_OUTPUTS];
        frame_label(trees, lesson->example.label, label);
        booster_test(&trees->booster, label, lesson->example.weight, bearable(trees));
    }
    return keep(trees, &lesson->example) &&
           booster_work(&trees->booster,
                        (RefitOrder){hash_mix(context->setup->seed) + context->steps,
                                     bearable(trees), lesson->say >= HEEDED});
}

/* Adds `scale` times what the last prediction owes to each input, or the size of that. */
static double share_out(const Trees *trees, uint32_t output, double scale, bool absolute,
                        double *by_input) {
    const TreeColumns *columns = &trees->columns;
    double by_column[FOREST_MOST_COLUMNS] = {0};
    double base = booster_explain(&trees->booster, output, by_column);
    Frame frame = standardised(trees, output);
    for (uint32_t i = 0; i < columns->count; i++) {
        double part = scale * frame.unit * by_column[i];
        if (columns->columns[i].input != NONE) {
            by_input[columns->columns[i].input] += absolute ? fabs(part) : part;
        }
    }
    return scale * (frame.origin + frame.unit * base);
}

static double explain(void *state, const Row *row, uint32_t output, double scale,
                      double *by_input) {
    (void)row;
    Trees *trees = state;
    return trees->spoke ? share_out(trees, output, scale, false, by_input) : 0;
}

/* Over the latest rows: for the likeliest class, or for numbers each in turn. */
static void importance(void *state, double scale, double *by_input) {
    Trees *trees = state;
    const Dataset *data = &trees->booster.data;
    uint32_t rows = data->ring.count < WEIGHED_ROWS ? data->ring.count : WEIGHED_ROWS;
    for (uint32_t age = 0; age < rows; age++) {
        float values[FOREST_MOST_COLUMNS], opinion[FOREST_MOST_OUTPUTS];
        for (uint32_t column = 0; column < trees->columns.count; column++) {
            values[column] = *dataset_at(data, column, age);
        }
        if (!booster_predict(&trees->booster, values, opinion)) {
            return;
        }
        uint32_t output = age % data->outputs;
        for (uint32_t o = 0; data->classes && o < data->outputs; o++) {
            output = opinion[o] > opinion[output] ? o : output;
        }
        share_out(trees, output, scale / rows, true, by_input);
    }
}

const Expert trees_expert = {
    .name = "trees",
    .has_work = has_work,
    .create = create,
    .grow = grow,
    .forget = forget,
    .erase = erase,
    .rescale = rescale,
    .codec = codec,
    .predict = predict,
    .learn = learn,
    .importance = importance,
    .explain = explain,
};
