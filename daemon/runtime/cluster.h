/* The runtime as one node of a cluster, which it is if its store is shared. Safe from any thread.
 */
#ifndef COPPICE_RUNTIME_CLUSTER_H
#define COPPICE_RUNTIME_CLUSTER_H

#include "runtime/call.h"
#include "store/membership.h"

/* For runtime_open and runtime_close. Closing gives up whatever slots are left. */
Status cluster_open(Runtime *runtime, const char *url, Error *error);
void cluster_halt(Runtime *runtime);
void cluster_close(Runtime *runtime);

/* NULL without a cluster. The functions down to cluster_ready then do nothing. */
Membership *cluster_membership(const Runtime *runtime);

/* Joins. Other nodes may send calls from now on. */
Status cluster_start(Runtime *runtime, Error *error);
/* Hands the slots over, and waits a few seconds at most for the other nodes to see that. */
void cluster_drain(Runtime *runtime);
uint32_t cluster_slots_held(const Runtime *runtime);
/* Refuses while it is starting, draining or cut off. */
Status cluster_ready(const Runtime *runtime, Error *error);

typedef enum {
    PLACE_HERE,      /* and the slot stays until cluster_unpin */
    PLACE_ELSEWHERE, /* at *peer */
    PLACE_ARRIVING,  /* it is this node's, which is not ready for it yet */
    PLACE_UNSETTLED, /* it has no live owner at the moment */
    PLACE_UNKNOWN,   /* this node cannot tell, and *error says why */
} Place;

/* Where the learners of a slot are. It never blocks. */
Place cluster_place(Runtime *runtime, uint32_t slot, Peer *peer, Error *error);
void cluster_unpin(Runtime *runtime, uint32_t slot);

/* Has the map renewed more often, for a while. */
void cluster_await_news(Runtime *runtime);
bool cluster_peer_is_alive(Runtime *runtime, const Peer *peer);

#endif
