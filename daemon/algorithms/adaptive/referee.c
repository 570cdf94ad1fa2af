#include "algorithms/adaptive/referee.h"

static const double BRISK_DECAY = 0.998, BRISK_PRIOR = 5, PATIENT_DECAY = 0.9999,
                    PATIENT_PRIOR = 10;
/* The belief that is shared out again in a step, and the part of it that goes to lone experts. */
static const double SHARED = 1e-3, ALONE = 0.1;
static const double ECHO_SHARED = 1e-3, ECHO_BELIEF = 0.2;
/* In nats: the most that one example counts for or against a candidate. Evidence is then tempered,
 * since no candidate is the truth and a mean of several beats the best alone. */
static const double MOST_EVIDENCE = 4, TEMPER = 0.6;
static const double USUAL_SHARE = 0.002, LEAST_LOSS = 0.01, MOST_LOSS = 1e6;

Referee *referee_create(Heap *heap, uint32_t count) {
    const MixerPace paces[REFEREE_MIXERS] = {{BRISK_DECAY, BRISK_PRIOR, true, true},
                                             {PATIENT_DECAY, PATIENT_PRIOR, true, true}};
    Referee *referee = heap_alloc(heap, 1, sizeof *referee);
    if (!referee) {
        return NULL;
    }
    *referee = (Referee){.echo = ECHO_BELIEF, .usual_loss = 1};
    for (int i = 0; i < REFEREE_MIXERS; i++) {
        if (!mixer_init(&referee->mixers[i], heap, count, paces[i])) {
            return NULL;
        }
        referee->beliefs[i] = 1.0 / REFEREE_MIXERS;
    }
    return referee;
}

bool referee_grow(Referee *referee, Heap *heap, uint32_t outputs) {
    return HEAP_RESERVE(heap, referee->sum, outputs);
}

static void set_weights(const Referee *referee, Mixer *blend) {
    for (uint32_t i = 0; i < blend->count; i++) {
        double weight = referee->beliefs[REFEREE_MIXERS + i];
        for (int m = 0; m < REFEREE_MIXERS; m++) {
            weight += referee->beliefs[m] * referee->mixers[m].terms[i].weight;
        }
        blend->terms[i].weight = fmin(weight, MIXER_MOST_WEIGHT);
    }
}

void referee_admit(Referee *referee, Mixer *blend, uint32_t index) {
    double total = 0;
    for (uint32_t i = 0; i < blend->count; i++) {
        total += blend->terms[i].start;
    }
    double share = blend->terms[index].start / total;
    for (Mixer *mixer = referee->mixers; mixer < referee->mixers + REFEREE_MIXERS; mixer++) {
        for (uint32_t i = 0; i < blend->count; i++) {
            mixer->terms[i].start = blend->terms[i].start / total;
            mixer->terms[i].weight = i == index ? share : (1 - share) * mixer->terms[i].weight;
        }
    }
    set_weights(referee, blend);
}

/* The likelihood of a candidate with this loss, over that of a rival. */
static double odds_of(const Referee *referee, const Loss *loss, double own, double rival,
                      double weight) {
    double nats = (rival - own) / (loss->featuriser->targets ? 2 * referee->usual_loss : 1);
    return maths_exp(TEMPER * maths_clamp(weight * nats, -MOST_EVIDENCE, MOST_EVIDENCE));
}

/* Adds the mixer's sum to the scratch, teaches it, and returns the loss of that sum. */
static double try_mixer(Referee *referee, Loss *loss, Mixer *mixer, Stage stage, Verdict verdict) {
    mixer_add(mixer, loss->featuriser->setup->outputs->count, referee->sum);
    double value = fmin(loss_borne(loss, referee->sum, verdict.label), MOST_LOSS);
    if (stage == STAGE_ECHO) {
        loss_track_spread(loss, stage);
    }
    loss_teach_mixer(loss, mixer, stage, verdict.weight);
    return value;
}

void referee_judge_blend(Referee *referee, Loss *loss, Mixer *blend, Verdict verdict) {
    double blended = fmin(loss_borne(loss, verdict.blended, verdict.label), MOST_LOSS);
    double share = maths_clamp(1 / (double)loss->featuriser->encoder.rows, USUAL_SHARE, 1);
    referee->usual_loss =
        fmax(referee->usual_loss + share * (blended - referee->usual_loss), LEAST_LOSS);

    double *beliefs = referee->beliefs, total = 0, awake = 0;
    for (int m = 0; m < REFEREE_MIXERS; m++) {
        Mixer *mixer = &referee->mixers[m];
        for (uint32_t i = 0; i < blend->count; i++) {
            mixer->terms[i].opinion = blend->terms[i].opinion;
        }
        memset(referee->sum, 0, loss->featuriser->setup->outputs->count * sizeof *referee->sum);
        double own = try_mixer(referee, loss, mixer, STAGE_BLEND, verdict);
        total += beliefs[m] *= odds_of(referee, loss, own, blended, verdict.weight);
    }
    for (uint32_t i = 0; i < blend->count; i++) {
        if (blend->terms[i].opinion) {
            double own = loss_borne(loss, blend->terms[i].opinion, verdict.label);
            beliefs[REFEREE_MIXERS + i] *= odds_of(referee, loss, own, blended, verdict.weight);
            total += beliefs[REFEREE_MIXERS + i];
            awake++;
        }
    }
    for (uint32_t i = 0; i < REFEREE_MIXERS + blend->count; i++) {
        double prior = i < REFEREE_MIXERS                         ? (1 - ALONE) / REFEREE_MIXERS
                       : blend->terms[i - REFEREE_MIXERS].opinion ? ALONE / awake
                                                                  : 0;
        beliefs[i] = prior > 0 ? (1 - SHARED) * beliefs[i] / total + SHARED * prior : 0;
    }
    set_weights(referee, blend);
}

void referee_judge_echo(Referee *referee, Loss *loss, Mixer *echo, Verdict verdict) {
    double without = fmin(loss_borne(loss, verdict.blended, verdict.label), MOST_LOSS);
    memcpy(referee->sum, verdict.blended,
           loss->featuriser->setup->outputs->count * sizeof *referee->sum);
    double with = try_mixer(referee, loss, echo, STAGE_ECHO, verdict);
    double belief = referee->echo * odds_of(referee, loss, with, without, verdict.weight);
    referee->echo =
        (1 - ECHO_SHARED) * belief / (belief + 1 - referee->echo) + ECHO_SHARED * ECHO_BELIEF;
}

static void belief_codec(double *belief, double least, Codec *codec) {
    codec_double(codec, belief);
    codec_require(codec, *belief >= least && *belief <= 1);
}

void referee_codec(Referee *referee, Codec *codec) {
    for (int m = 0; m < REFEREE_MIXERS; m++) {
        mixer_codec(&referee->mixers[m], codec);
    }
    for (uint32_t i = 0; i < REFEREE_MIXERS + referee->mixers[0].count; i++) {
        belief_codec(&referee->beliefs[i], i < REFEREE_MIXERS ? 1e-9 : 0, codec);
    }
    belief_codec(&referee->echo, 0, codec);
    codec_double(codec, &referee->usual_loss);
    codec_require(codec, referee->usual_loss >= LEAST_LOSS && referee->usual_loss <= MOST_LOSS);
}
