/* The experts that read the featuriser's vector through a network.
 *
 * The steady one also relearns from the memory of recent examples, with a shrinking step, and
 * predicts with an average of its weights: it makes the most of few examples. The quick one follows
 * drift. The linear one has no features, and is hard to beat on noisy or wide data. */
#include "algorithms/adaptive/expert.h"
#include "algorithms/adaptive/feature_page.h"
#include "algorithms/adaptive/trainer.h"
#include "algorithms/network/attribution.h"
#include "algorithms/network/plasticity.h"

static const double QUICK_STEP = 0.006, STEADY_STEP = 0.006, LINEAR_STEP = 0.12;
/* The steps after which a step size starts to fall, and the share of it that always remains. */
static const double STEADY_YOUTH = 1200, STEADY_FLOOR = 0.1, LINEAR_YOUTH = 10, LINEAR_FLOOR = 0.03;
static const double REPLAY_YOUTH = 2000, REPLAY_BOOST = 2, STEADY_REPLACEMENT = 0.2;
/* A past example whose class has this probability is not worth learning again. */
static const double KNOWN = 0.99;
static const double MOST_PARTS = 16;

/* These seed the networks, and keep their features' ids apart. */
enum { NUMBER_STEADY, NUMBER_QUICK, NUMBER_LINEAR };

typedef struct {
    Context *context;
    Trainer trainer;
} NetworkExpert;

static void *create(Context *context, uint32_t features, uint32_t number) {
    NetworkExpert *expert = heap_alloc(context->setup->heap, 1, sizeof *expert);
    if (!expert || !trainer_init(&expert->trainer, context->setup, features, number)) {
        return NULL;
    }
    expert->context = context;
    tester_report_to(&expert->trainer.tester, context->setup,
                     number == NUMBER_STEADY ? "steady" : "quick");
    return expert;
}

static uint32_t features_of(const Context *context) {
    return (uint32_t)context->setup->params[ADAPTIVE_FEATURES];
}

static void *create_steady(Context *context) {
    return create(context, features_of(context), NUMBER_STEADY);
}

static void *create_quick(Context *context) {
    return create(context, (features_of(context) + 1) / 2, NUMBER_QUICK);
}

static void *create_linear(Context *context) {
    return create(context, 0, NUMBER_LINEAR);
}

static bool grow(void *state) {
    NetworkExpert *expert = state;
    return trainer_grow(&expert->trainer, &expert->context->featuriser);
}

static bool grow_steady(void *state) {
    NetworkExpert *expert = state;
    return grow(state) && (expert->context->steps < SETTLED_STEPS || expert->trainer.average ||
                           trainer_start_average(&expert->trainer, &expert->context->featuriser));
}

static void forget(void *state, uint32_t input) {
    NetworkExpert *expert = state;
    trainer_forget(&expert->trainer, expert->context->setup->schema, input);
}

static bool erase(void *state, Erasure *erasure) {
    NetworkExpert *expert = state;
    trainer_erase(&expert->trainer, erasure_own_column(erasure));
    return true;
}

static void codec(void *state, Codec *stored) {
    NetworkExpert *expert = state;
    trainer_codec(&expert->trainer, &expert->context->featuriser, stored);
}

/* The context's two counts are stored as the steady network's. */
static void codec_steady(void *state, Codec *stored) {
    NetworkExpert *expert = state;
    expert->trainer.age = expert->context->age;
    codec(state, stored);
    expert->context->age = expert->trainer.age;
    expert->context->steps = expert->trainer.network.steps;
}

static void predict(void *state, const Row *row, float *opinion) {
    (void)row;
    NetworkExpert *expert = state;
    Network *network = trainer_voice(&expert->trainer);
    network_forward(network, &expert->context->featuriser.vector);
    memcpy(opinion, network->result, network->outputs * sizeof *opinion);
}

static double shrinking(const Context *context, double youth, double least) {
    return maths_clamp(1 / sqrt(1 + context->age / youth), least, 1);
}

static double steady_step(const Context *context) {
    return STEADY_STEP * shrinking(context, STEADY_YOUTH, STEADY_FLOOR);
}

/* One long step for a heavy example could pass its label. Several short ones slow as they near it.
 */
static uint32_t parts_of(const Context *context, const ReplayExample *example) {
    return context->counts_weights ? (uint32_t)maths_clamp(example->weight / 2 + 0.5, 1, MOST_PARTS)
                                   : 1;
}

static const float *gradient_of(NetworkExpert *expert, const ReplayExample *example) {
    return loss_gradient(&expert->context->loss, expert->trainer.network.result, example->label,
                         example->weight / (float)parts_of(expert->context, example));
}

/* Takes all of an example's steps but the last, each followed by a forward pass. */
static void step_early_parts(NetworkExpert *expert, const ReplayExample *example, float step_size) {
    for (uint32_t part = 1; part < parts_of(expert->context, example); part++) {
        trainer_descend(&expert->trainer, gradient_of(expert, example), step_size);
        network_forward(&expert->trainer.network, &expert->context->featuriser.vector);
    }
}

