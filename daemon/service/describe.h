/* JSON descriptions of a learner's definition, and of the algorithms. */
#ifndef COPPICE_SERVICE_DESCRIBE_H
#define COPPICE_SERVICE_DESCRIBE_H

#include "service/state.h"

void describe_learner(const char *name, const State *state, Buffer *out);
void describe_algorithms(Buffer *out);

#endif
