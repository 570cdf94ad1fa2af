/* The values of inputs of type `ignore` are never stored, unless a challenger reads them. */
#ifndef COPPICE_ENGINE_UNREAD_H
#define COPPICE_ENGINE_UNREAD_H

#include "engine/learner.h"

/* Makes missing each value of `x` that no model reads, which changes nothing that one learns.
 * `room` then backs its values. False when memory runs out. */
bool unread_blank_values(Learner *learner, Fields *x, Buffer *room);

static inline bool unread_blank(Learner *learner, Fields *x, Buffer *room) {
    return learner->model->schema.ignored == 0 || unread_blank_values(learner, x, room);
}

#endif
