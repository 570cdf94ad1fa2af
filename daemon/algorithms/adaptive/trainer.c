#include "algorithms/adaptive/trainer.h"

/* Steps between the costlier chores, whose results change slowly. */
enum { MATURITY = 300, OBSERVE_EVERY = 4, WEIGH_EVERY = 4 };

/* Step sizes beside that of the features' input weights. */
static const float OUTPUT_PACE = 0.45f, LINEAR_PACE = 0.4f;
static const float PACE_HORIZON = 1000, MOST_NOVELTY = 10, LEAST_MERIT = 0.1f, MOST_MERIT = 6;
/* The average spans this share of the steps so far, up to a limit. */
static const float AVERAGE_SHARE = 0.1f, AVERAGE_SPAN = 500;
static const float UTILITY_DECAY = 0.98f, NEGLIGIBLE_ERROR = 1e-4f;

bool trainer_init(Trainer *trainer, const Setup *setup, uint32_t features, uint32_t number) {
    NetworkDesign design = {.features = features,
                            .activation = ACTIVATION_HARD_SWISH,
                            .linear = true,
                            .rich = true,
                            .seed = setup->seed,
                            .number = number,
                            .networks = 2};
    trainer->softmax = setup->task != TASK_REGRESSION;
    return network_init(&trainer->network, setup->heap, &design) &&
           tester_init(&trainer->tester, &trainer->network) &&
           HEAP_RESERVE(setup->heap, trainer->mean_active, trainer->network.lanes) &&
           HEAP_RESERVE(setup->heap, trainer->out_moment, trainer->network.lanes);
}

bool trainer_grow(Trainer *trainer, const Featuriser *featuriser) {
    Network *network = &trainer->network;
    uint32_t outputs = featuriser->setup->outputs->count;
    return network_grow(network, featuriser->rows, featuriser->widest, outputs) &&
           HEAP_RESERVE(network->heap, trainer->in_moment, network->in_width) &&
           HEAP_RESERVE(network->heap, trainer->rows, featuriser->rows) &&
           HEAP_RESERVE(network->heap, trainer->paced, featuriser->widest + outputs) &&
           (!trainer->average ||
            (network_grow(trainer->average, featuriser->rows, featuriser->widest, outputs) &&
             HEAP_RESERVE(network->heap, trainer->averaged, featuriser->rows)));
}

static void clear_dropped_rows(Trainer *trainer) {
    for (uint32_t row = 0; row < trainer->network.columns; row++) {
        if (!trainer->network.in[row]) {
            trainer->rows[row] = (RowState){0};
        }
        if (!trainer->network.in[row] && trainer->average) {
            trainer->averaged[row] = 0;
        }
    }
}

void trainer_forget(Trainer *trainer, const Schema *schema, uint32_t input) {
    network_forget(&trainer->network, schema, input);
    if (trainer->average) {
        network_forget(trainer->average, schema, input);
    }
    clear_dropped_rows(trainer);
}

void trainer_erase(Trainer *trainer, uint32_t column) {
    network_erase(&trainer->network, column);
    if (trainer->average) {
        network_erase(trainer->average, column);
    }
    clear_dropped_rows(trainer);
}

static bool add_average(Trainer *trainer, const Featuriser *featuriser) {
    Heap *heap = trainer->network.heap;
    trainer->average = heap_alloc(heap, 1, sizeof *trainer->average);
    return trainer->average && network_init(trainer->average, heap, &trainer->network.design) &&
           trainer_grow(trainer, featuriser);
}

bool trainer_start_average(Trainer *trainer, const Featuriser *featuriser) {
    Network *network = &trainer->network;
    if (!add_average(trainer, featuriser)) {
        return false;
    }
    for (uint32_t row = 0; row < network->columns; row++) {
        if (network_row(network, row)) {
            if (!network_admit(trainer->average, &(Vector){.index = &row, .count = 1}, false)) {
                return false;
            }
            memcpy(trainer->average->in[row], network->in[row], network->in_width * sizeof(float));
            trainer->averaged[row] = (uint32_t)network->steps;
        }
    }
    for (uint32_t o = 0; o < network->outputs; o++) {
        memcpy(trainer->average->out[o], network->out[o], network->lanes * sizeof(float));
    }
    return true;
}

