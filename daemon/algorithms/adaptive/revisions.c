/* The revisions of the adaptive learner. A released list of experts never changes. */
#include "algorithms/adaptive/adaptive.h"

extern const Expert steady_expert, quick_expert, late_quick_expert, linear_expert, trees_expert,
    sparse_expert, bayes_expert, lasso_expert;

/* Only the default of `robust` differs between the revisions. */
// clang-format off
#define PARAMS(robust) { \
    [ADAPTIVE_FEATURES] = {"features", PARAM_INTEGER, 128, 1, LIMIT_FEATURES, \
        .meaning = "Features in the steady network. The quick one has half as many."}, \
    [ADAPTIVE_LAGS] = {"lags", PARAM_INTEGER, 0, 0, 64, \
        .meaning = "How many of the latest labels are fed back as inputs."}, \
    [ADAPTIVE_REPLACEMENT_RATE] = {"replacement_rate", PARAM_NUMBER, 1e-4, 0, 1, \
        .changeable = true, \
        .meaning = "The share of the quick network's features replaced in a step; a fifth of it " \
                   "in the steady one. 0 replaces none."}, \
    [ADAPTIVE_REPLAYS] = {"replays", PARAM_INTEGER, 4, 0, 64, .changeable = true, \
        .meaning = "Past examples relearned in a step, and up to three times as many while the " \
                   "learner is young. Fewer is faster, and slower to learn."}, \
    [ADAPTIVE_ECHO] = {"echo", PARAM_BOOLEAN, true, .changeable = true, \
        .meaning = "Whether the latest labels and errors may adjust a prediction. Switch it off " \
                   "to predict rows that do not follow on from the last update."}, \
    [ADAPTIVE_ROBUST] = {"robust", PARAM_BOOLEAN, robust, .changeable = true, \
        .tasks = TASKS(TASK_REGRESSION), \
        .meaning = "Whether large errors count for less, which draws predictions towards the " \
                   "median. Switch it off for the mean of a skewed target."}}
// clang-format on

#define OPERATIONS                                                                                 \
    .name = "adaptive", .tasks = TASKS_SUPERVISED, .grow = adaptive_grow,                          \
    .forget = adaptive_forget, .erase = adaptive_erase, .codec = adaptive_codec,                   \
    .predict = adaptive_predict, .learn = adaptive_learn, .feature = insight_feature,              \
    .describe = insight_describe, .layers = insight_layers, .own_input = "(recent labels)",        \
    .importance = insight_importance, .explain = insight_explain, .leaning = adaptive_leaning

static const Param FIRST_PARAMS[ADAPTIVE_PARAM_COUNT] = PARAMS(true);

static const Member FIRST_MEMBERS[] = {
    {&steady_expert, 1.0 / 3},
    {&quick_expert, 1.0 / 3},
    {&linear_expert, 1.0 / 3},
};

static void *create_first(const Setup *setup) {
    MixerPace pace = {.decay = 0.9985, .prior = 5};
    return adaptive_create(
        setup, (Revision){FIRST_MEMBERS, COUNT_OF(FIRST_MEMBERS), .blend = pace, .echo = pace});
}

const Algorithm adaptive_algorithm = {
    OPERATIONS,
    .summary = "A blend of a steady network, a quick one and a linear model, with Generate and "
               "Test to keep them learning. It needs no tuning.",
    .revision = 1,
    .bare_metrics = true,
    .params = {FIRST_PARAMS, ADAPTIVE_PARAM_COUNT},
    .create = create_first,
};

static const Param SECOND_PARAMS[ADAPTIVE_PARAM_COUNT] = PARAMS(false);

static const Member SECOND_MEMBERS[] = {
    {&steady_expert, 0.3}, {&late_quick_expert, 0.1}, {&linear_expert, 0.2}, {&trees_expert, 0.6},
    {&sparse_expert, 0.5}, {&bayes_expert, 0.5},      {&lasso_expert, 0.25},
};

static const double ECHO_DECAY = 0.9985, ECHO_PRIOR = 5;

static void *create_second(const Setup *setup) {
    return adaptive_create(setup,
                           (Revision){SECOND_MEMBERS, COUNT_OF(SECOND_MEMBERS), .refereed = true,
                                      .echo = {ECHO_DECAY, ECHO_PRIOR, false, true},
                                      .counts_weights = true, .keeps_totals = true});
}

const Algorithm adaptive2_algorithm = {
    OPERATIONS,
    .summary = "A blend of networks kept learning by Generate and Test, boosted trees, and sparse "
               "models for words and ids. It needs no tuning.",
    .revision = 2,
    .reads_terms = true,
    .spreads_clumps = true,
    .params = {SECOND_PARAMS, ADAPTIVE_PARAM_COUNT},
    .create = create_second,
    .quantiles = adaptive_quantiles,
    .finds_wild = adaptive_finds_wild,
    .expert = insight_expert,
    .explain_terms = insight_explain_terms,
    .strongest = insight_strongest,
    .found_codes = insight_found_codes,
};
