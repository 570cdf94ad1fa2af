/* What predictions are scored with. A model and two baselines are scored on the same examples. */
#ifndef COPPICE_ENGINE_TASKS_SCORES_H
#define COPPICE_ENGINE_TASKS_SCORES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { BY_MODEL, BY_PRIOR, BY_LAST_LABEL, PREDICTOR_COUNT } Predictor;

typedef struct {
    uint32_t count; /* 0 when the model has nothing to go on */
    const double *values;
    uint32_t best; /* the likeliest class or action */
    /* The 0.1 quantile of every output, then the 0.9; NULL if the algorithm has no quantiles. */
    const double *interval;
} Prediction;

/* What one predictor said of one example. */
typedef struct {
    uint32_t label;         /* NONE for one that the model does not have */
    double probability;     /* that it gave to the true label */
    const double *values;   /* for regression */
    const double *interval; /* the model's, as in Prediction; the baselines leave it unset */
} Guess;

/* A score is a hit, an absolute error or a return; a loss is a cross-entropy or a squared error. */
typedef struct {
    double score, loss;
} Mark;

/* An example has a mark for each predictor, and a decision one more: see engine/earnings.h. */
enum { MARK_COUNT = PREDICTOR_COUNT + 1 };

typedef struct {
    double count;
    Mark sums[MARK_COUNT];
} Tally;

/* Sums over the outputs of the scored examples, for the model alone. */
typedef struct {
    double predicted, actual;
    double bounded, covered; /* targets that had an 80% interval, and that lay in it */
} TargetTotals;

typedef struct {
    double prior, last;              /* a class's count; or a target's mean, and its last value */
    double actual, guessed, correct; /* of a class, among the scored examples */
    double mean, squares;            /* of a target, among the scored examples */
} OutputStats;

enum { SCRATCH_ROWS = PREDICTOR_COUNT + 2 };

/* What the prior and the last label know. */
typedef struct {
    OutputStats *outputs;
    double
        *scratch; /* room for every output, for each predictor and then each end of an interval */
    uint64_t learned;
    uint32_t commonest, last_label;
} Baselines;

/* Scores over a run of examples. `outputs` is NULL where only the sums are known. */
typedef struct {
    Tally tally;
    const OutputStats *outputs;
    bool has_totals;
    TargetTotals totals;
} Span;

/* One figure of a report, such as an accuracy; NaN where there is none. */
typedef struct {
    const char *name;
    double value;
} Figure;

enum { MOST_FIGURES = 8 };

#endif