/* `replacement` is its share of the learner's replacement rate. */
static bool learn(NetworkExpert *expert, const ExpertLesson *lesson, double step_size,
                  double replacement) {
    Context *context = expert->context;
    Trainer *trainer = &expert->trainer;
    trainer->damping = lesson->damping;
    /* The prediction's forward pass serves again, unless it was the average's. */
    if ((trainer->average || trainer->network.missed) &&
        !trainer_forward(trainer, &context->featuriser.vector)) {
        return false;
    }
    double rate = lesson->share * context->setup->params[ADAPTIVE_REPLACEMENT_RATE];
    float size = (float)(lesson->share * step_size);
    step_early_parts(expert, &lesson->example, size);
    trainer_learn(trainer, gradient_of(expert, &lesson->example), size, replacement * rate);
    return true;
}

static bool learn_steady(void *state, const ExpertLesson *lesson) {
    NetworkExpert *expert = state;
    expert->trainer.age = expert->context->age;
    return learn(expert, lesson, steady_step(expert->context), STEADY_REPLACEMENT);
}

static bool learn_quick(void *state, const ExpertLesson *lesson) {
    return learn(state, lesson, QUICK_STEP, 1);
}

static bool learn_linear(void *state, const ExpertLesson *lesson) {
    NetworkExpert *expert = state;
    return learn(expert, lesson,
                 LINEAR_STEP * shrinking(expert->context, LINEAR_YOUTH, LINEAR_FLOOR), 1);
}

static bool replay(void *state) {
    NetworkExpert *expert = state;
    Context *context = expert->context;
    Memory *memory = &context->memory;
    double youth = 1 / (1 + (double)expert->trainer.network.steps / REPLAY_YOUTH);
    uint32_t count =
        (uint32_t)(context->setup->params[ADAPTIVE_REPLAYS] * (1 + REPLAY_BOOST * youth));
    float step_size = (float)steady_step(context);
    for (uint32_t i = 0; i < count && i < memory->count; i++) {
        ReplayExample past = memory_recall(memory, random_below(&context->random, memory->count));
        if (loss_is_wild(&context->loss, past.label)) {
            continue;
        }
        if (!trainer_forward(&expert->trainer,
                             featuriser_encode(&context->featuriser, &past.row, &past.past))) {
            return false;
        }
        step_early_parts(expert, &past, step_size);
        const float *gradient = gradient_of(expert, &past);
        if (context->featuriser.targets ||
            context->loss.curvature[(uint32_t)past.label[0]] < KNOWN) {
            trainer_descend(&expert->trainer, gradient, step_size);
        }
    }
    return true;
}

static uint32_t feature_count(const void *state) {
    const NetworkExpert *expert = state;
    return expert->trainer.network.design.features;
}

static void feature(void *state, uint32_t slot, Feature *filled) {
    NetworkExpert *expert = state;
    tester_feature(&expert->trainer.tester, slot, filled);
}

static void describe(void *state, uint32_t slot, Buffer *out) {
    NetworkExpert *expert = state;
    feature_page_write(trainer_voice(&expert->trainer), &expert->context->featuriser, slot, out);
}

static const Vector *recall(void *state, uint32_t age) {
    Context *context = state;
    ReplayExample past = memory_recall(&context->memory, age);
    return featuriser_encode(&context->featuriser, &past.row, &past.past);
}

static void layers(void *state, Buffer *signs) {
    NetworkExpert *expert = state;
    Context *context = expert->context;
    Probe probe = {recall, context, context->memory.count, context->featuriser.widest};
    plasticity_measure(&expert->trainer.network, expert->trainer.tester.name, &probe, signs);
}

static Attribution attribution_of(NetworkExpert *expert, double scale) {
    Featuriser *featuriser = &expert->context->featuriser;
    return (Attribution){trainer_voice(&expert->trainer), &featuriser->encoder,
                         !featuriser->targets, scale};
}

static void weigh(void *state, const Row *row, uint32_t age, double scale, double *by_input) {
    NetworkExpert *expert = state;
    Attribution attribution = attribution_of(expert, scale);
    attribution_weigh(&attribution, row, &expert->context->featuriser.vector, age, by_input);
}

static uint32_t most_weighed(const void *state) {
    const NetworkExpert *expert = state;
    return attribution_samples(&expert->trainer.network,
                               expert->context->setup->schema->column_count);
}

static double explain(void *state, const Row *row, uint32_t output, double scale,
                      double *by_input) {
    NetworkExpert *expert = state;
    Attribution attribution = attribution_of(expert, scale);
    return attribution_explain(&attribution, row, &expert->context->featuriser.vector, output,
                               by_input);
}

/* A young learner has no drift to follow, and stays small. */
static bool is_settled(const Context *context, const Row *row) {
    (void)row;
    return context->steps >= SETTLED_STEPS;
}

#define SHARED                                                                                     \
    .forget = forget, .erase = erase, .predict = predict, .weigh = weigh,                          \
    .most_weighed = most_weighed, .explain = explain
#define FEATURES                                                                                   \
    .feature_count = feature_count, .feature = feature, .describe = describe, .layers = layers
#define QUICK                                                                                      \
    SHARED, FEATURES, .name = "quick", .create = create_quick, .grow = grow, .codec = codec,       \
                      .learn = learn_quick

const Expert steady_expert = {
    SHARED,
    FEATURES,
    .name = "steady",
    .create = create_steady,
    .grow = grow_steady,
    .codec = codec_steady,
    .learn = learn_steady,
    .rehearse = replay,
};

const Expert quick_expert = {QUICK};
const Expert late_quick_expert = {QUICK, .has_work = is_settled};

const Expert linear_expert = {
    SHARED,       .name = "linear", .create = create_linear,
    .grow = grow, .codec = codec,   .learn = learn_linear,
};
