#include "algorithms/network/tester.h"

#include "algorithms/replacements.h"

bool tester_init(Tester *tester, Network *network) {
    *tester =
        (Tester){.network = network,
                 .activity = network->active,
                 .random = random_start(network->design.seed, ~(uint64_t)network->design.number)};
    return HEAP_RESERVE(network->heap, tester->utility, network->lanes) &&
           HEAP_RESERVE(network->heap, tester->scratch, network->lanes) &&
           HEAP_RESERVE(network->heap, tester->centre, network->lanes);
}

static void weigh(Tester *tester, bool centred) {
    const Network *network = tester->network;
    uint32_t lanes = network->lanes;
    float *restrict sum = tester->scratch, *restrict centre = tester->centre;
    memset(sum, 0, lanes * sizeof *sum);
    memset(centre, 0, lanes * sizeof *centre);
    for (uint32_t o = 0; centred && o < network->outputs; o++) {
        const float *row = network->out[o];
        for (uint32_t j = 0; j < lanes; j++) {
            centre[j] += row[j];
        }
    }
    float share = 1.0f / (float)network->outputs;
    for (uint32_t o = 0; o < network->outputs; o++) {
        const float *row = network->out[o];
        for (uint32_t j = 0; j < lanes; j++) {
            sum[j] += fabsf(row[j] - share * centre[j]);
        }
    }
}

void tester_observe(Tester *tester, const TesterSettings *settings) {
    const Network *network = tester->network;
    uint32_t lanes = network->lanes;
    weigh(tester, settings->softmax && settings->kind != TESTER_MAGNITUDE);
    float *restrict now = tester->scratch;
    for (uint32_t j = 0; settings->kind == TESTER_CONTRIBUTION && j < lanes; j++) {
        now[j] *= fabsf(tester->activity[j]);
    }
    tester_trace(tester, settings->decay);
}

void tester_trace(Tester *tester, float decay) {
    float *restrict now = tester->scratch, *restrict utility = tester->utility;
    for (uint32_t j = 0, lanes = tester->network->lanes; j < lanes; j++) {
        float trace = decay * utility[j] + (1 - decay) * now[j];
        /* The trace of a silent feature would decay into slow denormals. */
        utility[j] = trace > 1e-30f ? trace : 0;
    }
}

uint32_t tester_pick(Tester *tester, const TesterSettings *settings, uint64_t births) {
    const Network *network = tester->network;
    uint32_t picked = NONE;
    float least = INFINITY;
    uint64_t salt = settings->kind == TESTER_RANDOM ? random_bits(&tester->random) : 0;
    for (uint32_t slot = 0; slot < network->design.features; slot++) {
        const Unit *unit = &network->units[slot];
        float score = settings->kind == TESTER_RANDOM
                          ? (float)(int32_t)(hash_mix(salt + slot) >> 40)
                          : tester->utility[slot];
        if (score < least && unit->serial < births &&
            network->steps - unit->born >= settings->maturity) {
            least = score;
            picked = slot;
        }
    }
    return picked;
}

void tester_report(const Tester *tester, uint32_t slot) {
    if (tester->setup) {
        Feature removed;
        tester_feature(tester, slot, &removed);
        removed.network = tester->name;
        replacements_note(tester->setup, &removed, network_next_id(tester->network));
    }
}

void tester_replace(Tester *tester, const TesterSettings *settings) {
    tester_replace_by(tester, settings, NULL, NULL);
}

void tester_replace_by(Tester *tester, const TesterSettings *settings,
                       void (*renew)(void *context, uint32_t slot), void *context) {
    Network *network = tester->network;
    uint32_t features = network->design.features;
    tester->owed += settings->kind == TESTER_NONE ? 0 : settings->rate * features;
    if (tester->owed < 1) {
        return;
    }
    memcpy(tester->scratch, tester->utility, features * sizeof(float));
    float median = maths_median(tester->scratch, features);
    uint32_t due = (uint32_t)tester->owed;
    tester->owed -= due;
    for (uint64_t births = network->births; due > 0; due--) {
        uint32_t slot = tester_pick(tester, settings, births);
        if (slot == NONE) {
            return;
        }
        tester_report(tester, slot);
        if (renew) {
            renew(context, slot);
        } else {
            network_replace(network, slot, 1);
        }
        tester->utility[slot] = median;
    }
}

void tester_feature(const Tester *tester, uint32_t slot, Feature *feature) {
    const Network *network = tester->network;
    *feature = (Feature){.id = network_feature_id(network, slot),
                         .slot = network->design.first_slot + slot,
                         .utility = tester->utility[slot],
                         .age = network->steps - network->units[slot].born};
}

void tester_codec(Tester *tester, Codec *codec) {
    codec_floats(codec, tester->utility, tester->network->design.features);
    codec_double(codec, &tester->owed);
    codec_u64(codec, &tester->random.state);
    codec_require(codec, tester->owed >= 0 && tester->owed < 1);
}
