#include "algorithms/bandit/towers.h"

#include "algorithms/network/plasticity.h"

enum { MATURITY = 2000 /* steps of descent */, UTILITY_SAMPLES = 128, UTILITY_SPAN = 2048 };

static const double STEP_SIZE = 0.005, TASTE_PACE = 2, INPUT_SCALE = 2;
static const double CLEAR_SIGNAL = 0.3, PACE_YOUTH = 200, LEAST_PACE = 0.05;
static const double UTILITY_DECAY = 0.995;
static const double MOST_SCORE = 1e4, MOST_ERROR = 100;

bool towers_init(Towers *towers, const Setup *setup, const Crosses *crosses, uint32_t features) {
    NetworkDesign design = {.features = features,
                            .activation = ACTIVATION_HARD_SWISH,
                            .optimizer = OPTIMIZER_RMSPROP,
                            .output_bias = true,
                            .seed = setup->seed,
                            .networks = 1};
    Heap *heap = setup->heap;
    Network *network = &towers->network;
    towers->crosses = crosses;
    towers->replay.heap = heap;
    towers->random = random_start(setup->seed, 1);
    if (!network_init(network, heap, &design) || !network_grow(network, 0, 0, 1) ||
        !tester_init(&towers->tester, network)) {
        return false;
    }
    tester_report_to(&towers->tester, setup, "context");
    return HEAP_RESERVE(heap, towers->taste, network->out_width) &&
           HEAP_RESERVE(heap, towers->mean_active, network->lanes) &&
           HEAP_RESERVE(heap, towers->resting, network->out_width) &&
           HEAP_RESERVE(heap, towers->slopes, network->lanes);
}

static bool has_started(const Towers *towers) {
    return towers->rosters[SIDE_CANDIDATE].count > 0;
}

static bool fit_side(Towers *towers, int side) {
    Heap *heap = towers->network.heap;
    uint32_t rows = towers->rosters[side].count;
    return HEAP_RESERVE(heap, towers->sides[side].index, rows) &&
           HEAP_RESERVE(heap, towers->sides[side].value, rows) &&
           (side == SIDE_CONTEXT ? network_grow(&towers->network, rows, rows, 1)
                                 : heap_reserve(heap, &towers->tastes, rows, sizeof(float *)));
}

/* A late row takes the constant's second moments. With none, its first steps would be huge. */
static void start_moments(float *row, const float *constant, uint32_t width) {
    if (row != constant) {
        memcpy(row + width, constant + width, width * sizeof *row);
    }
}

static bool start_input(void *owner, uint32_t row) {
    Towers *towers = owner;
    Network *network = &towers->network;
    if (!fit_side(towers, SIDE_CONTEXT)) {
        return false;
    }
    heap_free(network->heap, network->in[row]);
    network->in[row] = NULL;
    if (!network_admit(network, &(Vector){&row, NULL, 1}, true)) {
        return false;
    }
    start_moments(network_row(network, row), network_row(network, 0), network->in_width);
    return true;
}

static bool start_taste(void *owner, uint32_t row) {
    Towers *towers = owner;
    uint32_t width = towers->network.out_width;
    if (!fit_side(towers, SIDE_CANDIDATE) ||
        !HEAP_RESERVE(towers->network.heap, towers->tastes[row], 2 * (size_t)width)) {
        return false;
    }
    memset(towers->tastes[row], 0, width * sizeof(float));
    start_moments(towers->tastes[row], towers->tastes[0], width);
    return true;
}

static void encode(Towers *towers, int side, const Facets *facets) {
    double scale = (side == SIDE_CONTEXT ? INPUT_SCALE : 1) / sqrt(facets->width);
    roster_encode(&towers->rosters[side], facets, towers->crosses, scale, &towers->sides[side]);
}

static Selection selected_tastes(const Towers *towers) {
    const Vector *own = &towers->sides[SIDE_CANDIDATE];
    return (Selection){towers->tastes, own->index, own->value, own->count,
                       towers->network.out_width};
}

void towers_consider(Towers *towers, const Facets *context) {
    if (has_started(towers)) {
        encode(towers, SIDE_CONTEXT, context);
        network_forward(&towers->network, &towers->sides[SIDE_CONTEXT]);
    }
}

double towers_appraise(Towers *towers, const Facets *option) {
    if (!has_started(towers)) {
        return 0;
    }
    encode(towers, SIDE_CANDIDATE, option);
    Selection tastes = selected_tastes(towers);
    float score;
    kernels->combine(towers->taste, &tastes);
    kernels->project(&score, &towers->taste, 1, towers->network.active, tastes.width);
    return maths_clamp(score, -MOST_SCORE, MOST_SCORE);
}

