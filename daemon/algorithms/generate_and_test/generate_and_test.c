/* Generate and Test for regression and classification: Algorithms 3 to 5 of Elsayed, master's
 * thesis, University of Alberta (2022).
 *
 * The outputs are W g(Theta s + a) + b. The loss is the squared error summed over the outputs, or
 * the cross-entropy of their softmax. Each step descends it, updates the utility traces, and
 * replaces the least useful features. network/stack.h says how that extends to more layers. */
#include "algorithms/generate_and_test/search_params.h"
#include "algorithms/network/attribution.h"
#include "algorithms/network/plasticity.h"
#include "algorithms/network/softmax.h"

/* A column first seen after this many steps starts at zero, if backprop can grow it from there. */
enum { SETTLED_STEPS = 100 };

static const double TARGET_LIMIT = 10, WEIGHT_LIMIT = 100, LIGHT_WEIGHT = 1e-3;

typedef struct {
    const Setup *setup;
    Encoder encoder;
    Stack stack;
    Scaler *targets;
    float *error;
    double *probabilities;
} GenerateAndTest;

static void *create(const Setup *setup) {
    static const char *const NAMES[] = FEATURE_NETWORKS("main");
    GenerateAndTest *learner = heap_alloc(setup->heap, 1, sizeof *learner);
    if (!learner) {
        return NULL;
    }
    learner->setup = setup;
    learner->encoder = (Encoder){.schema = setup->schema,
                                 .normalize = setup->params[SEARCH_NORMALIZE] != 0,
                                 .constant = true};
    NetworkDesign design = search_design(setup);
    uint32_t depth = (uint32_t)setup->params[SEARCH_LAYERS];
    return stack_init(&learner->stack, setup, &design, depth, NAMES) ? learner : NULL;
}

static bool grow(void *state) {
    GenerateAndTest *learner = state;
    const Setup *setup = learner->setup;
    uint32_t outputs = setup->outputs->count;
    return encoder_grow(&learner->encoder) &&
           stack_grow(&learner->stack, setup->schema->column_count, learner->encoder.widest,
                      outputs) &&
           HEAP_RESERVE(setup->heap, learner->error, kernel_pad(outputs)) &&
           (setup->task == TASK_REGRESSION
                ? HEAP_RESERVE(setup->heap, learner->targets, outputs)
                : HEAP_RESERVE(setup->heap, learner->probabilities, outputs));
}

static void forget(void *state, uint32_t input) {
    GenerateAndTest *learner = state;
    encoder_forget(&learner->encoder, input);
    network_forget(stack_first(&learner->stack), learner->setup->schema, input);
}

static bool erase(void *state, Erasure *erasure) {
    GenerateAndTest *learner = state;
    network_erase(stack_first(&learner->stack), erasure_own_column(erasure));
    return true;
}

static void codec(void *state, Codec *stored) {
    GenerateAndTest *learner = state;
    encoder_codec(&learner->encoder, stored);
    stack_codec(&learner->stack, stored);
    for (uint32_t o = 0; learner->targets && o < stack_last(&learner->stack)->outputs; o++) {
        scaler_codec(&learner->targets[o], stored);
    }
}

static void forward(GenerateAndTest *learner) {
    const Network *network = stack_last(&learner->stack);
    network_forward(stack_first(&learner->stack), &learner->encoder.vector);
    if (learner->probabilities) {
        softmax(network->result, network->outputs, learner->error, learner->probabilities);
    }
}

static void predict(void *state, const Row *row, double *out) {
    GenerateAndTest *learner = state;
    encoder_encode(&learner->encoder, row);
    forward(learner);
    const Network *network = stack_last(&learner->stack);
    for (uint32_t o = 0; o < network->outputs; o++) {
        double result = maths_clamp(network->result[o], -1e30, 1e30);
        if (learner->probabilities) {
            out[o] = learner->probabilities[o];
        } else {
            out[o] =
                learner->encoder.normalize ? scaler_unscale(&learner->targets[o], result) : result;
        }
    }
}

