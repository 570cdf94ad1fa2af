#include "api/site.h"

#include <stdlib.h>

#include "api/routes.h"
#include "api/telemetry.h"

Status site_init(Site *site, Runtime *runtime, Error *error) {
    *site = (Site){runtime, telemetry_create(routes, route_count), .url = ""};
    return site->telemetry ? STATUS_OK : error_no_memory(error);
}

void site_finish(Site *site) {
    free(site->telemetry);
}
