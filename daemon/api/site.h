/* The API as a whole, as the serving threads see it. */
#ifndef COPPICE_API_SITE_H
#define COPPICE_API_SITE_H

#include "api/route.h"

Status site_init(Site *site, Runtime *runtime, Error *error);
void site_finish(Site *site);

/* A thread that has run exchanges without blocking calls this before it sleeps. */
static inline void site_flush(Site *site) {
    runtime_flush(site->runtime);
}

static inline size_t site_memory_limit(const Site *site) {
    return runtime_budget(site->runtime)->limit;
}

#endif
