/* The replies of metrics and metrics/history. */
#ifndef COPPICE_API_SCORES_H
#define COPPICE_API_SCORES_H

#include "api/route.h"

Presenter present_metrics, present_history;

#endif