/* Sets each feature's activation for an empty context, and its slope from there to where it is now
 * (the rescale rule, as in network/attribution.h). */
static void find_slopes(Towers *towers) {
    Network *network = &towers->network;
    const float *bias = network_row(network, 0);
    kernels->activate(network->design.activation, towers->resting, bias, network->lanes);
    towers->resting[network->lanes] = 1;
    for (uint32_t j = 0; j < network->lanes; j++) {
        float moved = network->sums[j] - bias[j];
        towers->resting[j] = j < network->design.features ? towers->resting[j] : 0;
        towers->slopes[j] =
            fabsf(moved) > 1e-6f ? (network->active[j] - towers->resting[j]) / moved : 0;
    }
}

/* Credits the parts of the score for the vectors at hand, or with `sizes` their absolute values. */
static void share_out(Towers *towers, double scale, bool sizes, const Credit *credit) {
    Network *network = &towers->network;
    const Schema *schema = towers->crosses->schema;
    const Vector *context = &towers->sides[SIDE_CONTEXT], *own = &towers->sides[SIDE_CANDIDATE];
    find_slopes(towers);
    for (uint32_t k = 1; k < own->count; k++) {
        float *const *taste = &towers->tastes[own->index[k]];
        Source second = towers->rosters[SIDE_CANDIDATE].members[own->index[k]].source;
        for (uint32_t j = 0; j < network->lanes; j++) {
            towers->taste[j] = (*taste)[j] * towers->slopes[j];
        }
        for (uint32_t i = 0; i < context->count; i++) {
            float unit;
            if (i == 0) {
                kernels->project(&unit, taste, 1, towers->resting, network->out_width);
            } else {
                kernels->project(&unit, &network->in[context->index[i]], 1, towers->taste,
                                 network->lanes);
            }
            double amount = maths_clamp((double)unit * context->value[i] * own->value[k],
                                        -MOST_SCORE, MOST_SCORE);
            Source first = towers->rosters[SIDE_CONTEXT].members[context->index[i]].source;
            credit->add(credit->to, facets_credited(schema, first), facets_credited(schema, second),
                        scale * (sizes ? fabs(amount) : amount));
        }
    }
}

void towers_explain(Towers *towers, const Facets *option, double scale, const Credit *credit) {
    if (has_started(towers)) {
        encode(towers, SIDE_CANDIDATE, option);
        share_out(towers, scale, false, credit);
    }
}

void towers_utilities(Towers *towers, double scale, const Credit *credit) {
    uint32_t kept = replay_count(&towers->replay), span = kept < UTILITY_SPAN ? kept : UTILITY_SPAN;
    uint32_t samples = span < UTILITY_SAMPLES ? span : UTILITY_SAMPLES;
    for (uint32_t i = 0; i < samples; i++) {
        replay_recall(&towers->replay, i * span / samples, towers->rosters, towers->sides);
        network_forward(&towers->network, &towers->sides[SIDE_CONTEXT]);
        share_out(towers, scale / samples, true, credit);
    }
}

static const Vector *recall_context(void *state, uint32_t age) {
    Towers *towers = state;
    replay_recall(&towers->replay, age, towers->rosters, towers->sides);
    return &towers->sides[SIDE_CONTEXT];
}

void towers_layers(Towers *towers, Buffer *signs) {
    Probe probe = {recall_context, towers, replay_count(&towers->replay), towers->network.columns};
    plasticity_measure(&towers->network, towers->tester.name, &probe, signs);
}

/* One step of descent on the vectors at hand. */
static void descend(Towers *towers, const Link *link, double reward, double rate) {
    Network *network = &towers->network;
    Selection tastes = selected_tastes(towers);
    kernels->combine(network->out[0], &tastes);
    network_forward(network, &towers->sides[SIDE_CONTEXT]);
    double wrong = rate * (link_chance(link, network->result[0]) - link_place(link, reward));
    float error = fabs(wrong) < 1e-6 ? 0 : (float)maths_clamp(wrong, -MOST_ERROR, MOST_ERROR);
    /* Once rewards have proved to be mostly noise, large steps would only shake it. */
    double pace = maths_clamp(link_explained(link) / CLEAR_SIGNAL +
                                  1 / (1 + (double)towers->crosses->steps / PACE_YOUTH),
                              LEAST_PACE, 1);
    network_descend(network, &error, (float)(STEP_SIZE * pace), true);
    for (uint32_t j = 0; j < network->out_width; j++) {
        towers->taste[j] = error * network->active[j];
        network->rate[j] *= (float)TASTE_PACE;
    }
    kernels->rmsprop(&tastes, towers->taste, network->rate);
}