/* Gives a new feature's weighted sum a variance of about 1. Knots are not drawn. */
static float spread_for(const Vector *x) {
    uint32_t drawn = 0;
    for (uint32_t i = 0; i < x->count; i++) {
        drawn += x->index[i] % ROW_KINDS != ROW_KNOT;
    }
    return sqrtf(3 / (float)(drawn ? drawn : 1));
}

bool trainer_forward(Trainer *trainer, const Vector *x) {
    Network *network = &trainer->network;
    network_forward(network, x);
    if (!network->missed) {
        return true;
    }
    bool drawn = network->steps < SETTLED_STEPS;
    for (uint32_t slot = 0; drawn && slot < network->design.features; slot++) {
        network->units[slot].spread = spread_for(x);
    }
    if (!network_admit(network, x, drawn) ||
        (trainer->average && !network_admit(trainer->average, x, false))) {
        return false;
    }
    network_forward(network, x);
    return true;
}

static void step_inputs(Trainer *trainer, float step_size) {
    Network *network = &trainer->network;
    const Vector *x = &network->used;
    float energy = 0, pace = 0;
    for (uint32_t i = 0; i < x->count; i++) {
        pace = x->index[i] % ROW_KINDS == ROW_KNOT ? pace : trainer->rows[x->index[i]].pace;
        trainer->paced[i] = pace * x->value[i];
        energy += x->value[i] * x->value[i];
    }
    /* More inputs, or wilder ones, move a weighted sum further for the same step. */
    step_size *= sqrtf(10 / (energy > 1 ? energy : 1));
    for (uint32_t j = 0; j < network->in_width; j++) {
        network->rate[j] = j < network->lanes ? step_size : step_size * LINEAR_PACE;
    }
    kernels->normalize(network->delta, network->delta, 1, trainer->damping, trainer->in_moment,
                       network->first_decay, network->in_width);
    Selection rows = {network->in, x->index, trainer->paced, x->count, network->in_width};
    kernels->sgd(&rows, network->delta, network->rate);
}

static void step_outputs(Trainer *trainer, const float *error, float step_size) {
    Network *network = &trainer->network;
    float squares = 0;
    for (uint32_t o = 0; o < network->outputs; o++) {
        squares += error[o] * error[o];
    }
    step_size *= OUTPUT_PACE;
    for (uint32_t j = 0; j < network->lanes; j++) {
        network->rate[j] = step_size;
    }
    kernels->normalize(network->delta, network->active, squares / (float)network->outputs,
                       trainer->damping, trainer->out_moment, network->second_decay,
                       network->lanes);
    for (uint32_t o = 0; o < network->outputs; o++) {
        if (!trainer->softmax || fabsf(error[o]) > NEGLIGIBLE_ERROR) {
            Selection row = {network->out, &o, &error[o], 1, network->lanes};
            kernels->sgd(&row, network->delta, network->rate);
        }
    }
}

void trainer_descend(Trainer *trainer, const float *error, float step_size) {
    Network *network = &trainer->network;
    network_backward(network, error);
    /* The last step left its own values in the padding. */
    for (uint32_t j = network->lanes + network->outputs; j < network->in_width; j++) {
        network->delta[j] = 0;
    }
    step_inputs(trainer, step_size);
    if (network->lanes) {
        step_outputs(trainer, error, step_size);
    }
}

static float strength_of(const Network *network, uint32_t row) {
    float squares;
    kernels->project(&squares, &network->in[row], 1, network->in[row], network->lanes);
    return (float)maths_clamp(sqrtf(squares / (float)network->design.features), 0, KERNEL_BOUND);
}

