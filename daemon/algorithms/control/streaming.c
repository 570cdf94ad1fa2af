/* `adaptive` for control: the streaming actor-critic of Elsayed, Vasan and Mahmood (2024), with
 * feature replacement. For each reward, with z a network's eligibility trace in that episode:
 *
 *     z = discount * lambda * z + the gradient of log pi(A | s), or of v(s)
 *     weights += rate * delta * z / max(|z|_1, floor)
 *
 * Dividing by the trace's size bounds the step, so no step size has to be tuned. delta is the
 * temporal-difference error, made free of units by reward_scale.h.
 *
 * The paper's entropy bonus fades as a policy grows certain, just when it is needed. Here the
 * policy instead ascends the mean of log pi(a | s) over the actions, which does not. An action then
 * keeps a probability inversely proportional to how much worse it seems, and is found again soon
 * if it becomes the best. */
#include "algorithms/control/action.h"
#include "algorithms/control/reward_scale.h"
#include "algorithms/control/trace.h"
#include "algorithms/network/attribution.h"
#include "algorithms/network/plasticity.h"
#include "algorithms/network/report.h"

enum { FEATURES, DISCOUNT, TRACE_DECAY, EXPLORATION, PACE, REPLACEMENT_RATE, PARAM_COUNT };

static const Param PARAMS[PARAM_COUNT] = {
    [FEATURES] = {"features", PARAM_INTEGER, 128, 1, LIMIT_FEATURES,
                  .meaning = "Features in each network."},
    [DISCOUNT] = {"discount", PARAM_NUMBER, 0.99, 0, 1, .changeable = true,
                  .meaning = "What a reward is worth for each step that it is delayed."},
    [TRACE_DECAY] = {"trace_decay", PARAM_NUMBER, 0.8, 0, 1, .changeable = true,
                     .meaning = "The share of the value's eligibility trace that survives a step, "
                                "besides the discount. The policy's keeps the square of this."},
    [EXPLORATION] = {"exploration", PARAM_NUMBER, 0.005, 0, 1, .changeable = true,
                     .meaning = "How hard the policy is pulled toward trying every action."},
    [PACE] = {"pace", PARAM_NUMBER, 1, 0, 2, .changeable = true,
              .meaning = "Multiplies every step. Lower is slower and steadier."},
    [REPLACEMENT_RATE] = {"replacement_rate", PARAM_NUMBER, 2e-5, 0, 1, .changeable = true,
                          .meaning = "The share of features replaced in a step."},
};

enum { POLICY, VALUE, NETWORKS };

static const double RATES[NETWORKS] = {[POLICY] = 0.45, [VALUE] = 0.5};
static const float SPREADS[NETWORKS] = {[POLICY] = 0.2f, [VALUE] = 0.05f};
/* The trace of a nearly certain action is tiny, and must not be blown up into a full step. */
static const double LEAST_TRACE_SIZE = 40;
/* A level is met far less often than a number, so its weights learn this much faster. */
static const float LEVEL_HASTE = 3.5f;
/* Relative to `exploration`: its pull when all is calm, and the fading of every preference. */
static const double CALM_PULL = 0.5, FADING = 0.006;
/* In a bandit a bad policy cannot trap the agent or spoil the values, so there the policy takes
 * this much longer steps, and is pulled this much less. */
static const double BANDIT_HASTE = 0.8, BANDIT_RELIEF = 0.25;

typedef struct {
    const Setup *setup;
    Encoder encoder;
    Normed networks[NETWORKS];
    RewardScale reward_scale;
    Random random;

    /* Scratch. */
    Trace spare[NETWORKS]; /* lent to episodes that end at their first reward */
    uint32_t *places;
    float *slope;
    double *probabilities;
} Streaming;

typedef struct {
    Action last;
    Trace *traces; /* one for each network; NULL until the first reward */
} Episode;

