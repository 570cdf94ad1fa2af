/* Test-then-train scores of a model and of its baselines: over its life, and over a window. */
#ifndef COPPICE_ENGINE_METRICS_H
#define COPPICE_ENGINE_METRICS_H

#include "engine/model.h"

/* Lives in the model's heap. Zero it, set `model`, and call metrics_grow. */
typedef struct {
    const Model *model;
    Tally all, interval;          /* the interval runs from the last sample */
    Baselines baselines;          /* whose `outputs` also have the statistics of `all` */
    TargetTotals totals;          /* of `all` */
    Mark latest[PREDICTOR_COUNT]; /* of the example just scored; not saved */
    /* The recent examples, in a ring: their marks, their totals if any, then the task's record. */
    double *ring;
    uint32_t held, oldest, window;
} Metrics;

/* Follows a change to the model's outputs or to `metrics_window`. */
bool metrics_grow(Metrics *metrics);

/* Scores an example that the model has just been updated with, by its forecast if it has one, and
 * teaches the baselines. `loss` is the model's, or NaN. These three fail when memory runs out. */
bool metrics_score(Metrics *metrics, const Example *example, const Prediction *prediction,
                   double *loss);
bool metrics_score_episode(Metrics *metrics, double total);
bool metrics_score_decision(Metrics *metrics, const Mark marks[MARK_COUNT]);

/* The loss of another model's prediction, or else of its forecast, for a target that has just been
 * scored; NaN if it has none. Nothing is counted. */
double metrics_loss(const Metrics *metrics, const Fields *y, const Prediction *prediction,
                    const Forecast *forecast);

/* Carries the scores on with a model that has the same outputs. False when memory runs out. */
bool metrics_hand_over(Metrics *metrics, const Model *model);

/* Writes the Forecast by which a late label will be scored. */
void metrics_forecast(const Metrics *metrics, const Prediction *prediction, Buffer *out);

Span metrics_all(const Metrics *metrics);

/* The marks of the recent example that is `age` places after the oldest. */
void metrics_recall(const Metrics *metrics, uint32_t age, Mark marks[MARK_COUNT]);

/* Sums the recent examples, and counts them into `outputs`, which starts zeroed. */
Span metrics_recent(const Metrics *metrics, OutputStats *outputs);

void metrics_codec(Metrics *metrics, Codec *codec);

#endif
