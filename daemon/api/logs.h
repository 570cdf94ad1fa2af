/* The lists of events, and of replaced features. */
#ifndef COPPICE_API_LOGS_H
#define COPPICE_API_LOGS_H

#include "api/route.h"

Presenter present_events, present_replacements;

/* Handles the route that lists every learner's events. */
Status logs_list_events(Exchange *exchange, Error *error);

#endif
