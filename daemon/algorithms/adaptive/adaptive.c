#include "algorithms/adaptive/adaptive.h"

#include "algorithms/adaptive/trainer.h"
#include "algorithms/network/softmax.h"

static const double ECHO_SHARE = 0.15;
/* The steady expert is out of date once its loss has exceeded the quick one's by EXCESS_ALLOWED a
 * step, and by EXCESS_LIMIT in all. */
static const double EXCESS_ALLOWED = 0.2, EXCESS_LIMIT = 30, USUAL_SHARE = 0.001, MOST_LOSS = 8;
/* Where under RARE of the labels differ from the commonest, the optimiser is damped. */
static const double RARE = 0.05, RARITY_SHARE = 0.0005, RARE_DAMPING = 0.03;
static const double WEIGHT_LIMIT = 100, LIGHT_WEIGHT = 1e-3, PREFERENCE_RANGE = 50;

bool adaptive_next(Awake *at) {
    const Adaptive *learner = at->learner;
    while (at->next < learner->revision.count) {
        at->index = at->next++;
        at->state = learner->states[at->index];
        if (at->state) {
            at->expert = learner->revision.members[at->index].expert;
            at->term = &learner->blend.terms[at->index];
            return true;
        }
    }
    return false;
}

static uint32_t outputs_of(const Adaptive *learner) {
    return learner->context.setup->outputs->count;
}

static bool create_member(Adaptive *learner, uint32_t index) {
    const Member *member = &learner->revision.members[index];
    learner->blend.terms[index] = (MixerTerm){.weight = member->start, .start = member->start};
    if (learner->referee) {
        referee_admit(learner->referee, &learner->blend, index);
    }
    learner->states[index] = member->expert->create(&learner->context);
    return learner->states[index];
}

void *adaptive_create(const Setup *setup, Revision revision) {
    Adaptive *learner = heap_alloc(setup->heap, 1, sizeof *learner);
    if (!learner || !HEAP_RESERVE(setup->heap, learner->states, revision.count) ||
        !mixer_init(&learner->blend, setup->heap, revision.count, revision.blend) ||
        !mixer_init(&learner->echo, setup->heap, ECHO_COUNT, revision.echo)) {
        return NULL;
    }
    if (revision.refereed) {
        learner->referee = referee_create(setup->heap, revision.count);
        if (!learner->referee) {
            return NULL;
        }
    }
    Context *context = &learner->context;
    learner->revision = revision;
    context->setup = setup;
    context->counts_weights = revision.counts_weights;
    context->memory.featuriser = &context->featuriser;
    context->loss = (Loss){&context->featuriser, .robust = &setup->params[ADAPTIVE_ROBUST]};
    context->random = random_start(setup->seed, (uint64_t)1 << 63);
    featuriser_init(&context->featuriser, setup, (uint32_t)setup->params[ADAPTIVE_LAGS]);
    for (uint32_t i = 0; i < revision.count; i++) {
        if (!revision.members[i].expert->has_work && !create_member(learner, i)) {
            return NULL;
        }
    }
    return learner;
}

bool adaptive_grow(void *state) {
    Adaptive *learner = state;
    Featuriser *featuriser = &learner->context.featuriser;
    Heap *heap = learner->context.setup->heap;
    uint32_t outputs = outputs_of(learner), width = featuriser_label_width(featuriser);
    bool grown = featuriser_grow(featuriser) && loss_grow(&learner->context.loss);
    for (Awake at = {.learner = learner}; grown && adaptive_next(&at);) {
        grown = at.expert->grow(at.state) && HEAP_RESERVE(heap, at.term->opinion, outputs);
    }
    for (int i = 0; grown && i < ECHO_COUNT; i++) {
        grown = HEAP_RESERVE(heap, learner->echo.terms[i].opinion, outputs);
    }
    grown = grown && (!learner->referee || referee_grow(learner->referee, heap, outputs));
    if (grown && learner->revision.keeps_totals) {
        grown = featuriser->targets ? amounts_grow(&learner->amounts, heap, outputs)
                                    : class_rates_grow(&learner->rates, heap, outputs);
    }
    return grown && HEAP_RESERVE(heap, learner->past.labels, featuriser->lags * width) &&
           HEAP_RESERVE(heap, learner->last, width) &&
           HEAP_RESERVE(heap, learner->blended, outputs) &&
           HEAP_RESERVE(heap, learner->preferences, outputs);
}

