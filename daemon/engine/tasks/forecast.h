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
    Slice challengers; /* their predictions, if there were any: see engine/challengers.h */
    /* The rest only serves replies: see engine/quantiles.h. */
    Fields levels, quantiles;
    size_t scored_size; /* the bytes before those */
} Forecast;

/* Damaged bytes read as a null prediction. */
Forecast forecast_read(Slice bytes);

uint64_t forecast_step(Slice bytes);
/* The same forecast with another step. `room` is emptied, and backs it. */
Slice forecast_at_step(Slice bytes, uint64_t step, Buffer *room);

/* Each writes the next member, and empties the draft. */
void forecast_add_draft(Draft *draft, Shape shape, Buffer *out);
void forecast_add_outputs(const Outputs *outputs, const double *values, Draft *draft, Buffer *out);

/* Writes the next member as an array, and reads all the numbers of one. */
void forecast_add_numbers(const double *values, size_t count, Buffer *out);
void forecast_numbers(const Fields *member, double *values);

/* Follows the last member that the task wrote. */
void forecast_add_challengers(Slice challengers, Buffer *out);

/* Puts another model's numbers, output by output, in the place of the model's. False if they are
 * not as many. */
bool forecast_replace(Forecast *forecast, const Fields *values);

#endif