/* The loss's gradient at one output. */
static double gradient(GenerateAndTest *learner, const Lesson *lesson, uint32_t output) {
    if (learner->probabilities) {
        return learner->probabilities[output] - (output == lesson->label);
    }
    double target = lesson->values[output];
    if (learner->encoder.normalize) {
        scaler_observe_target(&learner->targets[output], target);
        target = scaler_scale(&learner->targets[output], target, TARGET_LIMIT);
    }
    return 2 * (stack_last(&learner->stack)->result[output] - target);
}

static bool learn(void *state, const Row *row, const Lesson *lesson) {
    GenerateAndTest *learner = state;
    Stack *stack = &learner->stack;
    const Network *network = stack_last(stack);
    const double *params = learner->setup->params;
    bool backprop = params[SEARCH_BACKPROP] != 0;
    if (stack_first(stack)->missed) {
        bool drawn = !backprop || network->steps < SETTLED_STEPS;
        if (!stack_admit(stack, &learner->encoder.vector, drawn)) {
            return false;
        }
        forward(learner);
    }
    /* Adam would scale a faint gradient back up, so a very light example shortens the step. */
    double weight = maths_clamp(lesson->weight, LIGHT_WEIGHT, WEIGHT_LIMIT);
    double step_size = params[SEARCH_STEP_SIZE] * maths_clamp(lesson->weight / LIGHT_WEIGHT, 0, 1);
    for (uint32_t o = 0; o < network->outputs; o++) {
        double error =
            maths_clamp(weight * gradient(learner, lesson, o), -KERNEL_BOUND, KERNEL_BOUND);
        learner->error[o] = fabs(error) < 1e-12 ? 0 : (float)error;
    }
    stack_descend(stack, learner->error, (float)step_size, backprop);
    TesterSettings settings = search_tester(learner->setup);
    search_step(learner->setup, stack, &settings);
    encoder_observe(&learner->encoder, row);
    return true;
}

static bool feature(void *state, uint32_t index, Feature *found) {
    GenerateAndTest *learner = state;
    if (index >= stack_slots(&learner->stack)) {
        return false;
    }
    stack_feature(&learner->stack, index, found);
    return true;
}

static void describe(void *state, uint32_t index, bool full, Buffer *out) {
    GenerateAndTest *learner = state;
    if (full) {
        stack_describe(&learner->stack, learner->setup, index, NULL, out);
    }
}

static void layers(void *state, Buffer *signs) {
    GenerateAndTest *learner = state;
    plasticity_measure_drawn(stack_first(&learner->stack), "main", &learner->encoder, signs);
}

static void importance(void *state, double *by_input) {
    GenerateAndTest *learner = state;
    Attribution attribution = {stack_first(&learner->stack), &learner->encoder, !learner->targets,
                               1};
    attribution_importance(&attribution, by_input);
}

static double explain(void *state, const Row *row, uint32_t output, double *by_input) {
    GenerateAndTest *learner = state;
    const Scaler *target =
        learner->targets && learner->encoder.normalize ? &learner->targets[output] : NULL;
    Attribution attribution = {stack_first(&learner->stack), &learner->encoder, !learner->targets,
                               target ? target->deviation : 1};
    const Vector *x = encoder_encode(&learner->encoder, row);
    return (target ? target->mean : 0) +
           attribution_explain(&attribution, row, x, output, by_input);
}

const Algorithm generate_and_test_algorithm = {
    .name = "generate_and_test",
    .summary =
        "One to four hidden layers whose least useful features are replaced as it learns, as in "
        "Elsayed (2022). Every choice is a parameter.",
    .tasks = TASKS_SUPERVISED,
    .revision = 1,
    .bare_metrics = true,
    .params = {search_params, SEARCH_PARAM_COUNT},
    .derive = search_derive,
    .check = search_check,
    .create = create,
    .grow = grow,
    .forget = forget,
    .erase = erase,
    .codec = codec,
    .predict = predict,
    .learn = learn,
    .feature = feature,
    .describe = describe,
    .layers = layers,
    .importance = importance,
    .explain = explain,
};
