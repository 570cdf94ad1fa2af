#include "api/placement.h"

#include <stdlib.h>

bool placement_is_addressee(const Site *site, const char *token) {
    const Membership *membership = cluster_membership(site->runtime);
    return membership && strtoull(token, NULL, 10) == membership->token;
}

Place placement_find(Exchange *exchange, Peer *peer) {
    Runtime *runtime = exchange->site->runtime;
    uint32_t slot = slot_of(slice_of(exchange->call.name));
    Place place = cluster_place(runtime, slot, peer, &exchange->call.error);
    if (place == PLACE_HERE && exchange->pinned) {
        cluster_unpin(runtime, slot); /* a clone's source, which is looked for again if it goes */
    } else if (place == PLACE_HERE) {
        exchange->pinned = true;
        exchange->slot = slot;
    }
    return place;
}

void placement_end(Exchange *exchange) {
    if (exchange->pinned) {
        exchange->pinned = false;
        cluster_unpin(exchange->site->runtime, exchange->slot);
    }
}

bool placement_wants_source(Exchange *exchange, uint64_t *checkpoint) {
    return clone_wants_source(&exchange->call, checkpoint);
}

static void resume_on_worker(Job *job) {
    Call *call = CONTAINER_OF(job, Call, job);
    runtime_submit(call->runtime, call, true);
}

void placement_resume_clone(Exchange *exchange, bool fetched) {
    Call *call = &exchange->call;
    clone_resume(call, fetched);
    call->job.run = resume_on_worker;
    runtime_defer(call->runtime, &call->job);
}

bool placement_may_answer(Site *site, const Peer *peer) {
    return !runtime_is_abandoning(site->runtime) && cluster_peer_is_alive(site->runtime, peer);
}
