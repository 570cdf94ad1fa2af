/* Pages of the finished decisions that a learner keeps. */
#ifndef COPPICE_API_DECISION_LOG_H
#define COPPICE_API_DECISION_LOG_H

#include "api/route.h"

Status decision_log_on_list(Exchange *exchange, Error *error);
Presenter present_decisions;

#endif