void adaptive_forget(void *state, uint32_t input) {
    Adaptive *learner = state;
    featuriser_forget(&learner->context.featuriser, input);
    for (Awake at = {.learner = learner}; adaptive_next(&at);) {
        at.expert->forget(at.state, input);
    }
}

bool adaptive_erase(void *state, Erasure *erasure) {
    Adaptive *learner = state;
    memory_erase(&learner->context.memory, erasure);
    for (Awake at = {.learner = learner}; adaptive_next(&at);) {
        if (at.expert->erase && !at.expert->erase(at.state, erasure)) {
            return false;
        }
    }
    return true;
}

static bool wake(Adaptive *learner, uint32_t index) {
    return create_member(learner, index) && adaptive_grow(learner);
}

static void members_codec(Adaptive *learner, Codec *codec) {
    for (uint32_t i = 0; i < learner->revision.count && codec_ok(codec); i++) {
        const Expert *expert = learner->revision.members[i].expert;
        bool awake = learner->states[i];
        if (expert->has_work) {
            codec_bool(codec, &awake);
        }
        if (awake && codec_require(codec, learner->states[i] || wake(learner, i))) {
            expert->codec(learner->states[i], codec);
        }
    }
}

static void labels_codec(Adaptive *learner, double *labels, size_t count, Codec *codec) {
    codec_doubles(codec, labels, count);
    codec_require(codec, featuriser_holds_labels(&learner->context.featuriser, labels, count));
}

void adaptive_codec(void *state, Codec *codec) {
    Adaptive *learner = state;
    Context *context = &learner->context;
    uint32_t outputs = outputs_of(learner), width = featuriser_label_width(&context->featuriser);
    featuriser_codec(&context->featuriser, codec);
    if (!codec_require(codec, !codec_reading(codec) || adaptive_grow(learner))) {
        return;
    }
    members_codec(learner, codec);
    if (!codec_ok(codec)) {
        return;
    }
    mixer_codec(&learner->blend, codec);
    mixer_codec(&learner->echo, codec);
    memory_codec(&context->memory, codec);
    codec_u64(codec, &context->random.state);
    codec_u32(codec, &learner->past.count, context->featuriser.lags);
    labels_codec(learner, learner->past.labels, (size_t)learner->past.count * width, codec);
    codec_bool(codec, &learner->echoing);
    labels_codec(learner, learner->last, outputs ? width : 0, codec);
    codec_bool(codec, &learner->varied);
    codec_u32(codec, &learner->commonest, LIMIT_OUTPUTS);
    codec_double(codec, &learner->rarity);
    codec_floats(codec, learner->echo.terms[ECHO_LAST_ERROR].opinion, outputs);
    codec_floats(codec, learner->echo.terms[ECHO_RECENT_ERROR].opinion, outputs);
    loss_codec(&context->loss, codec);
    codec_double(codec, &learner->excess_loss);
    codec_double(codec, &learner->usual_excess);
    if (learner->referee) {
        referee_codec(learner->referee, codec);
    }
    if (context->counts_weights) {
        weighting_codec(&learner->weighting, codec);
    }
    if (learner->amounts.count) {
        amounts_codec(&learner->amounts, context->setup->heap, codec);
    }
    if (learner->rates.count) {
        class_rates_codec(&learner->rates, codec);
    }
}

static bool uses_echo(const Adaptive *learner) {
    return learner->echoing && learner->context.setup->params[ADAPTIVE_ECHO] != 0;
}

static void bound(float *values, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        values[i] = (float)maths_clamp(values[i], -KERNEL_BOUND, KERNEL_BOUND);
    }
}

