/* The routes about the daemon and its cluster. */
#ifndef COPPICE_API_NODES_H
#define COPPICE_API_NODES_H

#include "api/route.h"

Status nodes_on_list(Exchange *exchange, Error *error);
Status nodes_on_ready(Exchange *exchange, Error *error);
Status nodes_on_health(Exchange *exchange, Error *error);

#endif
