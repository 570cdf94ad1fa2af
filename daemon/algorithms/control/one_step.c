/* Generate and Test for control: Algorithm 6 of Elsayed, master's thesis, University of Alberta
 * (2022), a one-step actor-critic. For each reward R, from state s by action A to state s':
 *
 *     delta = R + discount * v(s') - v(s)
 *     the policy ascends I * delta * log pi(A | s), where I is the discount so far in the episode
 *     the value ascends delta * v(s)
 *
 * The two networks are separate. Only the policy's features are searched, unless they are deep:
 * see network/stack.h. */
#include "algorithms/control/action.h"
#include "algorithms/generate_and_test/search_params.h"
#include "algorithms/network/attribution.h"
#include "algorithms/network/plasticity.h"

enum { POLICY, VALUE, NETWORKS };

/* In units of the rewards' root mean square, when they are normalised. */
static const double REWARD_LIMIT = 100;

typedef struct {
    const Setup *setup;
    Encoder encoder;
    Stack networks[NETWORKS];
    Scaler rewards;
    Random random;
    float *error;
    double *probabilities;
} OneStep;

typedef struct {
    Action last;
    double discounted; /* I */
} Episode;

/* The thesis draws the policy's output weights from N(0, 1). Such a policy starts out nearly
 * certain, and often never tries the action that would have paid. */
static void derive(Task task, double *params) {
    if (isnan(params[SEARCH_OUTPUT_INIT])) {
        params[SEARCH_OUTPUT_INIT] = OUTPUT_INIT_ZERO;
    }
    search_derive(task, params);
}

static void *create(const Setup *setup) {
    static const char *const NAMES[NETWORKS][1 + LIMIT_LAYERS] = {FEATURE_NETWORKS("policy"),
                                                                  FEATURE_NETWORKS("value")};
    Heap *heap = setup->heap;
    uint32_t actions = setup->outputs->count;
    OneStep *learner = heap_alloc(heap, 1, sizeof *learner);
    if (!learner || !HEAP_RESERVE(heap, learner->error, kernel_pad(actions)) ||
        !HEAP_RESERVE(heap, learner->probabilities, actions)) {
        return NULL;
    }
    learner->setup = setup;
    learner->encoder =
        (Encoder){.schema = setup->schema, .normalize = setup->params[SEARCH_NORMALIZE] != 0};
    /* The thesis has no biases. Centred inputs need them: every feature would otherwise turn at the
     * inputs' mean, which keeps moving. */
    learner->encoder.constant = learner->encoder.normalize;
    learner->random = action_stream(setup);
    for (uint32_t n = 0; n < NETWORKS; n++) {
        NetworkDesign design = search_design(setup);
        design.output_bias = learner->encoder.constant;
        design.output_init = n == POLICY ? design.output_init : OUTPUT_INIT_ZERO;
        design.number = n;
        design.networks = NETWORKS;
        if (!stack_init(&learner->networks[n], setup, &design,
                        (uint32_t)setup->params[SEARCH_LAYERS], NAMES[n])) {
            return NULL;
        }
    }
    return learner;
}

static bool grow(void *state) {
    OneStep *learner = state;
    const Setup *setup = learner->setup;
    uint32_t columns = setup->schema->column_count;
    return encoder_grow(&learner->encoder) &&
           stack_grow(&learner->networks[POLICY], columns, learner->encoder.widest,
                      setup->outputs->count) &&
           stack_grow(&learner->networks[VALUE], columns, learner->encoder.widest, 1);
}

static void forget(void *state, uint32_t input) {
    OneStep *learner = state;
    encoder_forget(&learner->encoder, input);
    for (int n = 0; n < NETWORKS; n++) {
        network_forget(stack_first(&learner->networks[n]), learner->setup->schema, input);
    }
}

static bool erase(void *state, Erasure *erasure) {
    OneStep *learner = state;
    for (int n = 0; n < NETWORKS; n++) {
        network_erase(stack_first(&learner->networks[n]), erasure_own_column(erasure));
    }
    return true;
}

