/* What a learner's choices earned, and the estimates of other policies, as JSON. */
#ifndef COPPICE_API_ESTIMATES_H
#define COPPICE_API_ESTIMATES_H

#include "api/route.h"

/* Each adds members to an open object: of the metrics, of a point of their history, and of a
 * challenger. */
void estimates_put_earnings(const Learner *learner, Buffer *out);
void estimates_put_point(const Tally *tally, Buffer *out);
void estimates_put_duel(const Learner *learner, const Duel *duel, Buffer *out);

Presenter present_evaluation;

#endif