/* Refreshes the strengths of the rows in use, and returns their mean. */
static float weigh_rows(Trainer *trainer) {
    const Network *network = &trainer->network;
    bool due = network->steps % WEIGH_EVERY == 0;
    RowState *state = &trainer->rows[COLUMN_CONSTANT];
    float sum = 0, count = 0;
    for (uint32_t i = 1; i < network->used.count; i++) {
        uint32_t row = network->used.index[i];
        if (row % ROW_KINDS != ROW_KNOT) {
            state = &trainer->rows[row];
            state->strength = due || state->seen < 32 ? strength_of(network, row) : state->strength;
            sum += state->strength + state->knots;
            count++;
        } else if (due) {
            state->knots += 0.1f * (strength_of(network, row) - state->knots);
        }
    }
    return count > 0 ? sum / count : 0;
}

static void set_paces(Trainer *trainer) {
    const Network *network = &trainer->network;
    const Vector *x = &network->used;
    float steps = (float)network->steps + 1, span = steps < PACE_HORIZON ? steps : PACE_HORIZON;
    float usual = network->lanes ? 1 / (weigh_rows(trainer) + 0.01f) : 0;
    for (uint32_t i = 0; i < x->count; i++) {
        if (x->index[i] % ROW_KINDS == ROW_KNOT) {
            continue;
        }
        RowState *state = &trainer->rows[x->index[i]];
        float square = x->value[i] * x->value[i];
        state->seen += square > 1 ? square : 1;
        float pace = state->seen < span ? sqrtf(span / state->seen) : 1;
        pace = pace < MOST_NOVELTY ? pace : MOST_NOVELTY;
        if (i > 0 && square == 1) {
            /* A level that is nearly always there is one more bias. */
            pace *= (float)maths_clamp(1 - 0.9f * state->seen / (steps + 10), 0.1, 1);
        }
        if (i > 0 && network->lanes) {
            float merit = (state->strength + state->knots + 0.01f) * usual;
            pace *= (float)maths_clamp(merit * merit, LEAST_MERIT, MOST_MERIT);
        }
        state->pace = pace;
    }
}

static void blend(float *restrict average, const float *restrict now, float share, uint32_t width) {
    for (uint32_t j = 0; j < width; j++) {
        /* The small term keeps an average of zeros out of the denormals. */
        average[j] += share * ((now[j] - average[j] + 1e-12f) - 1e-12f);
    }
}

/* A row is averaged only when it is used, by as much as the time since then calls for. */
static void update_average(Trainer *trainer) {
    Network *network = &trainer->network;
    float span = (float)maths_clamp(AVERAGE_SHARE * (float)trainer->age, 1, AVERAGE_SPAN);
    uint32_t every = 1 + (uint32_t)(span / 32);
    for (uint32_t i = 0; i < network->used.count; i++) {
        uint32_t row = network->used.index[i];
        uint32_t waited = (uint32_t)network->steps - trainer->averaged[row];
        if (waited >= every && network_row(trainer->average, row)) {
            blend(trainer->average->in[row], network->in[row],
                  (float)waited / ((float)waited + span), network->in_width);
            trainer->averaged[row] = (uint32_t)network->steps;
        }
    }
    for (uint32_t o = 0; network->steps % every == 0 && o < network->outputs; o++) {
        blend(trainer->average->out[o], network->out[o], (float)every / ((float)every + span),
              network->lanes);
    }
}

/* What the feature gave on average moves into the bias, so its removal is not felt as a jolt. */
static void retire(Network *network, uint32_t slot, float mean_active, float spread) {
    float *bias = network_row(network, COLUMN_CONSTANT);
    for (uint32_t o = 0; bias && o < network->outputs; o++) {
        bias[network->lanes + o] += network->out[o][slot] * mean_active;
    }
    network_replace(network, slot, spread);
}

