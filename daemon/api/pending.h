/* The routes of the ids that wait. */
#ifndef COPPICE_API_PENDING_H
#define COPPICE_API_PENDING_H

#include "api/route.h"

/* Each fills in its call from the path and the query. */
Status pending_on_list(Exchange *exchange, Error *error);
Status pending_on_read(Exchange *exchange, Error *error);
Status pending_on_drop(Exchange *exchange, Error *error);

Presenter present_pending_ids, present_pending_id;

#endif
