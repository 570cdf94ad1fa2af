/* The default algorithm for choice: a blend of the crosses' score and the towers'. */
#include "algorithms/bandit/state.h"

#include "algorithms/bandit/erase.h"
#include "algorithms/bandit/insight.h"
#include "data/candidate.h"

enum { EXPLORATION, ENTRIES, FEATURES, REPLAYS, REPLACEMENT_RATE, PARAM_COUNT };

static const Param PARAMS[PARAM_COUNT] = {
    [EXPLORATION] = {"exploration", PARAM_NUMBER, 0.1, 0, 10, .changeable = true,
                     .meaning = "How readily it tries a candidate that may be the best. At 0 "
                                "only the floor explores."},
    [ENTRIES] = {"entries", PARAM_INTEGER, 1 << 18, 256, 1 << 22,
                 .meaning = "The most ids, levels, words and crosses of them that have weights at "
                            "once. Past it, stale ones give way."},
    [FEATURES] = {"features", PARAM_INTEGER, 64, 0, 1024,
                  .meaning = "The hidden features of the context. At 0 there is no network."},
    [REPLAYS] = {"replays", PARAM_INTEGER, 8, 0, 64, .changeable = true,
                 .meaning = "The most earlier rewards that the network learns again with each new "
                            "one."},
    [REPLACEMENT_RATE] = {"replacement_rate", PARAM_NUMBER, 1e-4, 0, 1, .changeable = true,
                          .meaning = "The share of the features replaced with each reward."},
};

/* The blend starts as if it had had this much information, and remembers so many lessons. */
static const double FIRST_INFORMATION = 8, BLEND_HORIZON = 2000, FIRST_SHARE = 0.3;
/* Tastes have changed once rewards are e^ALARM times as likely under scores SHORTFALL lower. */
static const double SHORTFALL = 0.5, ALARM = 5, MOST_EVIDENCE = 1;
/* In shares of a weight's prior variance: how far it is taken to drift with such a change, and in
 * every AGEING_PERIOD lessons, used or not. */
static const double UPHEAVAL = 0.3, AGEING = 0.002;
/* The next two are for each unit of the rewards' variance, since a try teaches little where clicks
 * are rare. A candidate's own appeal ages faster, so that one which lost is tried again. */
static const double APPEAL_AGEING = 0.8, CURIOSITY = 5;
static const double BUSY_SHARE = 0.2, LEAST_PRACTICE = 0.25;
/* In lessons. */
enum { AGEING_PERIOD = 1024, KEPT_AFTER_CHANGE = 500, YOUTH = 2000 };

static void *create(const Setup *setup) {
    Bandit *bandit = heap_alloc(setup->heap, 1, sizeof *bandit);
    if (!bandit) {
        return NULL;
    }
    uint32_t features = (uint32_t)setup->params[FEATURES];
    bandit->setup = setup;
    bandit->encoder = (Encoder){setup->schema, .normalize = true};
    bandit->has_towers = features > 0;
    bandit->share = features ? FIRST_SHARE : 0;
    crosses_init(&bandit->crosses, setup, (uint32_t)setup->params[ENTRIES]);
    return !features || towers_init(&bandit->towers, setup, &bandit->crosses, features) ? bandit
                                                                                        : NULL;
}

static bool grow(void *state) {
    return encoder_grow(&((Bandit *)state)->encoder);
}

static void forget(void *state, uint32_t input) {
    Bandit *bandit = state;
    encoder_forget(&bandit->encoder, input);
    crosses_forget(&bandit->crosses, input);
    towers_forget(&bandit->towers, input);
}

static void codec(void *state, Codec *stored) {
    Bandit *bandit = state;
    encoder_codec(&bandit->encoder, stored);
    link_codec(&bandit->link, stored);
    crosses_codec(&bandit->crosses, stored);
    if (bandit->has_towers) {
        towers_codec(&bandit->towers, stored);
        codec_double(stored, &bandit->share);
        codec_double(stored, &bandit->information);
    }
    codec_double(stored, &bandit->alarm);
    codec_require(stored, bandit->share >= 0 && bandit->share <= 1 && bandit->information >= 0);
}

