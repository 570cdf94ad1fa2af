#ifndef COPPICE_RUNTIME_DISPATCH_H
#define COPPICE_RUNTIME_DISPATCH_H

#include "runtime/learner.h"

/* As service_submit, for a call whose `service` is set and whose `learner` has been acquired. */
void dispatch_call(Call *call, bool may_block);

#endif