static void *create(const Setup *setup) {
    Heap *heap = setup->heap;
    uint32_t actions = setup->outputs->count, features = (uint32_t)setup->params[FEATURES];
    Streaming *learner = heap_alloc(heap, 1, sizeof *learner);
    if (!learner) {
        return NULL;
    }
    *learner =
        (Streaming){.setup = setup,
                    .encoder = {.schema = setup->schema, .normalize = true, .constant = true},
                    .random = action_stream(setup)};
    bool made = normed_init(&learner->networks[POLICY], setup, features, POLICY, SPREADS[POLICY]) &&
                normed_init(&learner->networks[VALUE], setup, features, VALUE, SPREADS[VALUE]) &&
                HEAP_RESERVE(heap, learner->slope, kernel_pad(actions)) &&
                HEAP_RESERVE(heap, learner->probabilities, actions);
    tester_report_to(&learner->networks[POLICY].tester, setup, "policy");
    tester_report_to(&learner->networks[VALUE].tester, setup, "value");
    return made ? learner : NULL;
}

static Network *network_of(Streaming *learner, uint32_t which) {
    return &learner->networks[which].network;
}

static bool grow(void *state) {
    Streaming *learner = state;
    const Setup *setup = learner->setup;
    uint32_t columns = setup->schema->column_count;
    return encoder_grow(&learner->encoder) && HEAP_RESERVE(setup->heap, learner->places, columns) &&
           network_grow(network_of(learner, POLICY), columns, learner->encoder.widest,
                        setup->outputs->count) &&
           network_grow(network_of(learner, VALUE), columns, learner->encoder.widest, 1);
}

static void forget(void *state, uint32_t input) {
    Streaming *learner = state;
    network_forget(network_of(learner, POLICY), learner->setup->schema, input);
    network_forget(network_of(learner, VALUE), learner->setup->schema, input);
    encoder_forget(&learner->encoder, input);
}

static bool erase(void *state, Erasure *erasure) {
    network_erase(network_of(state, POLICY), erasure_own_column(erasure));
    network_erase(network_of(state, VALUE), erasure_own_column(erasure));
    return true;
}

static void codec(void *state, Codec *stored) {
    Streaming *learner = state;
    encoder_codec(&learner->encoder, stored);
    normed_codec(&learner->networks[POLICY], stored);
    normed_codec(&learner->networks[VALUE], stored);
    reward_scale_codec(&learner->reward_scale, stored);
    codec_u64(stored, &learner->random.state);
}

static void run_policy(Streaming *learner, const Vector *x, const bool *available, double *out) {
    const Network *policy = network_of(learner, POLICY);
    normed_forward(&learner->networks[POLICY], x);
    action_probabilities(policy->result, policy->outputs, available, learner->slope, out);
}

static double run_value(Streaming *learner, const Vector *x) {
    normed_forward(&learner->networks[VALUE], x);
    return reward_scale_value(&learner->reward_scale, network_of(learner, VALUE)->result[0]);
}

static void predict(void *state, const Row *row, double *out) {
    Streaming *learner = state;
    run_policy(learner, encoder_encode(&learner->encoder, row), NULL, out);
}

/* Encodes a row, and gives its new columns their weights. NULL when memory runs out. */
static const Vector *admit(Streaming *learner, const Row *row) {
    const Vector *x = encoder_encode(&learner->encoder, row);
    bool admitted = network_admit(network_of(learner, POLICY), x, true) &&
                    network_admit(network_of(learner, VALUE), x, true);
    return admitted ? x : NULL;
}

static void *open_episode(void *state) {
    Streaming *learner = state;
    return heap_alloc(learner->setup->heap, 1, sizeof(Episode));
}

static void close_episode(void *state, void *memory) {
    Heap *heap = ((Streaming *)state)->setup->heap;
    Episode *episode = memory;
    for (int n = 0; episode->traces && n < NETWORKS; n++) {
        trace_finish(&episode->traces[n], heap);
    }
    heap_free(heap, episode->traces);
    action_finish(&episode->last, heap);
    heap_free(heap, episode);
}

