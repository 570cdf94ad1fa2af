/* The default learner for regression and classification: Generate and Test that needs no tuning.
 *
 * Three experts see each example. The steady one also relearns from a memory of recent examples,
 * with a shrinking step, and predicts with an average of its weights: it makes the most of few
 * examples. The quick one follows drift. The linear one is hard to beat on noisy or wide data. One
 * mixer blends their preferences. A second adds an echo of the latest labels, as far as those have
 * proved to foretell the next. */
#include "algorithms/adaptive/learner.h"
#include "algorithms/network/softmax.h"

enum { FEATURES, LAGS, REPLACEMENT_RATE, REPLAYS, ECHO, ROBUST, PARAM_COUNT };

static const Param PARAMS[PARAM_COUNT] = {
    [FEATURES] = {"features", PARAM_INTEGER, 128, 1, LIMIT_FEATURES,
                  .meaning = "Features in the steady network. The quick one has half as many."},
    [LAGS] = {"lags", PARAM_INTEGER, 0, 0, 64,
              .meaning = "How many of the latest labels are fed back as inputs."},
    [REPLACEMENT_RATE] = {"replacement_rate", PARAM_NUMBER, 1e-4, 0, 1, .changeable = true,
                          .meaning = "The share of the quick network's features replaced in a "
                                     "step; a fifth of it in the steady one. 0 replaces none."},
    [REPLAYS] = {"replays", PARAM_INTEGER, 4, 0, 64, .changeable = true,
                 .meaning = "Past examples relearned in a step, and up to three times as many "
                            "while the learner is young. Fewer is faster, and slower to learn."},
    [ECHO] = {"echo", PARAM_BOOLEAN, true, .changeable = true,
              .meaning = "Whether the latest labels and errors may adjust a prediction. Switch it "
                         "off to predict rows that do not follow on from the last update."},
    [ROBUST] = {"robust", PARAM_BOOLEAN, true, .changeable = true, .tasks = TASKS(TASK_REGRESSION),
                .meaning = "Whether large errors count for less, which draws predictions towards "
                           "the median. Switch it off for the mean of a skewed target."},
};

static const double QUICK_STEP = 0.006, STEADY_STEP = 0.006, LINEAR_STEP = 0.12;
/* The steps after which a step size starts to fall, and the share of it that always remains. */
static const double STEADY_YOUTH = 1200, STEADY_FLOOR = 0.1, LINEAR_YOUTH = 10, LINEAR_FLOOR = 0.03;
static const double REPLAY_YOUTH = 2000, REPLAY_BOOST = 2, STEADY_REPLACEMENT = 0.2;
/* A past example whose class has this probability is not worth learning again. */
static const double KNOWN = 0.99;
/* In deviations of the target: the most that it counts for, and where it is taken for a fault. */
static const double TARGET_LIMIT = 10, WILD_TARGET = 100;
/* In recent mean errors: beyond this, an error pulls no harder (Huber's loss). */
static const double HUBER = 1.6, SPREAD_SHARE = 0.01, ECHO_SHARE = 0.15;
static const double DEVIATION_PER_SPREAD = 1.25; /* for normal errors */
/* The steady expert is out of date once its loss has exceeded the quick one's by LAG_ALLOWED a
 * step, and by LAG_LIMIT in all. */
static const double LAG_ALLOWED = 0.2, LAG_LIMIT = 30, USUAL_LAG_SHARE = 0.001, MOST_LOSS = 8;
/* Where under RARE of the labels differ from the commonest, the optimiser is damped. */
static const double RARE = 0.05, RARITY_SHARE = 0.0005, RARE_DAMPING = 0.03;
static const double WEIGHT_LIMIT = 100, LIGHT_WEIGHT = 1e-3, PREFERENCE_RANGE = 50;

static void *create(const Setup *setup) {
    Adaptive *learner = heap_alloc(setup->heap, 1, sizeof *learner);
    if (!learner) {
        return NULL;
    }
    learner->setup = setup;
    learner->memory.lens = &learner->lens;
    learner->random = random_start(setup->seed, (uint64_t)1 << 63);
    lens_init(&learner->lens, setup, (uint32_t)setup->params[LAGS]);
    mixer_init(&learner->blend, 1.0 / EXPERT_COUNT);
    mixer_init(&learner->echo, 0);
    uint32_t features = (uint32_t)setup->params[FEATURES];
    const uint32_t sizes[EXPERT_COUNT] = {features, (features + 1) / 2, 0};
    for (uint32_t e = 0; e < EXPERT_COUNT; e++) {
        if (!expert_init(&learner->experts[e], setup, sizes[e], e)) {
            return NULL;
        }
    }
    return learner;
}

