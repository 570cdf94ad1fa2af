/* What the adaptive learner shows of itself. Its output is a weighted sum of its experts', so an
 * input's contribution is the same sum of its contributions to each. */
#include "algorithms/adaptive/adaptive.h"

/* Turns an index among all features into one among its expert's. False past the last. */
static bool locate(Awake *at, uint32_t *index) {
    while (adaptive_next(at)) {
        uint32_t count = at->expert->feature_count ? at->expert->feature_count(at->state) : 0;
        if (*index < count) {
            return true;
        }
        *index -= count;
    }
    return false;
}

bool insight_feature(void *state, uint32_t index, Feature *feature) {
    Awake at = {.learner = state};
    if (!locate(&at, &index)) {
        return false;
    }
    at.expert->feature(at.state, index, feature);
    feature->network = at.expert->name;
    return true;
}

void insight_describe(void *state, uint32_t index, bool full, Buffer *out) {
    Awake at = {.learner = state};
    if (locate(&at, &index) && (full || at.expert->describes_briefly)) {
        at.expert->describe(at.state, index, out);
    }
}

void insight_layers(void *state, Buffer *signs) {
    for (Awake at = {.learner = state}; adaptive_next(&at);) {
        if (at.expert->layers) {
            at.expert->layers(at.state, signs);
        }
    }
}

bool insight_expert(void *state, uint32_t index, ExpertShare *share) {
    /* Features' ids count up from 0, and would take centuries to come this far. */
    static const uint64_t FIRST_ID = 9000000000000000;
    const Adaptive *learner = state;
    if (index >= learner->revision.count) {
        return false;
    }
    double sum = 0, awake = 0;
    for (Awake at = {.learner = learner}; adaptive_next(&at); awake++) {
        sum += fmax(at.term->weight, 0);
    }
    *share = (ExpertShare){.name = learner->revision.members[index].expert->name,
                           .awake = learner->states[index],
                           .id = FIRST_ID + index};
    if (share->awake) {
        share->weight = learner->blend.terms[index].weight;
        share->share = sum > 0 ? fmax(share->weight, 0) / sum : 1 / awake;
    }
    return true;
}

static double say_of(const Awake *at) {
    return maths_clamp(at->term->weight, 0.01, INFINITY);
}

/* The rows in memory are recent and real, so they keep the inputs' correlations. */
void insight_importance(void *state, double *by_input) {
    Adaptive *learner = state;
    Context *context = &learner->context;
    uint32_t samples = context->memory.count;
    for (Awake at = {.learner = learner}; adaptive_next(&at);) {
        if (at.expert->importance) {
            at.expert->importance(at.state, say_of(&at), by_input);
        } else {
            samples = (uint32_t)fmin(samples, at.expert->most_weighed(at.state));
        }
    }
    for (uint32_t age = 0; age < samples; age++) {
        ReplayExample past = memory_recall(&context->memory, age);
        featuriser_encode(&context->featuriser, &past.row, &past.past);
        for (Awake at = {.learner = learner}; adaptive_next(&at);) {
            if (at.expert->weigh) {
                at.expert->weigh(at.state, &past.row, age, say_of(&at) / samples, by_input);
            }
        }
    }
}

/* Less the mean over the classes, since only their differences count. */
static double centred(const Context *context, const float *values, uint32_t output) {
    uint32_t outputs = context->setup->outputs->count;
    double sum = 0;
    for (uint32_t o = 0; !context->featuriser.targets && o < outputs; o++) {
        sum += values[o];
    }
    return values[output] - sum / outputs;
}

double insight_explain(void *state, const Row *row, uint32_t output, double *by_input) {
    Adaptive *learner = state;
    const Context *context = &learner->context;
    const Scaler *target =
        context->featuriser.targets ? &context->featuriser.targets[output] : NULL;
    double scale = target ? target->deviation : 1, base = target ? target->mean : 0;
    adaptive_consult(learner, row);
    double floored = 0;
    if (target && learner->amounts.count) {
        double prediction = adaptive_number(learner, output);
        double ratio = learner->amounts.outputs[output].ratio;
        floored = prediction - ratio * scaler_unscale(target, learner->preferences[output]);
        scale *= ratio;
        base *= ratio;
    }
    /* The echo, and any limit on the preferences, count as the learner's own input. */
    double offset = learner->rates.count ? centred(context, learner->rates.offsets, output) : 0;
    double rest = centred(context, learner->preferences, output) - offset;
    for (Awake at = {.learner = learner}; adaptive_next(&at);) {
        rest -= at.term->weight * centred(context, at.term->opinion, output);
        base += at.expert->explain(at.state, row, output, scale * at.term->weight, by_input);
    }
    by_input[schema_input_count(context->setup->schema)] +=
        isfinite(rest) ? scale * rest + floored : 0;
    return learner->rates.count ? base + offset : base;
}
