/* What every call goes through once it holds its tenant. */
#ifndef COPPICE_RUNTIME_EXECUTE_H
#define COPPICE_RUNTIME_EXECUTE_H

#include "runtime/tenant.h"

/* Whether the call is sure to be quick, and not to block. The caller holds the tenant. */
bool execute_is_brief(const Call *call);

/* Runs the operation and has it presented, leaving its writes in call->change. A call that is
 * refused leaves the learner as it was. */
void execute_call(Call *call, bool may_block);

#endif