static bool grow(void *state) {
    Adaptive *learner = state;
    Heap *heap = learner->setup->heap;
    uint32_t outputs = learner->setup->outputs->count, width = lens_label_width(&learner->lens);
    bool grown = lens_grow(&learner->lens);
    for (int e = 0; e < EXPERT_COUNT; e++) {
        grown = grown && expert_grow(&learner->experts[e], &learner->lens) &&
                HEAP_RESERVE(heap, learner->blend.opinions[e], outputs) &&
                HEAP_RESERVE(heap, learner->echo.opinions[e], outputs);
    }
    return grown && HEAP_RESERVE(heap, learner->past.labels, learner->lens.lags * width) &&
           HEAP_RESERVE(heap, learner->last, width) &&
           HEAP_RESERVE(heap, learner->spread[0], width) &&
           HEAP_RESERVE(heap, learner->spread[1], width) &&
           HEAP_RESERVE(heap, learner->blended, outputs) &&
           HEAP_RESERVE(heap, learner->preferences, outputs) &&
           HEAP_RESERVE(heap, learner->slope, outputs) &&
           HEAP_RESERVE(heap, learner->bend, outputs) &&
           HEAP_RESERVE(heap, learner->error, kernel_pad(outputs));
}

static void forget(void *state, uint32_t input) {
    Adaptive *learner = state;
    lens_forget(&learner->lens, input);
    for (int e = 0; e < EXPERT_COUNT; e++) {
        expert_forget(&learner->experts[e], learner->setup->schema, input);
    }
}

static void labels_codec(Adaptive *learner, double *labels, size_t count, Codec *stored) {
    codec_doubles(stored, labels, count);
    codec_require(stored, lens_holds_labels(&learner->lens, labels, count));
}

static void codec(void *state, Codec *stored) {
    Adaptive *learner = state;
    uint32_t outputs = learner->setup->outputs->count, width = lens_label_width(&learner->lens);
    lens_codec(&learner->lens, stored);
    if (!codec_require(stored, !codec_reading(stored) || grow(learner))) {
        return;
    }
    for (int e = 0; e < EXPERT_COUNT; e++) {
        expert_codec(&learner->experts[e], &learner->lens, stored);
    }
    mixer_codec(&learner->blend, stored);
    mixer_codec(&learner->echo, stored);
    memory_codec(&learner->memory, stored);
    codec_u64(stored, &learner->random.state);
    codec_u32(stored, &learner->past.count, learner->lens.lags);
    labels_codec(learner, learner->past.labels, (size_t)learner->past.count * width, stored);
    codec_bool(stored, &learner->echoing);
    labels_codec(learner, learner->last, outputs ? width : 0, stored);
    codec_bool(stored, &learner->varied);
    codec_u32(stored, &learner->commonest, LIMIT_OUTPUTS);
    codec_double(stored, &learner->rarity);
    codec_floats(stored, learner->echo.opinions[ECHO_LAST_ERROR], outputs);
    codec_floats(stored, learner->echo.opinions[ECHO_RECENT_ERROR], outputs);
    codec_doubles(stored, learner->spread[0], width);
    codec_doubles(stored, learner->spread[1], width);
    codec_double(stored, &learner->lag);
    codec_double(stored, &learner->usual_lag);
}

/* A label as a preference or a probability. */
static double wanted(const Adaptive *learner, const double *label, uint32_t output) {
    const Scaler *targets = learner->lens.targets;
    return targets ? scaler_scale(&targets[output], label[output],
                                  TARGET_LIMIT + learner->lens.furthest)
                   : output == (uint32_t)label[0];
}

static bool uses_echo(const Adaptive *learner) {
    return learner->echoing && learner->setup->params[ECHO] != 0;
}

/* Keeps preferences finite, and classes within the range that the softmax tells apart. */
static void limit(const Adaptive *learner, float *preferences) {
    uint32_t outputs = learner->setup->outputs->count;
    float top = -KERNEL_BOUND;
    for (uint32_t o = 0; o < outputs; o++) {
        preferences[o] = (float)maths_clamp(preferences[o], -KERNEL_BOUND, KERNEL_BOUND);
        top = preferences[o] > top ? preferences[o] : top;
    }
    /* While all labels have been alike, the others may only be slower to arrive, as default_y is.
     */
    double range =
        learner->varied ? PREFERENCE_RANGE : maths_log(1 + (double)learner->lens.encoder.rows / 4);
    for (uint32_t o = 0; !learner->lens.targets && o < outputs; o++) {
        preferences[o] = (float)maths_clamp(preferences[o], top - range, top);
    }
}