static void episode_codec(void *state, void *memory, Codec *stored) {
    Streaming *learner = state;
    Episode *episode = memory;
    bool traced = episode->traces;
    action_codec(&episode->last, learner->setup, stored);
    codec_bool(stored, &traced);
    if (traced &&
        codec_require(stored, HEAP_RESERVE(learner->setup->heap, episode->traces, NETWORKS))) {
        trace_codec(&episode->traces[POLICY], network_of(learner, POLICY), stored);
        trace_codec(&episode->traces[VALUE], network_of(learner, VALUE), stored);
    }
}

static bool choose(void *state, void *memory, const Row *row, const bool *available,
                   Decision *decision) {
    Streaming *learner = state;
    encoder_observe(&learner->encoder, row);
    const Vector *x = admit(learner, row);
    if (!x) {
        return false;
    }
    decision->value = run_value(learner, x);
    run_policy(learner, x, available, decision->probabilities);
    return action_take(&((Episode *)memory)->last, learner->setup, row, available, &learner->random,
                       decision);
}

/* Adds the gradient, given learner->slope, to the trace, and steps along it. Sets *step_size to
 * the bounded step for an error of 1. */
static bool ascend(Streaming *learner, uint32_t which, Trace *trace, double error,
                   double *step_size) {
    const double *params = learner->setup->params;
    Network *network = network_of(learner, which);
    for (uint32_t i = 0; i < network->used.count; i++) {
        const Column *column = &learner->setup->schema->columns[network->used.index[i]];
        network->used.value[i] *= column->kind == CELL_LEVEL ? LEVEL_HASTE : 1;
    }
    double decay = trace == &learner->spare[which] ? 0 : params[DISCOUNT] * params[TRACE_DECAY];
    decay *= which == POLICY ? params[TRACE_DECAY] : 1;
    if (!trace_add(trace, &learner->networks[which], learner->slope, (float)decay,
                   learner->places)) {
        return false;
    }
    double size = maths_clamp(trace_size(trace, network), LEAST_TRACE_SIZE, INFINITY);
    if (which == POLICY) {
        /* The size bounds the change in a preference only while the trace's entries are under 1. */
        size = maths_clamp(trace_square(trace, network), size, INFINITY);
    }
    *step_size = params[PACE] * RATES[which] / size;
    trace_apply(trace, network, flushed((float)(error * *step_size)));
    return true;
}

/* Moves the output weights toward giving the available actions equal probabilities. */
static void explore(Streaming *learner, const bool *available, double step_size) {
    Network *policy = network_of(learner, POLICY);
    uint32_t offered = 0;
    for (uint32_t action = 0; action < policy->outputs; action++) {
        offered += !available || available[action];
    }
    for (uint32_t action = 0; action < policy->outputs; action++) {
        if (!available || available[action]) {
            double step = step_size * (1.0 / offered - learner->probabilities[action]);
            row_add(policy->out[action], flushed((float)step), learner->networks[POLICY].centred,
                    policy->out_width);
        }
    }
}

static bool improve_policy(Streaming *learner, const Action *last, Trace *trace,
                           const Verdict *verdict) {
    for (uint32_t action = 0; action < learner->setup->outputs->count; action++) {
        learner->slope[action] =
            flushed((float)((action == last->index) - learner->probabilities[action]));
    }
    double step_size, haste = 1 + BANDIT_HASTE * verdict->immediacy;
    if (!ascend(learner, POLICY, trace, haste * verdict->advantage, &step_size)) {
        return false;
    }
    const double *params = learner->setup->params;
    double pull = params[EXPLORATION] * (1 - BANDIT_RELIEF * verdict->immediacy);
    explore(learner, action_available(last), step_size * pull * (CALM_PULL + verdict->unrest));
    /* That reaches only the states visited. Elsewhere, certainty would grow unchecked. */
    normed_rescale(&learner->networks[POLICY], (float)(1 - FADING * params[PACE] * pull));
    return true;
}