static FacetRules rules_of(const Bandit *bandit) {
    /* The encoder observes two rows with each lesson. */
    return (FacetRules){&bandit->encoder, &bandit->crosses.table, bandit->encoder.rows / 2};
}

static bool consider(void *state, const Row *context) {
    Bandit *bandit = state;
    FacetRules rules = rules_of(bandit);
    Facets *facets = &bandit->sides[SIDE_CONTEXT];
    if (!facets_of_context(facets, &rules, context)) {
        return false;
    }
    crosses_consider(&bandit->crosses, facets, &bandit->link);
    towers_consider(&bandit->towers, facets);
    return true;
}

/* NULL when memory runs out. */
static const Facets *read_option(Bandit *bandit, const Option *option, uint32_t slot) {
    FacetRules rules = rules_of(bandit);
    Facets *facets = &bandit->sides[SIDE_CANDIDATE];
    return facets_of_option(facets, &rules, option, slot) ? facets : NULL;
}

static double blend(const Bandit *bandit, double crosses, double towers) {
    return crosses + bandit->share * (towers - crosses);
}

static bool appraise(void *state, const Option *option, Appraisal *appraisal) {
    Bandit *bandit = state;
    const Facets *facets = read_option(bandit, option, 0);
    Belief belief;
    if (!facets || !crosses_appraise(&bandit->crosses, facets, &belief)) {
        return false;
    }
    double towers = bandit->share > 0 ? towers_appraise(&bandit->towers, facets) : 0;
    appraisal->score = blend(bandit, belief.mean, towers);
    appraisal->doubt = sqrt(belief.variance);
    appraisal->reward = link_reward(&bandit->link, appraisal->score);
    return true;
}

static bool explain(void *state, const Option *option, double scale, const Credit *credit) {
    Bandit *bandit = state;
    const Facets *facets = read_option(bandit, option, 0);
    if (facets && bandit->share > 0) {
        towers_explain(&bandit->towers, facets, scale * bandit->share, credit);
    }
    return facets && crosses_explain(&bandit->crosses, facets, scale * (1 - bandit->share), credit);
}

/* The weight falls with the gap to the best as a normal density does. That explores much as
 * Thompson sampling would, but with probabilities that are known exactly. */
static void weigh(void *state, Appraisal *appraisals, uint32_t count) {
    const Bandit *bandit = state;
    const Appraisal *best = NULL;
    for (const Appraisal *one = appraisals; one < appraisals + count; one++) {
        best = !one->taken && (!best || one->score > best->score) ? one : best;
    }
    double exploration =
        bandit->setup->params[EXPLORATION] * (1 + CURIOSITY * bandit->link.fit.variance);
    for (Appraisal *one = appraisals; one < appraisals + count; one++) {
        if (!best || one->taken) {
            one->weight = 0;
            continue;
        }
        double gap = best->score - one->score, squared = gap * gap;
        double spread =
            2 * exploration * exploration * (one->doubt * one->doubt + best->doubt * best->doubt);
        one->weight = gap == 0 ? 1 : squared < 40 * spread ? maths_exp(-squared / spread) : 0;
    }
}

/* One Newton step on the share, by the likelihood of a reward that neither part had learned. */
static void tune_blend(Bandit *bandit, double difference, double place, double chance) {
    double gain = bandit->link.fit.gain, rate = gain / link_dispersion(&bandit->link);
    double gradient = rate * (place - chance) * difference;
    double curvature = rate * gain * chance * (1 - chance) * difference * difference;
    bandit->information = maths_clamp((1 - 1 / BLEND_HORIZON) * bandit->information +
                                          (curvature + gradient * gradient) / 2,
                                      1e-9, 1e15);
    bandit->share =
        maths_clamp(bandit->share + gradient / (FIRST_INFORMATION + bandit->information), 0, 1);
}