void adaptive_consult(Adaptive *learner, const Row *row) {
    uint32_t outputs = learner->setup->outputs->count;
    const Vector *x = lens_look(&learner->lens, row, &learner->past);
    for (int e = 0; e < EXPERT_COUNT; e++) {
        Network *network = expert_voice(&learner->experts[e]);
        network_forward(network, x);
        for (uint32_t o = 0; o < outputs; o++) {
            learner->blend.opinions[e][o] =
                (float)maths_clamp(network->result[o], -KERNEL_BOUND, KERNEL_BOUND);
        }
    }
    memset(learner->blended, 0, outputs * sizeof(float));
    mixer_add(&learner->blend, outputs, learner->blended);
    memcpy(learner->preferences, learner->blended, outputs * sizeof(float));
    if (uses_echo(learner)) {
        for (uint32_t o = 0; o < outputs; o++) {
            learner->echo.opinions[ECHO_LAST_LABEL][o] =
                (float)wanted(learner, learner->last, o) -
                (learner->lens.targets ? learner->blended[o] : 0);
        }
        mixer_add(&learner->echo, outputs, learner->preferences);
    }
    limit(learner, learner->preferences);
}

static void predict(void *state, const Row *row, double *out) {
    Adaptive *learner = state;
    uint32_t outputs = learner->setup->outputs->count;
    adaptive_consult(learner, row);
    if (!learner->lens.targets) {
        softmax(learner->preferences, outputs, learner->error, out);
    }
    for (uint32_t o = 0; learner->lens.targets && o < outputs; o++) {
        out[o] = scaler_unscale(&learner->lens.targets[o], learner->preferences[o]);
    }
}

/* Sets `slope` to the preferences, or for classes their probabilities (kept in `bend` too), less
 * the label. */
static void compare(Adaptive *learner, const float *preferences, const double *label) {
    uint32_t outputs = learner->setup->outputs->count;
    if (!learner->lens.targets) {
        softmax(preferences, outputs, learner->error, learner->bend);
    }
    for (uint32_t o = 0; o < outputs; o++) {
        double given = learner->lens.targets ? preferences[o] : learner->bend[o];
        learner->slope[o] = given - wanted(learner, label, o);
    }
}

static double spread_of(const Adaptive *learner, int stage, uint32_t output) {
    return maths_clamp(learner->spread[stage][output], 1e-5, KERNEL_BOUND);
}

/* The error beyond which a number pulls no harder. */
static double bearable(const Adaptive *learner, double spread) {
    return learner->setup->params[ROBUST] != 0 ? HUBER * spread : 2 * TARGET_LIMIT;
}

/* The loss's gradient at an expert's last outputs. */
static const float *error_of(Adaptive *learner, const Expert *expert, const Moment *moment) {
    compare(learner, expert->network.result, moment->label);
    for (uint32_t o = 0; o < expert->network.outputs; o++) {
        double most = learner->lens.targets ? bearable(learner, spread_of(learner, 0, o)) : 1;
        double error = moment->weight * maths_clamp(learner->slope[o], -most, most);
        learner->error[o] = fabs(error) < 1e-9 ? 0 : (float)error;
    }
    return learner->error;
}

/* Follows `compare`. Errors count beside the recent ones, so no output drowns another. */
static void teach_mixer(Adaptive *learner, Mixer *mixer, int stage, double weight) {
    uint32_t outputs = learner->setup->outputs->count;
    double share = maths_clamp(1 / (double)learner->lens.encoder.rows, SPREAD_SHARE, 1);
    for (uint32_t o = 0; learner->lens.targets && o < outputs; o++) {
        double size = fabs(learner->slope[o]), spread = spread_of(learner, stage, o);
        learner->spread[stage][o] = spread + share * (size - spread);
        spread = DEVIATION_PER_SPREAD * spread_of(learner, stage, o);
        double most = bearable(learner, spread);
        learner->bend[o] = (size > most ? most / size : 1) / (spread * spread);
        learner->slope[o] *= learner->bend[o];
    }
    mixer_learn(mixer, outputs, learner->slope, learner->bend, !learner->lens.targets, weight);
}