/* Keeps classes within the range that the softmax tells apart. */
static void limit_odds(const Adaptive *learner, float *preferences) {
    uint32_t outputs = outputs_of(learner);
    float top = -KERNEL_BOUND;
    for (uint32_t o = 0; o < outputs; o++) {
        top = preferences[o] > top ? preferences[o] : top;
    }
    /* While all labels have been alike, others may only be slower to arrive, as default_y is. */
    double rows = (double)learner->context.featuriser.encoder.rows;
    double range = learner->varied ? PREFERENCE_RANGE : maths_log(1 + rows / 4);
    for (uint32_t o = 0; o < outputs; o++) {
        preferences[o] = (float)maths_clamp(preferences[o], top - range, top);
    }
}

static void ask(const Awake *at, const Row *row) {
    at->expert->predict(at->state, row, at->term->opinion);
    bound(at->term->opinion, outputs_of(at->learner));
}

void adaptive_consult(Adaptive *learner, const Row *row) {
    Context *context = &learner->context;
    uint32_t outputs = outputs_of(learner);
    bool numbers = context->featuriser.targets;
    featuriser_encode(&context->featuriser, row, &learner->past);
    for (Awake at = {.learner = learner}; adaptive_next(&at);) {
        ask(&at, row);
    }
    memset(learner->blended, 0, outputs * sizeof(float));
    mixer_add(&learner->blend, outputs, learner->blended);
    class_rates_adjust(&learner->rates, learner->blended);
    memcpy(learner->preferences, learner->blended, outputs * sizeof(float));
    if (uses_echo(learner)) {
        for (uint32_t o = 0; o < outputs; o++) {
            learner->echo.terms[ECHO_LAST_LABEL].opinion[o] =
                (float)loss_wanted(&context->loss, learner->last, o) -
                (numbers ? learner->blended[o] : 0);
        }
        mixer_add(&learner->echo, outputs, learner->preferences);
        for (uint32_t o = 0; learner->referee && o < outputs; o++) {
            float echo = learner->preferences[o] - learner->blended[o];
            learner->preferences[o] = learner->blended[o] + (float)learner->referee->echo * echo;
        }
    }
    bound(learner->preferences, outputs);
    if (!numbers) {
        limit_odds(learner, learner->preferences);
    }
}

double adaptive_number(Adaptive *learner, uint32_t output) {
    const Scaler *target = &learner->context.featuriser.targets[output];
    return learner->amounts.count
               ? amounts_adjust(&learner->amounts, output, target, learner->preferences[output],
                                *learner->context.loss.robust == 0)
               : scaler_unscale(target, learner->preferences[output]);
}

void adaptive_predict(void *state, const Row *row, double *out) {
    Adaptive *learner = state;
    const Scaler *targets = learner->context.featuriser.targets;
    uint32_t outputs = outputs_of(learner);
    adaptive_consult(learner, row);
    if (!targets) {
        softmax(learner->preferences, outputs, learner->context.loss.gradient, out);
    }
    for (uint32_t o = 0; targets && o < outputs; o++) {
        out[o] = adaptive_number(learner, o);
    }
}

void adaptive_quantiles(void *state, const double *levels, uint32_t count, double *out) {
    Adaptive *learner = state;
    amounts_quantiles(&learner->amounts, &learner->context.featuriser.vector, levels, count, out);
}

static void teach_mixers(Adaptive *learner, const double *label, double weight, bool late) {
    Loss *loss = &learner->context.loss;
    Verdict verdict = {label, weight, learner->blended};
    if (uses_echo(learner) && !late && learner->referee) {
        referee_judge_echo(learner->referee, loss, &learner->echo, verdict);
    } else if (uses_echo(learner) && !late) {
        loss_compare(loss, learner->preferences, label);
        loss_track_spread(loss, STAGE_ECHO);
        loss_teach_mixer(loss, &learner->echo, STAGE_ECHO, weight);
    }
    loss_compare(loss, learner->blended, label);
    float *last = learner->echo.terms[ECHO_LAST_ERROR].opinion;
    float *recent = learner->echo.terms[ECHO_RECENT_ERROR].opinion;
    for (uint32_t o = 0; o < outputs_of(learner); o++) {
        last[o] = fabs(loss->slope[o]) < 1e-9 ? 0 : (float)-loss->slope[o];
        float moved = recent[o] + (float)ECHO_SHARE * (last[o] - recent[o]);
        recent[o] = fabsf(moved) > 1e-9f && fabsf(moved) < 1e9f ? moved : 0;
    }
    loss_track_spread(loss, STAGE_BLEND);
    if (learner->rates.count) {
        class_rates_learn(&learner->rates, loss->curvature, (uint32_t)label[0], weight);
    }
    if (learner->referee) {
        referee_judge_blend(learner->referee, loss, &learner->blend, verdict);
    } else {
        loss_teach_mixer(loss, &learner->blend, STAGE_BLEND, weight);
    }
}

