/* The replies of predict, update and act. */
#ifndef COPPICE_API_ANSWER_H
#define COPPICE_API_ANSWER_H

#include "api/route.h"

Presenter present_answers;

/* Puts what was predicted for an id. */
void answer_put_forecast(const Model *model, Slice bytes, Buffer *out);

#endif