static void teach_mixers(Adaptive *learner, const Moment *moment, bool late) {
    uint32_t outputs = learner->setup->outputs->count;
    if (uses_echo(learner) && !late) {
        compare(learner, learner->preferences, moment->label);
        teach_mixer(learner, &learner->echo, 1, moment->weight);
    }
    compare(learner, learner->blended, moment->label);
    float *const *echoes = learner->echo.opinions;
    for (uint32_t o = 0; o < outputs; o++) {
        float missed = fabs(learner->slope[o]) < 1e-9 ? 0 : (float)-learner->slope[o];
        float recent = echoes[ECHO_RECENT_ERROR][o];
        recent += (float)ECHO_SHARE * (missed - recent);
        echoes[ECHO_LAST_ERROR][o] = missed;
        echoes[ECHO_RECENT_ERROR][o] = fabsf(recent) > 1e-9f && fabsf(recent) < 1e9f ? recent : 0;
    }
    teach_mixer(learner, &learner->blend, 0, moment->weight);
}

/* Cross-entropy, or squared error beside the recent one; bounded, so no one example decides. */
static double loss_of(Adaptive *learner, int expert, const double *label) {
    uint32_t outputs = learner->setup->outputs->count;
    compare(learner, learner->blend.opinions[expert], label);
    double loss = learner->lens.targets ? 0 : -maths_log(learner->bend[(uint32_t)label[0]]);
    for (uint32_t o = 0; learner->lens.targets && o < outputs; o++) {
        double ratio = learner->slope[o] / spread_of(learner, 0, o);
        loss += ratio * ratio / (DEVIATION_PER_SPREAD * DEVIATION_PER_SPREAD * outputs);
    }
    return maths_clamp(loss, 0, MOST_LOSS);
}

/* When the world changes, the steady expert falls further behind the quick one than it usually is.
 * It then drops its older examples, and learns as if it were younger. */
static void watch_for_drift(Adaptive *learner, const double *label) {
    double behind = loss_of(learner, EXPERT_STEADY, label) - loss_of(learner, EXPERT_QUICK, label);
    double share = maths_clamp(1 / (double)learner->lens.encoder.rows, USUAL_LAG_SHARE, 1);
    learner->usual_lag = maths_clamp(learner->usual_lag + share * (behind - learner->usual_lag),
                                     -MOST_LOSS, MOST_LOSS);
    behind -= LAG_ALLOWED + maths_clamp(learner->usual_lag, 0, MOST_LOSS);
    learner->lag = maths_clamp(learner->lag + behind, 0, LAG_LIMIT);
    if (learner->lag == LAG_LIMIT) {
        learner->lag = 0;
        memory_trim(&learner->memory, learner->memory.count - learner->memory.count / 2);
        Expert *steady = &learner->experts[EXPERT_STEADY];
        steady->age = steady->age / 2;
    }
}

/* A target so far out that it must be a fault, or the start of a new scale. */
static bool is_wild(const Adaptive *learner, const double *label) {
    for (uint32_t o = 0; learner->lens.targets && o < learner->setup->outputs->count; o++) {
        const Scaler *target = &learner->lens.targets[o];
        if (target->changes > 30 &&
            fabs(scaler_scale(target, label[o], WILD_TARGET)) == WILD_TARGET) {
            return true;
        }
    }
    return false;
}

static double shrinking(double steps, double youth, double least) {
    return maths_clamp(1 / sqrt(1 + steps / youth), least, 1);
}

static bool replay(Adaptive *learner, float step_size) {
    Expert *steady = &learner->experts[EXPERT_STEADY];
    double youth = 1 / (1 + (double)steady->network.steps / REPLAY_YOUTH);
    uint32_t count = (uint32_t)(learner->setup->params[REPLAYS] * (1 + REPLAY_BOOST * youth));
    for (uint32_t i = 0; i < count && i < learner->memory.count; i++) {
        uint32_t age = random_below(&learner->random, learner->memory.count);
        Moment moment = memory_recall(&learner->memory, age);
        if (is_wild(learner, moment.label)) {
            continue;
        }
        if (!expert_forward(steady, lens_look(&learner->lens, &moment.row, &moment.past))) {
            return false;
        }
        const float *error = error_of(learner, steady, &moment);
        if (learner->lens.targets || learner->bend[(uint32_t)moment.label[0]] < KNOWN) {
            expert_descend(steady, error, step_size);
        }
    }
    return true;
}

/* Between rare labels every gradient is faint and points the same way. The optimiser would scale
 * those up, until the experts were far surer than the evidence allows. */
static float damping_for(Adaptive *learner, const double *label) {
    if (learner->lens.targets) {
        return 0;
    }
    double rows = (double)learner->lens.encoder.rows;
    bool other = (uint32_t)label[0] != learner->commonest;
    double rarity =
        learner->rarity + maths_clamp(1 / rows, RARITY_SHARE, 1) * (other - learner->rarity);
    if (other && rarity > 0.5) {
        learner->commonest = (uint32_t)label[0];
        rarity = 1 - rarity;
    }
    learner->rarity = rarity > 1e-9 ? rarity : 0;
    /* A few labels alike say little. */
    return (float)(RARE_DAMPING * maths_clamp(1 - (rarity + 1 / rows) / RARE, 0, 1));
}

