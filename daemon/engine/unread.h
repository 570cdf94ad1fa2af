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

/* The same for the candidates of a packed slate, if there is one. */
bool unread_blank_candidates(Learner *learner, Slice *slate, Buffer *room);

static inline bool unread_blank_slate(Learner *learner, Slice *slate, Buffer *room) {
    return learner->model->schema.ignored == 0 || slate->size == 0 ||
           unread_blank_candidates(learner, slate, room);
}

#endif
