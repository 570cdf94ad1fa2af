/* What a model and its baselines predicted for an id, kept until the label comes. It names classes
 * by their text, so it stays meaningful after a restore. */
#ifndef COPPICE_ENGINE_TASKS_FORECAST_H
#define COPPICE_ENGINE_TASKS_FORECAST_H

#include "data/outputs.h"
#include "engine/tasks/scores.h"

/* Borrows its bytes, which hold these members in order, as many as the task wrote. With a null
 * prediction, only `step` is set. */
typedef struct {
    uint64_t step;
    Fields said[PREDICTOR_COUNT];     /* a label, or numbers in the target's shape */
    Fields probabilities, prior_odds; /* by label; and the prior's, in the same order */
    Fields interval;                  /* an array, as in Prediction */
    /* The rest only serves replies: see engine/quantiles.h. */
    Fields levels, quantiles;
    size_t scored_size; /* the bytes before those */
} Forecast;

/* Damaged bytes read as a null prediction. */
Forecast forecast_read(Slice bytes);

/* Each writes the next member, and empties the draft. */
void forecast_add_draft(Draft *draft, Shape shape, Buffer *out);
void forecast_add_outputs(const Outputs *outputs, const double *values, Draft *draft, Buffer *out);

/* Writes the next member as an array, and reads all the numbers of one. */
void forecast_add_numbers(const double *values, size_t count, Buffer *out);
void forecast_numbers(const Fields *member, double *values);

#endif
