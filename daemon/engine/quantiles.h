/* The quantiles that a caller asks for, and those that are kept with an id for a later asking. */
#ifndef COPPICE_ENGINE_QUANTILES_H
#define COPPICE_ENGINE_QUANTILES_H

#include "engine/answers.h"

/* Refuses a model that has no quantiles. */
Status quantiles_check(const Model *model, Error *error);

/* Each adds the quantiles at `levels`, as in Example, to an answer. `room` backs them until its
 * next use. False when memory runs out. The first follows the model_predict that gave `prediction`.
 */
bool quantiles_predict(Model *model, const Prediction *prediction, Slice levels, Buffer *room,
                       Answer *answer);
/* A level that was not kept is interpolated between those that were. */
bool quantiles_recall(Slice forecast, Slice levels, Buffer *room, Answer *answer);

/* Completes the Forecast of such a prediction: the quantiles at the usual levels, and at these. */
void quantiles_keep(Model *model, const Prediction *prediction, Slice levels, Buffer *forecast);

#endif