/* Bounded, so that no one example decides. */
static double loss_of(Adaptive *learner, int member, const double *label) {
    double loss = loss_value(&learner->context.loss, learner->blend.terms[member].opinion, label);
    return maths_clamp(loss, 0, MOST_LOSS);
}

/* When the world changes, the steady expert falls further behind the quick one than it usually is.
 * The learner then drops its older examples, and learns as if it were younger. */
static void watch_for_drift(Adaptive *learner, const double *label) {
    Context *context = &learner->context;
    if (!learner->states[MEMBER_STEADY] || !learner->states[MEMBER_QUICK]) {
        return;
    }
    double excess = loss_of(learner, MEMBER_STEADY, label) - loss_of(learner, MEMBER_QUICK, label);
    double share = maths_clamp(1 / (double)context->featuriser.encoder.rows, USUAL_SHARE, 1);
    learner->usual_excess = maths_clamp(
        learner->usual_excess + share * (excess - learner->usual_excess), -MOST_LOSS, MOST_LOSS);
    excess -= EXCESS_ALLOWED + maths_clamp(learner->usual_excess, 0, MOST_LOSS);
    learner->excess_loss = maths_clamp(learner->excess_loss + excess, 0, EXCESS_LIMIT);
    if (learner->excess_loss == EXCESS_LIMIT) {
        learner->excess_loss = 0;
        memory_trim(&context->memory, context->memory.count - context->memory.count / 2);
        context->age /= 2;
        amounts_heed_drift(&learner->amounts, context->featuriser.targets);
    }
}

/* Between rare labels every gradient is faint and points the same way. The optimiser would scale
 * those up, until the experts were far surer than the evidence allows. */
