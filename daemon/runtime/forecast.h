/* What a model and its baselines predicted for an id, kept until the label comes. It names classes
 * by their text, so it stays meaningful after a restore. */
#ifndef COPPICE_RUNTIME_FORECAST_H
#define COPPICE_RUNTIME_FORECAST_H

#include "runtime/metrics.h"

/* Borrows its bytes. With a null prediction, only `step` is set. */
typedef struct {
    uint64_t step;
    Fields said[PREDICTOR_COUNT];     /* a label, or numbers in the target's shape */
    Fields probabilities, prior_odds; /* by label; and the prior's, in the same order */
} Forecast;

void forecast_write(const Metrics *metrics, const Prediction *prediction, Buffer *out);

/* Damaged bytes read as a null prediction. */
Forecast forecast_read(Slice bytes);

/* False if there was no prediction, or if it no longer fits the target's shape. */
bool forecast_guesses(const Forecast *forecast, const Metrics *metrics, const Fields *y,
                      Guess guesses[PREDICTOR_COUNT]);

#endif
