#include "algorithms/generate_and_test/search_params.h"

/* Each list is in the order of its enumeration. */
static const char *const ACTIVATIONS[] = {"tanh", "sigmoid", "relu", "ltu", NULL};
static const char *const TESTERS[] = {"weight_deviation", "magnitude", "contribution",
                                      "random",           "none",      NULL};
static const char *const OUTPUT_INITS[] = {"zero", "normal", "feature_wise", NULL};
static const char *const GENERATORS[] = {"uniform", "normal", "binary", NULL};
static const char *const LOWER_UTILITIES[] = {"contribution", "handed_back", NULL};

static const char *const OPTIMIZERS[] = {"adam", "sgd", NULL};
static const char *const INPUT_INITS[] = {"normal", "generator", NULL};

const Param search_params[SEARCH_PARAM_COUNT] = {
    [SEARCH_FEATURES] = {"features", PARAM_INTEGER, 128, 1, LIMIT_FEATURES,
                         .meaning = "Features in each hidden layer."},
    [SEARCH_ACTIVATION] = {"activation", PARAM_CHOICE, ACTIVATION_TANH, .choices = ACTIVATIONS,
                           .meaning = "The features' non-linearity. ltu is a threshold unit, "
                                      "which backprop cannot pass."},
    [SEARCH_BACKPROP] = {"backprop", PARAM_BOOLEAN, true, .changeable = true,
                         .meaning = "Whether input weights learn by gradient, or by search alone."},
    [SEARCH_TESTER] = {"tester", PARAM_CHOICE, TESTER_WEIGHT_DEVIATION, .choices = TESTERS,
                       .changeable = true, .meaning = "How the features to replace are chosen."},
    [SEARCH_REPLACEMENT_RATE] = {"replacement_rate", PARAM_NUMBER, 0.001, 0, 1, .changeable = true,
                                 .meaning = "The share of features replaced in a step."},
    [SEARCH_UTILITY_DECAY] = {"utility_decay", PARAM_NUMBER, 0.9, 0, 1, .changeable = true,
                              .meaning = "The share of a utility trace that survives a step."},
    [SEARCH_MATURITY] = {"maturity", PARAM_INTEGER, 0, 0, 1e9, .changeable = true,
                         .meaning = "Steps for which a new feature cannot be replaced."},
    [SEARCH_OPTIMIZER] = {"optimizer", PARAM_CHOICE, 0, .choices = OPTIMIZERS,
                          .meaning = "The gradient update."},
    [SEARCH_STEP_SIZE] = {"step_size", PARAM_NUMBER, 0.001, 0, 10, .changeable = true,
                          .meaning = "The optimiser's step size."},
    [SEARCH_INPUT_INIT] = {"input_init", PARAM_CHOICE, 0, .choices = INPUT_INITS,
                           .meaning = "The first input weights: N(0, 1), or as for new features."},
    [SEARCH_OUTPUT_INIT] = {"output_init", PARAM_CHOICE, OUTPUT_INIT_ZERO, .choices = OUTPUT_INITS,
                            .meaning = "The first output weights: 0, N(0, 1), or one N(0, 1) draw "
                                       "for all of a feature's."},
    [SEARCH_GENERATOR] = {"generator", PARAM_CHOICE, DRAW_UNIFORM, .choices = GENERATORS,
                          .meaning = "A new feature's input weights: uniform on [-1, 1], N(0, 1), "
                                     "or one of -1 and 1."},
    [SEARCH_NORMALIZE] = {"normalize", PARAM_BOOLEAN, true,
                          .meaning = "Whether inputs and targets are standardised online. The "
                                     "thesis does not."},
    [SEARCH_DISCOUNT] = {"discount", PARAM_NUMBER, 1, 0, 1, .changeable = true,
                         .tasks = TASKS(TASK_CONTROL),
                         .meaning = "What a reward is worth for each step that it is delayed."},
    [SEARCH_LAYERS] = {"layers", PARAM_INTEGER, 1, 1, LIMIT_LAYERS, .later = true,
                       .meaning = "Hidden layers, with at most 4096 features in all. More than one "
                                  "changes the defaults of several parameters."},
    [SEARCH_LOWER_UTILITY] = {"lower_utility", PARAM_CHOICE, LOWER_CONTRIBUTION,
                              .choices = LOWER_UTILITIES, .changeable = true, .later = true,
                              .meaning =
                                  "The utility of a feature below the last layer: how far it moves "
                                  "the next layer, or its share of the utility there."},
};

