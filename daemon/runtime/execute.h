/* What every call goes through once it holds its learner. */
#ifndef COPPICE_RUNTIME_EXECUTE_H
#define COPPICE_RUNTIME_EXECUTE_H

#include "runtime/learner.h"

/* Whether the call is sure to be quick, and not to block. The caller holds the learner. */
bool execute_is_brief(const Call *call);

/* Runs the operation, leaving its result in the call and its writes in call->change. A call that
 * is refused leaves the learner as it was. */
void execute_call(Call *call, bool may_block);

#endif
