/* The table of routes. schema/openapi.json describes each. */
#ifndef COPPICE_API_ROUTES_H
#define COPPICE_API_ROUTES_H

#include "api/route.h"

/* The parts of a path that matched {name}, {id} and the like; NULL where it has none. */
typedef struct {
    Slice name, id, file, input, challenger;
} PathParts;

extern const Route routes[];
extern const size_t route_count;

const Route *routes_find(const char *method, const char *path, PathParts *parts);

/* The pattern that is most like a path that matches none. */
const char *routes_nearest(const char *path);

/* Writes the methods that a path has, as an Allow header lists them. */
void routes_allowed(const char *path, char *out, size_t size);

#endif