/* A change of taste shows as a shortfall, since what was chosen was what suited the old one. This
 * is Page's CUSUM test. */
static bool finds_change(Bandit *bandit, double place, double chance) {
    double lower = SHORTFALL * bandit->link.fit.gain;
    double evidence = (-lower * place - maths_log(1 - chance + chance * maths_exp(-lower))) /
                      link_dispersion(&bandit->link);
    bandit->alarm =
        maths_clamp(bandit->alarm + maths_clamp(evidence, -ALARM, MOST_EVIDENCE), 0, ALARM);
    bool found = bandit->alarm == ALARM;
    bandit->alarm = found ? 0 : bandit->alarm;
    return found;
}

static bool learn_facets(Bandit *bandit, double reward) {
    const Facets *option = &bandit->sides[SIDE_CANDIDATE];
    Link *link = &bandit->link;
    double place = link_place(link, reward), towers = towers_appraise(&bandit->towers, option),
           crosses;
    if (!crosses_learn(&bandit->crosses, option, link, place, &crosses)) {
        return false;
    }
    double chance = link_chance(link, blend(bandit, crosses, towers));
    if (finds_change(bandit, place, chance)) {
        crosses_loosen(&bandit->crosses, UPHEAVAL, 0);
        replay_keep(&bandit->towers.replay, KEPT_AFTER_CHANGE);
    } else if (bandit->crosses.steps % AGEING_PERIOD == 0) {
        crosses_loosen(&bandit->crosses, AGEING, APPEAL_AGEING * link->fit.variance);
    }
    link_judge(link, place, chance);
    if (!bandit->has_towers) {
        return true;
    }
    tune_blend(bandit, towers - crosses, place, chance);
    const double *params = bandit->setup->params;
    /* While the network has little say it gets little practice, though enough to earn more. */
    double practice = maths_clamp(bandit->share / BUSY_SHARE, LEAST_PRACTICE, 1);
    uint32_t replays =
        (uint32_t)ceil(params[REPLAYS] * (bandit->crosses.steps < YOUTH ? 1 : practice));
    return towers_learn(&bandit->towers, bandit->sides, link, reward,
                        (TowerSettings){replays, params[REPLACEMENT_RATE]});
}

static bool learn(void *state, const Row *context, const Option *option, uint32_t slot,
                  double reward) {
    Bandit *bandit = state;
    if (link_observe(&bandit->link, reward)) {
        replay_keep(&bandit->towers.replay, 0);
        bandit->alarm = 0;
    }
    encoder_observe(&bandit->encoder, context);
    encoder_observe(&bandit->encoder, option->row);
    return !link_is_ready(&bandit->link) ||
           (consider(bandit, context) && read_option(bandit, option, slot) &&
            learn_facets(bandit, reward));
}

static const Chooser CHOOSER = {.consider = consider,
                                .appraise = appraise,
                                .explain = explain,
                                .weigh = weigh,
                                .learn = learn,
                                .utilities = bandit_utilities};

const Algorithm bandit_algorithm = {
    .name = "bandit",
    .summary = "Chooses among changing candidates. It blends a Bayesian model of the crosses of "
               "context and candidate with a network whose features are searched, and explores "
               "where it is in doubt.",
    .tasks = TASKS(TASK_CHOICE),
    .revision = 1,
    .reads_terms = true,
    .params = {PARAMS, PARAM_COUNT},
    .create = create,
    .grow = grow,
    .forget = forget,
    .erase = bandit_erase,
    .codec = codec,
    .chooser = &CHOOSER,
    .feature = bandit_feature,
    .layers = bandit_layers,
    .describe = bandit_describe,
    .expert = bandit_expert,
    .own_input = CANDIDATE_ID,
    .importance = bandit_importance,
    .strongest = bandit_strongest,
};
