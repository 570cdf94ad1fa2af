#include "engine/samples.h"

#include "base/maths.h"
#include "engine/effects.h"

void samples_take(const Learner *learner, const Tally *interval, double now, Buffer *effects) {
    const Model *model = learner->model;
    Buffer features = {0};
    Feature feature = {0};
    buffer_room(&features, 8192);
    for (uint32_t i = 0; model->algorithm->feature(model->state, i, &feature); i++) {
        feature.utility = isfinite(feature.utility) ? number_shorten(feature.utility) : 0;
        buffer_add(&features, &feature, sizeof feature);
    }
    Buffer experts = {0};
    ExpertShare expert = {0};
    for (uint32_t i = 0;
         model->algorithm->expert && model->algorithm->expert(model->state, i, &expert); i++) {
        buffer_add(&experts, &expert, sizeof expert);
    }
    Sample sample = {learner->samples,        model->step,           now, *interval,
                     buffer_slice(&features), buffer_slice(&experts)};
    effects_add(effects, &(Effect){EFFECT_SAMPLE, .sample = sample});
    effects->failed |= features.failed || experts.failed;
    buffer_finish(&features);
    buffer_finish(&experts);
}

/* The newest half of the allowance is kept whole. Of the older samples, the other half keeps every
 * `stride`th; doubling the stride only ever drops samples that are already there. */
static Thinning thinning_for(uint64_t samples, uint64_t keep) {
    Thinning thinning = {.up_to = samples > keep / 2 ? samples - keep / 2 : 0, .stride = 1};
    while (thinning.up_to / thinning.stride > keep - keep / 2) {
        thinning.stride *= 2;
    }
    return thinning;
}

void samples_thin(const Learner *learner, uint64_t before, Buffer *effects) {
    uint64_t keep = (uint64_t)learner_setting(learner, COMMON_TRACE_KEEP);
    Thinning then = thinning_for(before, keep), now = thinning_for(learner->samples, keep);
    if (now.stride > 1) {
        now.after = then.stride == now.stride ? then.up_to : 0;
        effects_add(effects, &(Effect){EFFECT_THIN, .thinning = now});
    }
}

static Tally joined(Tally tally, const Tally *more) {
    tally.count += more->count;
    for (int by = 0; by < MARK_COUNT; by++) {
        Mark *sum = &tally.sums[by];
        sum->score = maths_clamp(sum->score + more->sums[by].score, -1e300, 1e300);
        sum->loss = maths_clamp(sum->loss + more->sums[by].loss, 0, 1e300);
    }
    return tally;
}

uint64_t samples_thin_taken(const Learner *learner, Buffer *effects) {
    Thinning thinning =
        thinning_for(learner->samples, (uint64_t)learner_setting(learner, COMMON_TRACE_KEEP));
    Buffer kept = {.budget = effects->budget, .failed = effects->failed};
    uint64_t count = 0;
    Tally carried = {0};
    Effect effect;
    for (Codec at = codec_reader(buffer_slice(effects)); effects_next(&at, &effect);) {
        Sample *sample = &effect.sample;
        carried = sample->interval = joined(carried, &sample->interval);
        if (sample->ordinal > thinning.up_to || sample->ordinal % thinning.stride == 0) {
            effects_add(&kept, &effect);
            carried = (Tally){0};
            count++;
        }
    }
    buffer_finish(effects);
    *effects = kept;
    return count;
}

void samples_reopen(Learner *learner, const Tally *sampled) {
    Tally rest = learner->metrics.all;
    rest.count = fmax(rest.count - fabs(sampled->count), 0);
    for (int by = 0; by < MARK_COUNT; by++) {
        rest.sums[by].score -= sampled->sums[by].score;
        rest.sums[by].loss = fmax(rest.sums[by].loss - sampled->sums[by].loss, 0);
    }
    learner->metrics.interval = rest;
}
