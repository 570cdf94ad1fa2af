/* The course of an exchange: routed, given its arguments, run, and concluded. */
#ifndef COPPICE_API_EXCHANGE_H
#define COPPICE_API_EXCHANGE_H

#include "api/route.h"

/* `finished` is called, on any thread, when exchange_run has a result. */
void exchange_init(Exchange *exchange, Site *site, void (*finished)(Call *call));
void exchange_reset(Exchange *exchange);
void exchange_finish(Exchange *exchange);

/* The next three leave a refusal in exchange->call.error. Paths and queries are still encoded. */
Status exchange_route(Exchange *exchange, const char *method, const char *path);
Status exchange_query(Exchange *exchange, const char *key, const char *value);
Status exchange_key(Exchange *exchange, const char *key);

/* Without a token, a caller does not even learn which paths exist. */
static inline Role exchange_role_needed(const Exchange *exchange) {
    return exchange->route ? exchange->route->role : ROLE_READ;
}

/* Whether a routed exchange will wait for a commit in any case. */
static inline bool exchange_is_change(const Exchange *exchange) {
    return exchange->route->operation && exchange->route->operation->flags & OP_CHANGES;
}

/* The longest body that a routed exchange takes, where most take `usual`. */
size_t exchange_body_limit(const Exchange *exchange, size_t usual);

/* Runs a routed exchange whose body is complete, once `role` is set. A caller that may not block
 * must call site_flush. */
void exchange_run(Exchange *exchange, bool may_block);

/* Once it has finished: puts any error into the reply, and gives the HTTP status. */
int exchange_conclude(Exchange *exchange, const char **content_type);

#endif