static void codec(void *state, Codec *stored) {
    OneStep *learner = state;
    encoder_codec(&learner->encoder, stored);
    for (int n = 0; n < NETWORKS; n++) {
        stack_codec(&learner->networks[n], stored);
    }
    scaler_codec(&learner->rewards, stored);
    codec_u64(stored, &learner->random.state);
}

static void run_policy(OneStep *learner, const Vector *x, const bool *available, double *out) {
    const Network *policy = stack_last(&learner->networks[POLICY]);
    network_forward(stack_first(&learner->networks[POLICY]), x);
    action_probabilities(policy->result, policy->outputs, available, learner->error, out);
}

static double run_value(OneStep *learner, const Vector *x) {
    network_forward(stack_first(&learner->networks[VALUE]), x);
    return maths_clamp(stack_last(&learner->networks[VALUE])->result[0], -1e30, 1e30);
}

static void predict(void *state, const Row *row, double *out) {
    OneStep *learner = state;
    run_policy(learner, encoder_encode(&learner->encoder, row), NULL, out);
}

/* Encodes a row, and gives its new columns their weights. NULL when memory runs out. */
static const Vector *admit(OneStep *learner, const Row *row) {
    const Vector *x = encoder_encode(&learner->encoder, row);
    bool admitted = stack_admit(&learner->networks[POLICY], x, true) &&
                    stack_admit(&learner->networks[VALUE], x, true);
    return admitted ? x : NULL;
}

/* The reward that the value network counts as 1. Rewards are not centred: that would change how
 * much it is worth to end an episode. */
static double reward_unit(const OneStep *learner) {
    const Scaler *rewards = &learner->rewards;
    double square = rewards->mean * rewards->mean + rewards->deviation * rewards->deviation;
    return square > 0 ? sqrt(square) : 1;
}

static void *open_episode(void *state) {
    OneStep *learner = state;
    Episode *episode = heap_alloc(learner->setup->heap, 1, sizeof *episode);
    if (episode) {
        episode->discounted = 1;
    }
    return episode;
}

static void close_episode(void *state, void *memory) {
    OneStep *learner = state;
    Episode *episode = memory;
    action_finish(&episode->last, learner->setup->heap);
    heap_free(learner->setup->heap, episode);
}

static void episode_codec(void *state, void *memory, Codec *stored) {
    OneStep *learner = state;
    Episode *episode = memory;
    action_codec(&episode->last, learner->setup, stored);
    codec_double(stored, &episode->discounted);
    codec_require(stored, episode->discounted >= 0 && episode->discounted <= 1);
}

static bool choose(void *state, void *memory, const Row *row, const bool *available,
                   Decision *decision) {
    OneStep *learner = state;
    Episode *episode = memory;
    encoder_observe(&learner->encoder, row);
    const Vector *x = admit(learner, row);
    if (!x) {
        return false;
    }
    run_policy(learner, x, available, decision->probabilities);
    decision->value = run_value(learner, x) * reward_unit(learner);
    return action_take(&episode->last, learner->setup, row, available, &learner->random, decision);
}

static float bounded(double gradient) {
    return fabs(gradient) < 1e-12 ? 0 : (float)maths_clamp(gradient, -KERNEL_BOUND, KERNEL_BOUND);
}

/* Both networks must just have run on the episode's last observation. */
static void descend(OneStep *learner, const Episode *episode, double delta) {
    const double *params = learner->setup->params;
    float step_size = (float)params[SEARCH_STEP_SIZE];
    bool backprop = params[SEARCH_BACKPROP] != 0;
    for (uint32_t action = 0; action < learner->setup->outputs->count; action++) {
        double slope = (action == episode->last.index) - learner->probabilities[action];
        learner->error[action] = bounded(-episode->discounted * delta * slope);
    }
    stack_descend(&learner->networks[POLICY], learner->error, step_size, backprop);
    learner->error[0] = bounded(-delta);
    stack_descend(&learner->networks[VALUE], learner->error, step_size, backprop);
}