static float damping_for(Adaptive *learner, const double *label) {
    if (learner->context.featuriser.targets) {
        return 0;
    }
    double rows = (double)learner->context.featuriser.encoder.rows;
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

static bool wake_for(Adaptive *learner, const Row *row) {
    for (uint32_t i = 0; i < learner->revision.count; i++) {
        if (learner->states[i] ||
            !learner->revision.members[i].expert->has_work(&learner->context, row)) {
            continue;
        }
        Awake at = {.learner = learner, .next = i};
        if (!wake(learner, i) || !adaptive_next(&at)) {
            return false;
        }
        ask(&at, row);
    }
    return true;
}

static bool teach_experts(Adaptive *learner, ExpertLesson *lesson) {
    Context *context = &learner->context;
    lesson->damping = damping_for(learner, lesson->example.label);
    bool taught = wake_for(learner, &lesson->example.row);
    for (Awake at = {.learner = learner}; taught && adaptive_next(&at);) {
        lesson->opinion = at.term->opinion;
        lesson->say = at.term->weight;
        taught = at.expert->learn(at.state, lesson);
    }
    for (Awake at = {.learner = learner}; taught && lesson->share == 1 && adaptive_next(&at);) {
        taught = !at.expert->rehearse || at.expert->rehearse(at.state);
    }
    context->steps++;
    context->age += context->age < TRAINER_OLDEST;
    return taught && (lesson->share < 1 || memory_keep(&context->memory, &lesson->example));
}

static void remember_label(Adaptive *learner, const double *label) {
    const Featuriser *featuriser = &learner->context.featuriser;
    Past *past = &learner->past;
    size_t width = featuriser_label_width(featuriser);
    learner->varied |= featuriser->encoder.rows > 1 && label[0] != learner->last[0];
    memcpy(learner->last, label, width * sizeof *label);
    if (featuriser->lags) {
        past->count += past->count < featuriser->lags;
        memmove(past->labels + width, past->labels, (past->count - 1) * width * sizeof *label);
        memcpy(past->labels, label, width * sizeof *label);
    }
}

static void observe_scales(Adaptive *learner, const Row *row, const double *label) {
    Context *context = &learner->context;
    Featuriser *featuriser = &context->featuriser;
    bool rescaled = encoder_observe(&featuriser->encoder, row);
    for (uint32_t o = 0; featuriser->targets && o < outputs_of(learner); o++) {
        rescaled |= scaler_observe_target(&featuriser->targets[o], label[o]);
    }
    if (!rescaled) {
        return;
    }
    featuriser_relax(featuriser);
    context->age /= 4;
    memory_trim(&context->memory, 0);
    amounts_fade(&learner->amounts, 0);
    for (Awake at = {.learner = learner}; adaptive_next(&at);) {
        if (at.expert->rescale) {
            at.expert->rescale(at.state);
        }
    }
}

static Weight weight_of(Adaptive *learner, double given) {
    if (learner->context.counts_weights) {
        return weighting_observe(&learner->weighting, given);
    }
    float weight = (float)maths_clamp(given, LIGHT_WEIGHT, WEIGHT_LIMIT);
    return (Weight){weight, weight, .in_series = true};
}

/* What learns from the prediction itself must do so before the scales move. */
static bool review(Adaptive *learner, const double *label, double weight, bool late) {
    const Context *context = &learner->context;
    teach_mixers(learner, label, weight, late);
    watch_for_drift(learner, label);
    return learner->amounts.count == 0 || amounts_learn(&learner->amounts, context->setup->heap,
                                                        &context->featuriser.vector, label, weight);
}

bool adaptive_finds_wild(void *state, const double *values) {
    return loss_is_wild(&((Adaptive *)state)->context.loss, values);
}

/* The echo counts once it passes on this share of a lasting error, and has had time to settle. */
Leaning adaptive_leaning(void *state) {
    static const double LEAST_SHARE = 0.3;
    static const uint64_t LEAST_STEPS = 500;
    const Adaptive *learner = state;
    if (learner->context.featuriser.lags) {
        return LEANS_ON_LAGS;
    }
    double share = 0;
    for (uint32_t term = 0; term < ECHO_COUNT; term++) {
        share += learner->echo.terms[term].weight;
    }
    share *= learner->referee ? learner->referee->echo : 1;
    return uses_echo(learner) && learner->context.steps >= LEAST_STEPS && fabs(share) >= LEAST_SHARE
               ? LEANS_ON_ECHO
               : LEANS_ON_NOTHING;
}

bool adaptive_learn(void *state, const Row *row, const Lesson *given) {
    Adaptive *learner = state;
    Context *context = &learner->context;
    Featuriser *featuriser = &context->featuriser;
    double index = given->label;
    const double *label = featuriser->targets ? given->values : &index;
    Weight weight = weight_of(learner, given->weight);
    /* The optimiser would scale a faint gradient back up, so a very light example shortens the
     * step instead. */
    ExpertLesson lesson = {
        .example = {.row = *row, .label = label, .past = learner->past, .weight = weight.relative},
        .share = context->counts_weights ? 1 : maths_clamp(given->weight / LIGHT_WEIGHT, 0, 1)};
    bool wild = loss_is_wild(&context->loss, label);
    amounts_note_signs(&learner->amounts, label);
    if (!wild && lesson.share == 1) {
        if (featuriser->encoder.rows > 1 && !review(learner, label, weight.cautious, given->late)) {
            return false;
        }
        featuriser_stretch(featuriser, row, label);
    }
    observe_scales(learner, row, label);
    if (wild) {
        return true;
    }
    if (!teach_experts(learner, &lesson)) {
        return false;
    }
    remember_label(learner, label);
    learner->echoing = !given->late && weight.in_series;
    return context->steps != SETTLED_STEPS ||
           (featuriser_settle(featuriser) && adaptive_grow(learner));
}