/* Utility is the outgoing weights' size times how far the activation strays from its mean. */
static void test_features(Trainer *trainer, double rate) {
    Network *network = &trainer->network;
    Tester *tester = &trainer->tester;
    TesterSettings settings = {TESTER_CONTRIBUTION, trainer->softmax, UTILITY_DECAY, rate,
                               MATURITY};
    if (network->steps % OBSERVE_EVERY == 0 || network->steps < OBSERVE_EVERY) {
        blend(trainer->mean_active, network->active, 1 - UTILITY_DECAY, network->lanes);
        for (uint32_t j = 0; j < network->lanes; j++) {
            network->active[j] -= trainer->mean_active[j];
        }
        tester_observe(tester, &settings);
    }
    tester->owed += rate * network->design.features;
    uint32_t due = (uint32_t)tester->owed;
    tester->owed -= due;
    for (; due > 0; due--) {
        uint32_t slot = tester_pick(tester, &settings, network->births);
        if (slot == NONE) {
            return;
        }
        float spread = spread_for(&network->used);
        tester_report(tester, slot);
        retire(network, slot, trainer->mean_active[slot], spread);
        if (trainer->average) {
            retire(trainer->average, slot, trainer->mean_active[slot], spread);
        }
        tester->utility[slot] = trainer->mean_active[slot] = 0;
    }
}

void trainer_learn(Trainer *trainer, const float *error, float step_size, double replacement_rate) {
    set_paces(trainer);
    trainer_descend(trainer, error, step_size);
    trainer->network.steps++;
    trainer->age += trainer->age < TRAINER_OLDEST;
    if (trainer->average) {
        update_average(trainer);
    }
    if (trainer->network.lanes) {
        test_features(trainer, replacement_rate);
    }
}

static void bounded_codec(float *values, size_t count, float most, Codec *codec) {
    codec_floats(codec, values, count);
    for (size_t i = 0; codec_reading(codec) && i < count; i++) {
        codec_require(codec, values[i] >= 0 && values[i] <= most);
    }
}

static void row_codec(Trainer *trainer, uint32_t row, Codec *codec) {
    RowState *state = &trainer->rows[row];
    bounded_codec(&state->seen, 1, INFINITY, codec);
    bounded_codec(&state->strength, 1, KERNEL_BOUND, codec);
    bounded_codec(&state->knots, 1, KERNEL_BOUND, codec);
    bounded_codec(&state->pace, 1, MOST_NOVELTY * MOST_MERIT, codec);
    if (trainer->average) {
        codec_u32(codec, &trainer->averaged[row], UINT32_MAX);
    }
}

static bool is_modest(const float *weights, uint32_t count) {
    /* Steps are normalised, so no learner comes near it. Far beyond it, errors overflow. */
    static const float MOST_WEIGHT = 1e12f;
    for (uint32_t i = 0; i < count; i++) {
        if (fabsf(weights[i]) > MOST_WEIGHT) {
            return false;
        }
    }
    return true;
}

static void weights_codec(Network *network, Codec *codec) {
    network_codec(network, codec);
    for (uint32_t o = 0; codec_reading(codec) && o < network->outputs; o++) {
        codec_require(codec, is_modest(network->out[o], network->out_width));
    }
    for (uint32_t row = 0; codec_reading(codec) && row < network->columns; row++) {
        codec_require(codec, !network->in[row] || is_modest(network->in[row], network->in_width));
    }
}

void trainer_codec(Trainer *trainer, const Featuriser *featuriser, Codec *codec) {
    Network *network = &trainer->network;
    bool averaged = trainer->average != NULL;
    codec_bool(codec, &averaged);
    if (!codec_require(codec, !averaged || trainer->average || add_average(trainer, featuriser))) {
        return;
    }
    weights_codec(network, codec);
    if (trainer->average) {
        weights_codec(trainer->average, codec);
    }
    codec_u32(codec, &trainer->age, TRAINER_OLDEST);
    tester_codec(&trainer->tester, codec);
    codec_floats(codec, trainer->mean_active, network->lanes);
    bounded_codec(trainer->in_moment, network->in_width, INFINITY, codec);
    bounded_codec(trainer->out_moment, network->lanes, INFINITY, codec);
    for (uint32_t row = 0; row < network->columns && codec_ok(codec); row++) {
        if (network->in[row]) {
            row_codec(trainer, row, codec);
        }
    }
}