static void fill(double *param, double value) {
    *param = isnan(*param) ? value : *param;
}

/* The thesis's settings replace a feature before the layers above it have learned to use it, and
 * its testers cannot tell that one has died. */
static void derive_deep(Task task, double *params) {
    if (task == TASK_CONTROL) {
        /* Unbounded features, or longer steps, make a policy certain before it has found a reward.
         */
        fill(&params[SEARCH_ACTIVATION], ACTIVATION_TANH);
        fill(&params[SEARCH_STEP_SIZE], 3e-4);
    }
    fill(&params[SEARCH_ACTIVATION], ACTIVATION_RELU);
    fill(&params[SEARCH_TESTER], TESTER_CONTRIBUTION);
    fill(&params[SEARCH_REPLACEMENT_RATE], 1e-4);
    fill(&params[SEARCH_UTILITY_DECAY], 0.99);
    fill(&params[SEARCH_MATURITY], 500);
}

void search_derive(Task task, double *params) {
    if (params[SEARCH_LAYERS] > 1) {
        derive_deep(task, params);
    }
    if (task == TASK_REGRESSION) {
        fill(&params[SEARCH_TESTER], TESTER_MAGNITUDE);
    } else if (task == TASK_CONTROL) {
        fill(&params[SEARCH_ACTIVATION], ACTIVATION_SIGMOID);
    }
    if (params[SEARCH_ACTIVATION] == ACTIVATION_LTU) {
        fill(&params[SEARCH_BACKPROP], false);
    }
}

Status search_check(Task task, const double *params, Error *error) {
    if (task == TASK_REGRESSION && params[SEARCH_TESTER] == TESTER_WEIGHT_DEVIATION) {
        return error_invalid(error, "invalid_param",
                             "params.tester weight_deviation needs softmax outputs; for regression "
                             "use magnitude or contribution");
    }
    if (params[SEARCH_ACTIVATION] == ACTIVATION_LTU && params[SEARCH_BACKPROP] != 0) {
        return error_invalid(error, "invalid_param",
                             "params.activation ltu has no gradient, so backprop must be false");
    }
    if (params[SEARCH_LAYERS] * params[SEARCH_FEATURES] > LIMIT_FEATURES) {
        return error_invalid(error, "invalid_param",
                             "params.features must be at most %d with %d layers: a network has at "
                             "most %d in all",
                             LIMIT_FEATURES / (int)params[SEARCH_LAYERS],
                             (int)params[SEARCH_LAYERS], LIMIT_FEATURES);
    }
    return STATUS_OK;
}

NetworkDesign search_design(const Setup *setup) {
    const double *params = setup->params;
    Draw generator = (Draw)params[SEARCH_GENERATOR];
    return (NetworkDesign){
        .features = (uint32_t)params[SEARCH_FEATURES],
        .activation = (Activation)params[SEARCH_ACTIVATION],
        .optimizer = params[SEARCH_OPTIMIZER] == 0 ? OPTIMIZER_ADAM : OPTIMIZER_SGD,
        .first_draw = params[SEARCH_INPUT_INIT] == 0 ? DRAW_NORMAL : generator,
        .later_draw = generator,
        .output_init = (OutputInit)params[SEARCH_OUTPUT_INIT],
        .output_bias = true,
        .seed = setup->seed,
        .networks = 1,
        /* With labels, small weights let the data soon outweigh the draw. Rewards teach too slowly
         * for that, so an agent starts with features that already tell states apart. */
        .first_variance = setup->task == TASK_CONTROL ? 8 : 0.25,
    };
}

TesterSettings search_tester(const Setup *setup) {
    const double *params = setup->params;
    return (TesterSettings){.kind = (TesterKind)params[SEARCH_TESTER],
                            .softmax = setup->task != TASK_REGRESSION,
                            .decay = (float)params[SEARCH_UTILITY_DECAY],
                            .rate = params[SEARCH_REPLACEMENT_RATE],
                            .maturity = (uint64_t)params[SEARCH_MATURITY]};
}

void search_step(const Setup *setup, Stack *stack, const TesterSettings *settings) {
    stack_observe(stack, settings, (LowerUtility)setup->params[SEARCH_LOWER_UTILITY]);
    stack_replace(stack, settings);
}
