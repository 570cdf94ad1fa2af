#ifndef COPPICE_DATA_TIMESTAMP_H
#define COPPICE_DATA_TIMESTAMP_H

#include <stdint.h>

#include "base/slice.h"

/* Reads an RFC 3339 date or timestamp as its own clock shows it: the hour in [0, 24) and the day
 * of the week, Monday being 0. The seconds and the offset may be left out, as people often do. */
bool timestamp_parse(Slice text, double *hour, uint8_t *weekday);

extern const char *const timestamp_weekdays[7];

#endif