/* `share` shortens every step. */
static bool teach_experts(Adaptive *learner, const Moment *moment, double share) {
    double steps = learner->experts[EXPERT_STEADY].age;
    double rate = share * learner->setup->params[REPLACEMENT_RATE];
    const double step_sizes[EXPERT_COUNT] = {
        STEADY_STEP * shrinking(steps, STEADY_YOUTH, STEADY_FLOOR), QUICK_STEP,
        LINEAR_STEP * shrinking(steps, LINEAR_YOUTH, LINEAR_FLOOR)};
    float damping = damping_for(learner, moment->label);
    for (int e = 0; e < EXPERT_COUNT; e++) {
        Expert *expert = &learner->experts[e];
        expert->damping = damping;
        /* The prediction's forward pass serves again, unless it was the average's. */
        if ((expert->average || expert->network.missed) &&
            !expert_forward(expert, &learner->lens.vector)) {
            return false;
        }
        expert_learn(expert, error_of(learner, expert, moment), (float)(share * step_sizes[e]),
                     e == EXPERT_STEADY ? STEADY_REPLACEMENT * rate : rate);
    }
    return share < 1 || (replay(learner, (float)step_sizes[EXPERT_STEADY]) &&
                         memory_keep(&learner->memory, moment));
}

static void remember_label(Adaptive *learner, const double *label) {
    Past *past = &learner->past;
    size_t width = lens_label_width(&learner->lens);
    learner->varied |= learner->lens.encoder.rows > 1 && label[0] != learner->last[0];
    memcpy(learner->last, label, width * sizeof *label);
    if (learner->lens.lags) {
        past->count += past->count < learner->lens.lags;
        memmove(past->labels + width, past->labels, (past->count - 1) * width * sizeof *label);
        memcpy(past->labels, label, width * sizeof *label);
    }
}

static bool settle(Adaptive *learner) {
    Expert *steady = &learner->experts[EXPERT_STEADY];
    return steady->network.steps < SETTLED_STEPS || steady->average ||
           (lens_settle(&learner->lens) && grow(learner) &&
            expert_start_average(steady, &learner->lens));
}

static bool learn(void *state, const Row *row, const Lesson *lesson) {
    Adaptive *learner = state;
    Lens *lens = &learner->lens;
    /* The optimiser would scale a faint gradient back up, so a very light example shortens the
     * step instead. */
    double share = maths_clamp(lesson->weight / LIGHT_WEIGHT, 0, 1);
    double label = lesson->label;
    Moment moment = {.row = *row,
                     .label = lens->targets ? lesson->values : &label,
                     .past = learner->past,
                     .weight = (float)maths_clamp(lesson->weight, LIGHT_WEIGHT, WEIGHT_LIMIT)};
    bool wild = is_wild(learner, moment.label);
    if (!wild && share == 1 && lens->encoder.rows > 1) {
        teach_mixers(learner, &moment, lesson->late);
        watch_for_drift(learner, moment.label);
    }
    if (!wild && share == 1) {
        lens_stretch(lens, row, moment.label);
    }
    bool rescaled = encoder_observe(&lens->encoder, row);
    for (uint32_t o = 0; lens->targets && o < learner->setup->outputs->count; o++) {
        rescaled |= scaler_observe_target(&lens->targets[o], moment.label[o]);
    }
    if (rescaled) {
        lens_relax(lens);
        learner->experts[EXPERT_STEADY].age /= 4;
        memory_trim(&learner->memory, 0);
    }
    if (wild) {
        return true;
    }
    if (!teach_experts(learner, &moment, share)) {
        return false;
    }
    remember_label(learner, moment.label);
    learner->echoing = !lesson->late;
    return settle(learner);
}

const Algorithm adaptive_algorithm = {
    .name = "adaptive",
    .summary = "A blend of a steady network, a quick one and a linear model, with Generate and "
               "Test to keep them learning. It needs no tuning.",
    .tasks = TASKS_SUPERVISED,
    .revision = 1,
    .params = {PARAMS, PARAM_COUNT},
    .create = create,
    .grow = grow,
    .forget = forget,
    .codec = codec,
    .predict = predict,
    .learn = learn,
    .feature = insight_feature,
    .describe = insight_describe,
    .own_input = "(recent labels)",
    .importance = insight_importance,
    .explain = insight_explain,
};
