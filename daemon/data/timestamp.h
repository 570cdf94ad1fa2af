#ifndef COPPICE_DATA_TIMESTAMP_H
#define COPPICE_DATA_TIMESTAMP_H

#include <stdint.h>

#include "base/slice.h"

/* A time as its own clock shows it. */
typedef struct {
    double hour;     /* in [0, 24) */
    uint8_t weekday; /* Monday is 0 */
    uint8_t month;   /* from 1; 0 for a time of day alone, whose other parts are 0 too */
    uint16_t day;    /* of the year, from 0 */
} Timestamp;

/* Reads an RFC 3339 date or timestamp. The seconds and the offset may be left out, as people often
 * do. */
bool timestamp_parse(Slice text, double *hour, uint8_t *weekday);

/* The same with the wider spellings: an hour, month or day of one digit, slashes in the date,
 * English names of months, AM or PM, a zone's name, outer spaces, ISO 8601's basic form, and a time
 * of day alone. */
bool timestamp_parse_widely(Slice text, Timestamp *time);

/* From Unix seconds or, from 1e11 on, milliseconds; in UTC. False outside the years 1 to 9999. */
bool timestamp_from_unix(double count, Timestamp *time);

/* Reads what timestamp_parse does, as Unix seconds. Without an offset it is in UTC. */
bool timestamp_parse_instant(Slice text, double *seconds);

/* Whether so many Unix seconds fall in the years 1 to 9999. */
static inline bool timestamp_is_instant(double seconds) {
    return seconds >= -62135596800 && seconds < 253402300800;
}

extern const char *const timestamp_weekdays[7];
extern const char *const timestamp_months[12];

#endif
