/* Which node of a cluster an exchange is for. */
#ifndef COPPICE_API_PLACEMENT_H
#define COPPICE_API_PLACEMENT_H

#include "api/route.h"
#include "runtime/cluster.h"

static inline bool placement_is_needed(const Site *site) {
    return cluster_membership(site->runtime);
}

/* Whether a call that was passed on, with this token, has come to the right daemon. */
bool placement_is_addressee(const Site *site, const char *token);

/* The rest are only for a cluster. */

/* For an exchange that names a learner. With PLACE_HERE, that stays here until placement_end. With
 * PLACE_UNKNOWN, the exchange has the error. */
Place placement_find(Exchange *exchange, Peer *peer);
void placement_end(Exchange *exchange);

/* Whether a finished exchange is a clone that stopped because its source is not here. If so, its
 * error is cleared, and it names the source. */
bool placement_wants_source(Exchange *exchange, uint64_t *checkpoint);
/* It goes on: with the source's snapshot, which is in the reply's body, or else by looking again.
 */
void placement_resume_clone(Exchange *exchange, bool fetched);

/* Whether it is worth waiting for this node's answer. */
bool placement_may_answer(Site *site, const Peer *peer);

static inline void placement_await_news(Site *site) {
    cluster_await_news(site->runtime);
}

static inline double placement_lease(const Site *site) {
    return cluster_membership(site->runtime)->lease;
}

#endif
