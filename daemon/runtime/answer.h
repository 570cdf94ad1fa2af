/* The members of the reply to one example. Each function adds to an open JSON object. */
#ifndef COPPICE_RUNTIME_ANSWER_H
#define COPPICE_RUNTIME_ANSWER_H

#include "engine/episodes.h"
#include "engine/metrics.h"

void answer_prediction(const Model *model, const Prediction *prediction, Buffer *out);
void answer_forecast(const Model *model, const Forecast *forecast, Buffer *out);
void answer_outcome(const Model *model, const Outcome *outcome, Buffer *out);

/* The rest describe the example that the model was last given. */
void answer_ignored(const Model *model, Buffer *out);
void answer_warnings(const Model *model, Buffer *out);
void answer_explanation(Model *model, const Prediction *prediction, Buffer *out);

#endif
