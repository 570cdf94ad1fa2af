/* What the adaptive learner shows of itself. Its output is a weighted sum of its experts', so an
 * input's contribution is the same sum of its contributions to each. */
#include "algorithms/adaptive/learner.h"
#include "algorithms/network/attribution.h"
#include "algorithms/network/report.h"
#include "base/json.h"

/* Turns an index among all features into a slot, and returns its expert or NULL. */
static Expert *locate(Adaptive *learner, uint32_t *index) {
    for (Expert *expert = learner->experts; expert < learner->experts + EXPERT_COUNT; expert++) {
        if (*index < expert->network.design.features) {
            return expert;
        }
        *index -= expert->network.design.features;
    }
    return NULL;
}

bool insight_feature(void *state, uint32_t index, Feature *feature) {
    Adaptive *learner = state;
    const Expert *expert = locate(learner, &index);
    if (expert) {
        tester_feature(&expert->tester, index, feature);
        feature->network = expert == &learner->experts[EXPERT_STEADY] ? "steady" : "quick";
    }
    return expert != NULL;
}

static void put_row(Network *network, RowKind kind, uint32_t n, uint32_t slot, Buffer *out) {
    const float *row = network_row(network, n * ROW_KINDS + kind);
    json_number(out, row ? row[slot] : 0);
}

/* The rows of one kind, `each` for every input that has any. */
static void put_by_input(Network *network, const Schema *schema, RowKind kind, uint32_t each,
                         uint32_t slot, Buffer *out) {
    uint32_t inputs = network->columns / ROW_KINDS / each;
    for (uint32_t input = 0; input < inputs && input < schema_input_count(schema); input++) {
        bool any = false;
        for (uint32_t n = input * each; n < (input + 1) * each; n++) {
            any |= network->in[n * ROW_KINDS + kind] != NULL;
        }
        if (!any) {
            continue;
        }
        json_key_slice(out, schema_input_name(schema, input));
        if (each == 1) {
            put_row(network, kind, input, slot, out);
            continue;
        }
        json_open(out, '[');
        for (uint32_t n = input * each; n < (input + 1) * each; n++) {
            put_row(network, kind, n, slot, out);
        }
        json_close(out, ']');
    }
}

void insight_describe(void *state, uint32_t index, bool full, Buffer *out) {
    Adaptive *learner = state;
    Expert *expert = locate(learner, &index);
    if (!full || !expert) {
        return;
    }
    const Setup *setup = learner->setup;
    Network *network = expert_voice(expert);
    report_weights(network, setup, index, NULL, out);
    json_put_open(out, "knots", '{');
    put_by_input(network, setup->schema, ROW_KNOT, ROW_KNOTS, index, out);
    json_close(out, '}');
    json_put_open(out, "presence", '{');
    put_by_input(network, setup->schema, ROW_PRESENCE, 1, index, out);
    json_close(out, '}');
    json_put_open(out, "lags", '{');
    uint32_t lags = learner->lens.lags;
    for (uint32_t o = 0; lags && o < network->outputs; o++) {
        char room[NUMBER_TEXT_SIZE];
        json_key_slice(out, outputs_name(setup->outputs, o, room));
        json_open(out, '[');
        for (uint32_t lag = 0; lag < lags; lag++) {
            put_row(network, ROW_OWN, o * lags + lag, index, out);
        }
        json_close(out, ']');
    }
    json_close(out, '}');
}

static Attribution attribution_of(Adaptive *learner, int expert, double scale) {
    return (Attribution){expert_voice(&learner->experts[expert]), &learner->lens.encoder,
                         !learner->lens.targets, scale};
}

/* Less the mean over the classes, since only their differences count. */
static double centred(const Adaptive *learner, const float *values, uint32_t output) {
    uint32_t outputs = learner->setup->outputs->count;
    double sum = 0;
    for (uint32_t o = 0; !learner->lens.targets && o < outputs; o++) {
        sum += values[o];
    }
    return values[output] - sum / outputs;
}

/* The rows in memory are recent and real, so they keep the inputs' correlations. */
void insight_importance(void *state, double *by_input) {
    Adaptive *learner = state;
    const Schema *schema = learner->setup->schema;
    uint32_t samples =
        attribution_samples(&learner->experts[EXPERT_STEADY].network, schema->column_count);
    samples = samples < learner->memory.count ? samples : learner->memory.count;
    for (uint32_t age = 0; age < samples; age++) {
        Moment moment = memory_recall(&learner->memory, age);
        const Vector *x = lens_look(&learner->lens, &moment.row, &moment.past);
        for (int e = 0; e < EXPERT_COUNT; e++) {
            double weight = maths_clamp(learner->blend.weights[e], 0.01, INFINITY);
            Attribution attribution = attribution_of(learner, e, weight / samples);
            attribution_weigh(&attribution, &moment.row, x, age, by_input);
        }
    }
}

double insight_explain(void *state, const Row *row, uint32_t output, double *by_input) {
    Adaptive *learner = state;
    const Scaler *target = learner->lens.targets ? &learner->lens.targets[output] : NULL;
    double scale = target ? target->deviation : 1, base = target ? target->mean : 0;
    adaptive_consult(learner, row);
    /* The echo, and any limit on the preferences, count as the learner's own input. */
    double rest = centred(learner, learner->preferences, output);
    for (int e = 0; e < EXPERT_COUNT; e++) {
        Attribution attribution = attribution_of(learner, e, scale * learner->blend.weights[e]);
        rest -= learner->blend.weights[e] * centred(learner, attribution.network->result, output);
        base += attribution_explain(&attribution, row, &learner->lens.vector, output, by_input);
    }
    by_input[schema_input_count(learner->setup->schema)] += isfinite(rest) ? scale * rest : 0;
    return base;
}
