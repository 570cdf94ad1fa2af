/* Test-then-train scores of a model and of two baselines, which are scored on the same examples. */
#ifndef COPPICE_RUNTIME_METRICS_H
#define COPPICE_RUNTIME_METRICS_H

#include "engine/model.h"

typedef enum { BY_MODEL, BY_PRIOR, BY_LAST_LABEL, PREDICTOR_COUNT } Predictor;

/* A score is a hit, an absolute error or a return; a loss is a cross-entropy or a squared error. */
typedef struct {
    double score, loss;
} Mark;

typedef struct {
    double count;
    Mark sums[PREDICTOR_COUNT];
} Tally;

/* What one predictor said of one example. */
typedef struct {
    uint32_t label;       /* NONE for one that the model does not have */
    double probability;   /* that it gave to the true label */
    const double *values; /* for regression */
} Guess;

/* All doubles, so that it is stored as an array of them. */
typedef struct {
    double prior, last;              /* a class's count; or a target's mean, and its last value */
    double actual, guessed, correct; /* of a class, among the scored examples */
    double mean, squares;            /* of a target, among the scored examples */
} OutputStats;

/* Lives in the model's heap. Zero it, set `model`, and call metrics_grow. */
typedef struct {
    const Model *model;
    Tally all, interval; /* the interval runs from the last sample */
    OutputStats *outputs;
    double *scratch; /* room for every output: for each predictor, then for the truth */
    uint64_t learned;
    uint32_t commonest, last_label;
    /* The recent examples, in a ring: their marks, then the true and guessed label or the target.
     */
    double *ring;
    uint32_t held, oldest, window;
} Metrics;

/* Follows a change to the model's outputs or to `metrics_window`. */
bool metrics_grow(Metrics *metrics);

/* What the baselines say now. A class is a `label` among the first `classes`. */
void metrics_baselines(const Metrics *metrics, uint32_t label, uint32_t classes,
                       Guess guesses[PREDICTOR_COUNT]);

/* Scores one example, and gives the model's loss. False when memory runs out. */
bool metrics_score(Metrics *metrics, const Lesson *truth, const Guess guesses[PREDICTOR_COUNT],
                   double *loss);
bool metrics_score_episode(Metrics *metrics, double total);

/* Teaches the baselines. */
void metrics_learn(Metrics *metrics, const Lesson *truth);

/* Sums the recent examples, and counts them into `outputs`, which starts zeroed. */
Tally metrics_recent(const Metrics *metrics, OutputStats *outputs);

void metrics_codec(Metrics *metrics, Codec *codec);

#endif