static bool improve_value(Streaming *learner, Trace *trace, const Verdict *verdict) {
    if (verdict->rescale != 1) {
        normed_rescale(&learner->networks[VALUE], (float)verdict->rescale);
    }
    learner->slope[0] = 1;
    double step_size;
    return ascend(learner, VALUE, trace, verdict->error, &step_size);
}

static bool learn(void *state, void *memory, double reward, const Row *next) {
    Streaming *learner = state;
    Episode *episode = memory;
    const Setup *setup = learner->setup;
    Transition transition = {.reward = reward};
    if (next) {
        const Vector *after = admit(learner, next);
        if (!after || !HEAP_RESERVE(setup->heap, episode->traces, NETWORKS)) {
            return false;
        }
        transition.discount = setup->params[DISCOUNT];
        transition.after = run_value(learner, after);
    }
    Row row = action_row(&episode->last, setup->schema);
    const Vector *x = encoder_encode(&learner->encoder, &row);
    transition.before = run_value(learner, x);
    run_policy(learner, x, action_available(&episode->last), learner->probabilities);

    Verdict verdict = reward_scale_judge(&learner->reward_scale, transition);
    Trace *traces = episode->traces ? episode->traces : learner->spare;
    if (!improve_policy(learner, &episode->last, &traces[POLICY], &verdict) ||
        !improve_value(learner, &traces[VALUE], &verdict)) {
        return false;
    }
    normed_renew(&learner->networks[POLICY], setup->params[REPLACEMENT_RATE], true);
    normed_renew(&learner->networks[VALUE], setup->params[REPLACEMENT_RATE], false);
    return true;
}

static bool feature(void *state, uint32_t index, Feature *found) {
    Streaming *learner = state;
    uint32_t each = network_of(learner, POLICY)->design.features, which = index / each;
    if (which < NETWORKS) {
        tester_feature(&learner->networks[which].tester, index % each, found);
        found->network = which == POLICY ? "policy" : "value";
    }
    return which < NETWORKS;
}

static void describe(void *state, uint32_t index, bool full, Buffer *out) {
    Streaming *learner = state;
    uint32_t each = network_of(learner, POLICY)->design.features, which = index / each;
    if (full) {
        report_weights(network_of(learner, which), learner->setup, index % each,
                       which == POLICY ? NULL : "value", out);
    }
}

static void layers(void *state, Buffer *signs) {
    Streaming *learner = state;
    plasticity_measure_drawn(network_of(learner, POLICY), "policy", &learner->encoder, signs);
    plasticity_measure_drawn(network_of(learner, VALUE), "value", &learner->encoder, signs);
}

static void importance(void *state, double *by_input) {
    Streaming *learner = state;
    attribution_importance(&(Attribution){network_of(learner, POLICY), &learner->encoder, true, 1},
                           by_input);
}

/* With the normalising factor held at this row's, the network is an ordinary one. */
static double explain(void *state, const Row *row, uint32_t output, double *by_input) {
    Streaming *learner = state;
    predict(state, row, learner->probabilities);
    Attribution attribution = {network_of(learner, POLICY), &learner->encoder, true,
                               learner->networks[POLICY].inverse};
    attribution_explain(&attribution, row, &learner->encoder.vector, output, by_input);
    return action_base(learner->setup, learner->probabilities, output, by_input);
}

const Algorithm adaptive_agent_algorithm = {
    .name = "adaptive",
    .summary = "A streaming actor-critic with eligibility traces, bounded steps and feature "
               "replacement. It needs no tuning, and takes rewards on any scale.",
    .tasks = TASKS(TASK_CONTROL),
    .revision = 1,
    .params = {PARAMS, PARAM_COUNT},
    .create = create,
    .grow = grow,
    .forget = forget,
    .erase = erase,
    .codec = codec,
    .predict = predict,
    .agent = &(const Agent){open_episode, close_episode, episode_codec, choose, learn},
    .feature = feature,
    .describe = describe,
    .layers = layers,
    .importance = importance,
    .explain = explain,
};