static void search(OneStep *learner) {
    TesterSettings settings = search_tester(learner->setup);
    search_step(learner->setup, &learner->networks[POLICY], &settings);
    /* With one layer, the value's utilities are only reported. */
    settings.softmax = false;
    settings.rate = learner->networks[VALUE].depth > 1 ? settings.rate : 0;
    search_step(learner->setup, &learner->networks[VALUE], &settings);
}

static bool learn(void *state, void *memory, double reward, const Row *next) {
    OneStep *learner = state;
    Episode *episode = memory;
    double discount = learner->setup->params[SEARCH_DISCOUNT], target = reward;
    if (learner->encoder.normalize) {
        scaler_observe(&learner->rewards, reward);
        target = maths_clamp(reward / reward_unit(learner), -REWARD_LIMIT, REWARD_LIMIT);
    }
    if (next) {
        const Vector *after = admit(learner, next);
        if (!after) {
            return false;
        }
        target += discount * run_value(learner, after);
    }
    Row row = action_row(&episode->last, learner->setup->schema);
    const Vector *x = encoder_encode(&learner->encoder, &row);
    run_policy(learner, x, action_available(&episode->last), learner->probabilities);
    descend(learner, episode, target - run_value(learner, x));
    search(learner);
    episode->discounted = episode->discounted > 1e-100 ? episode->discounted * discount : 0;
    return true;
}

static bool feature(void *state, uint32_t index, Feature *found) {
    OneStep *learner = state;
    uint32_t features = stack_slots(&learner->networks[POLICY]);
    if (index >= NETWORKS * features) {
        return false;
    }
    stack_feature(&learner->networks[index / features], index % features, found);
    return true;
}

static void describe(void *state, uint32_t index, bool full, Buffer *out) {
    OneStep *learner = state;
    uint32_t features = stack_slots(&learner->networks[POLICY]);
    if (full) {
        stack_describe(&learner->networks[index / features], learner->setup, index % features,
                       index < features ? NULL : "value", out);
    }
}

static void layers(void *state, Buffer *signs) {
    OneStep *learner = state;
    plasticity_measure_drawn(stack_first(&learner->networks[POLICY]), "policy", &learner->encoder,
                             signs);
    plasticity_measure_drawn(stack_first(&learner->networks[VALUE]), "value", &learner->encoder,
                             signs);
}

static void importance(void *state, double *by_input) {
    OneStep *learner = state;
    Attribution attribution = {stack_first(&learner->networks[POLICY]), &learner->encoder, true, 1};
    attribution_importance(&attribution, by_input);
}

static double explain(void *state, const Row *row, uint32_t output, double *by_input) {
    OneStep *learner = state;
    Attribution attribution = {stack_first(&learner->networks[POLICY]), &learner->encoder, true, 1};
    const Vector *x = encoder_encode(&learner->encoder, row);
    attribution_explain(&attribution, row, x, output, by_input);
    predict(state, row, learner->probabilities);
    return action_base(learner->setup, learner->probabilities, output, by_input);
}

static const Agent AGENT = {open_episode, close_episode, episode_codec, choose, learn};

const Algorithm generate_and_test_agent_algorithm = {
    .name = "generate_and_test",
    .summary = "A one-step actor-critic whose policy's least useful features are replaced as it "
               "learns, as in Elsayed (2022). Every choice is a parameter.",
    .tasks = TASKS(TASK_CONTROL),
    .revision = 1,
    .params = {search_params, SEARCH_PARAM_COUNT},
    .derive = derive,
    .check = search_check,
    .create = create,
    .grow = grow,
    .forget = forget,
    .erase = erase,
    .codec = codec,
    .predict = predict,
    .agent = &AGENT,
    .feature = feature,
    .describe = describe,
    .layers = layers,
    .importance = importance,
    .explain = explain,
};
