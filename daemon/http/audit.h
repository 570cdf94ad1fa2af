/* The log's line for a call. It has the route's pattern and never the path, the query or an error's
 * detail, any of which can hold a token or an example's values. Private to http/. */
#ifndef COPPICE_HTTP_AUDIT_H
#define COPPICE_HTTP_AUDIT_H

#include "http/connection.h"

static inline bool audit_is_wanted(const Connection *connection) {
    const Route *route = connection->exchange.route;
    return connection->loop->options->access_log || (route && route->role == ROLE_FULL);
}

/* Notes the names in a path that has been routed and found valid. */
void audit_note_names(Exchange *exchange);

/* `status` is 0 if the client left before its reply, when the call may still be running. */
void audit_write(const Connection *connection, int status);

#endif
