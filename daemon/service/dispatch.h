#ifndef COPPICE_SERVICE_DISPATCH_H
#define COPPICE_SERVICE_DISPATCH_H

#include "service/learner.h"

/* As service_submit, for a call whose `service` is set and whose `learner` has been acquired. */
void dispatch_call(Call *call, bool may_block);

#endif
