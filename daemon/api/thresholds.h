/* One class's calibration, and its table of thresholds. */
#ifndef COPPICE_API_THRESHOLDS_H
#define COPPICE_API_THRESHOLDS_H

#include "api/route.h"

Presenter present_calibration, present_thresholds;

/* Reads the query's `span`. */
Status thresholds_read_span(Exchange *exchange, const char *value, Error *error);

#endif
