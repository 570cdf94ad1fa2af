/* The daemon's own figures, in Prometheus's text format. The number of series is bounded: requests
 * are counted by route, and only the first learners by name get series of their own. */
#ifndef COPPICE_API_TELEMETRY_H
#define COPPICE_API_TELEMETRY_H

#include "api/route.h"

/* Safe from any thread. Release it with free. */
typedef struct Telemetry Telemetry;

Telemetry *telemetry_create(const Route *routes, size_t route_count);

/* `route` is NULL for a request that matched none. */
void telemetry_count(Telemetry *telemetry, const Route *route, int status, double seconds);
void telemetry_count_connections(Telemetry *telemetry, int change);
void telemetry_count_forwarded(Telemetry *telemetry);

void telemetry_write(Telemetry *telemetry, Runtime *runtime, Buffer *out);

#endif
