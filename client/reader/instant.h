/* A field as a point in time. */
#ifndef COPPICE_READER_INSTANT_H
#define COPPICE_READER_INSTANT_H

#include "reader/reader.h"

typedef struct {
    double seconds; /* since 1970 */
    bool whole_day; /* only its date was given, and this is the start of that */
} Instant;

/* Reads a date, with or without a time of day, or Unix seconds or (from 1e11 on) milliseconds. One
 * that names no offset is in UTC. False outside the years 1 to 9999. */
bool instant_read(const Field *field, Instant *instant);

#endif
