/* JSON descriptions of a learner's definition, and of the algorithms. */
#ifndef COPPICE_RUNTIME_DESCRIBE_H
#define COPPICE_RUNTIME_DESCRIBE_H

#include "runtime/state.h"

void describe_learner(const char *name, const State *state, Buffer *out);
void describe_algorithms(Buffer *out);

#endif
