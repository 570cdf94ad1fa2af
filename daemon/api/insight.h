/* The replies that show what a learner has learned: features, experts, and their traces. */
#ifndef COPPICE_API_INSIGHT_H
#define COPPICE_API_INSIGHT_H

#include "api/route.h"

Presenter present_features, present_feature, present_experts, present_traces;

#endif