/* What the feature gave each candidate on average moves into its bias, so that nothing jolts. */
static void retire(Towers *towers, uint32_t slot) {
    Network *network = &towers->network;
    tester_report(&towers->tester, slot);
    for (uint32_t row = 0; row < towers->rosters[SIDE_CANDIDATE].count; row++) {
        float *taste = towers->tastes[row];
        taste[network->lanes] += taste[slot] * towers->mean_active[slot];
        taste[slot] = taste[network->out_width + slot] = 0;
    }
    network_replace(network, slot, 1);
    towers->tester.utility[slot] = towers->mean_active[slot] = 0;
}

/* A feature's utility is the chosen candidate's weight for it, times how far it strays from its
 * mean. */
static void test_features(Towers *towers, double rate) {
    Network *network = &towers->network;
    Tester *tester = &towers->tester;
    TesterSettings settings = {TESTER_CONTRIBUTION, false, (float)UTILITY_DECAY, rate, MATURITY};
    for (uint32_t j = 0; j < network->lanes; j++) {
        network->active[j] -= towers->mean_active[j];
        float mean = towers->mean_active[j] + (1 - settings.decay) * network->active[j];
        towers->mean_active[j] = fabsf(mean) < 1e-12f ? 0 : mean;
    }
    tester_observe(tester, &settings);
    tester->owed += rate * network->design.features;
    uint32_t due = (uint32_t)tester->owed;
    tester->owed -= due;
    for (; due > 0; due--) {
        uint32_t slot = tester_pick(tester, &settings, network->births);
        if (slot != NONE) {
            retire(towers, slot);
        }
    }
}

bool towers_learn(Towers *towers, const Facets sides[SIDES], const Link *link, double reward,
                  TowerSettings settings) {
    for (int side = 0; side < SIDES; side++) {
        if (!roster_enrol(&towers->rosters[side], &sides[side], towers->crosses,
                          side == SIDE_CONTEXT ? start_input : start_taste, towers)) {
            return false;
        }
        encode(towers, side, &sides[side]);
    }
    if (!replay_add(&towers->replay, towers->sides, reward, towers->crosses->steps)) {
        return false;
    }
    double rate = link->fit.gain / link_dispersion(link);
    descend(towers, link, reward, rate);
    test_features(towers, settings.replacement_rate);
    for (uint32_t i = 0; i < settings.replays; i++) {
        uint32_t age = random_below(&towers->random, replay_count(&towers->replay));
        descend(towers, link, replay_recall(&towers->replay, age, towers->rosters, towers->sides),
                rate);
    }
    return true;
}

void towers_forget(Towers *towers, uint32_t input) {
    roster_forget(&towers->rosters[SIDE_CONTEXT], input);
    roster_forget(&towers->rosters[SIDE_CANDIDATE], input);
}

bool towers_erase(Towers *towers, uint64_t key) {
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t row = 1; row < towers->rosters[side].count; row++) {
            Member *member = &towers->rosters[side].members[row];
            if (member->key != key) {
                continue;
            }
            replay_erase(&towers->replay, side, row, member->since);
            *member = (Member){0};
            if (!(side == SIDE_CONTEXT ? start_input : start_taste)(towers, row)) {
                return false;
            }
        }
    }
    return true;
}

static void taste_codec(Towers *towers, uint32_t row, Codec *codec) {
    uint32_t width = towers->network.out_width;
    if (!codec_require(
            codec, HEAP_RESERVE(towers->network.heap, towers->tastes[row], 2 * (size_t)width))) {
        return;
    }
    float *taste = towers->tastes[row];
    codec_floats(codec, taste, 2 * (size_t)width);
    for (uint32_t j = 0; codec_reading(codec) && j < width; j++) {
        codec_require(codec, fabsf(taste[j]) <= KERNEL_BOUND && taste[width + j] >= 0);
    }
}

void towers_codec(Towers *towers, Codec *codec) {
    for (int side = 0; side < SIDES; side++) {
        roster_codec(&towers->rosters[side], towers->crosses, codec);
        if (!codec_require(codec, fit_side(towers, side))) {
            return;
        }
    }
    network_codec(&towers->network, codec);
    codec_require(codec, has_started(towers) == (towers->rosters[SIDE_CONTEXT].count > 0));
    for (uint32_t row = 0; row < towers->network.columns; row++) {
        codec_require(codec, towers->network.in[row]);
    }
    for (uint32_t row = 0; row < towers->rosters[SIDE_CANDIDATE].count; row++) {
        taste_codec(towers, row, codec);
    }
    tester_codec(&towers->tester, codec);
    codec_floats(codec, towers->mean_active, towers->network.lanes);
    codec_u64(codec, &towers->random.state);
    replay_codec(&towers->replay, towers->rosters, codec);
    codec_require(codec, has_started(towers) || replay_count(&towers->replay) == 0);
}
