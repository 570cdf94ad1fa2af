#include "runtime/cluster.h"

#include <stdlib.h>
#include <unistd.h>

#include "runtime/leaseholder.h"
#include "runtime/slots.h"
#include "runtime/steward.h"

/* Service managers wait about ten seconds for a stop. A save that is cut short loses nothing. */
static const double DRAIN_SECONDS = 3, STOP_SECONDS = 8;
/* For the other nodes to survey, a few times over, and for a balancer to look at /readyz. */
enum { LINGER_MICROSECONDS = 1000000, POLL_MICROSECONDS = 5000 };

Status cluster_open(Runtime *runtime, const char *url, Error *error) {
    Membership *membership = store_membership(runtime->store);
    if (!membership) {
        return STATUS_OK;
    }
    Cluster *cluster = runtime->cluster = calloc(1, sizeof *cluster);
    if (!cluster) {
        return error_no_memory(error);
    }
    cluster->membership = membership;
    cluster->store = runtime->store;
    cluster->url = url;
    cluster->map = calloc(1, sizeof(Map));
    cluster->draft = calloc(1, sizeof(Map));
    pthread_mutex_init(&cluster->lock, NULL);
    routine_init(&cluster->leaseholder, leaseholder_turn, cluster);
    routine_init(&cluster->steward, steward_turn, runtime);
    return cluster->map && cluster->draft ? STATUS_OK : error_no_memory(error);
}

void cluster_halt(Runtime *runtime) {
    if (runtime->cluster) {
        routine_stop(&runtime->cluster->steward);
    }
}

void cluster_close(Runtime *runtime) {
    Cluster *cluster = runtime->cluster;
    if (cluster) {
        routine_stop(&cluster->leaseholder);
        /* If this fails, the lease runs out instead. */
        cluster->membership->leave(cluster->membership, &(Error){0});
        free(cluster->map);
        free(cluster->draft);
        free(cluster);
        runtime->cluster = NULL;
    }
}

Membership *cluster_membership(const Runtime *runtime) {
    return runtime->cluster ? runtime->cluster->membership : NULL;
}

Status cluster_start(Runtime *runtime, Error *error) {
    Cluster *cluster = runtime->cluster;
    if (!cluster) {
        return STATUS_OK;
    }
    return routine_start(&cluster->leaseholder, leaseholder_turn(cluster)) &&
                   routine_start(&cluster->steward, 0)
               ? STATUS_OK
               : error_no_memory(error);
}

static bool has_peers(Cluster *cluster) {
    pthread_mutex_lock(&cluster->lock);
    bool found = cluster->map->peer_count > 0;
    pthread_mutex_unlock(&cluster->lock);
    return found;
}

void cluster_drain(Runtime *runtime) {
    Cluster *cluster = runtime->cluster;
    if (!cluster) {
        return;
    }
    cluster->membership->stop_at = membership_now() + STOP_SECONDS;
    cluster->draining = true;
    routine_wake(&cluster->leaseholder);
    double until = runtime_steady(runtime) + DRAIN_SECONDS;
    while (cluster->held && membership_tenure(cluster->membership) &&
           runtime_steady(runtime) < until) {
        usleep(POLL_MICROSECONDS);
    }
    if (membership_tenure(cluster->membership) && has_peers(cluster)) {
        usleep(LINGER_MICROSECONDS);
    }
}

uint32_t cluster_slots_held(const Runtime *runtime) {
    return runtime->cluster ? runtime->cluster->held : SLOT_COUNT;
}

static Status check_lease(const Cluster *cluster, Error *error) {
    if (membership_tenure(cluster->membership)) {
        return STATUS_OK;
    }
    return cluster->membership->node
               ? error_cut_off(error)
               : error_set(error, STATUS_UNAVAILABLE, "starting",
                           "this node has not joined its cluster yet; retry shortly");
}

Status cluster_ready(const Runtime *runtime, Error *error) {
    const Cluster *cluster = runtime->cluster;
    if (!cluster) {
        return STATUS_OK;
    }
    return cluster->draining ? error_stopping(error)
           : cluster->unfit  ? error_cut_off(error)
                             : check_lease(cluster, error);
}

static Place look_up(const Cluster *cluster, uint32_t slot, Peer *peer, Error *error) {
    const Map *map = cluster->map;
    bool waits_to_join =
        !cluster->membership->node && membership_now() < map->time + cluster->membership->lease;
    if (!waits_to_join && check_lease(cluster, error) != STATUS_OK) {
        return PLACE_UNKNOWN;
    }
    if (map->owners[slot]) {
        *peer = map->peers[map->owners[slot] - 1];
        return PLACE_ELSEWHERE;
    }
    if (map->takers == 0 && (cluster->draining || cluster->unfit)) {
        (void)(cluster->draining ? error_stopping(error) : error_cut_off(error));
        return PLACE_UNKNOWN;
    }
    return map->own[slot] && cluster->slots[slot].state != SLOT_CLOSING && !cluster->draining
               ? PLACE_ARRIVING
               : PLACE_UNSETTLED;
}

Place cluster_place(Runtime *runtime, uint32_t slot, Peer *peer, Error *error) {
    Cluster *cluster = runtime->cluster;
    HeldSlot *own = &cluster->slots[slot];
    /* The steward closes a slot before it counts the pins, so one of the two sees the other. */
    own->pins++;
    if (own->state == SLOT_SERVING && own->node == membership_tenure(cluster->membership)) {
        return PLACE_HERE;
    }
    own->pins--;
    pthread_mutex_lock(&cluster->lock);
    Place place = look_up(cluster, slot, peer, error);
    pthread_mutex_unlock(&cluster->lock);
    return place;
}

void cluster_unpin(Runtime *runtime, uint32_t slot) {
    runtime->cluster->slots[slot].pins--;
}

void cluster_await_news(Runtime *runtime) {
    runtime->cluster->awaited = true;
}

bool cluster_peer_is_alive(Runtime *runtime, const Peer *peer) {
    Cluster *cluster = runtime->cluster;
    bool found = false;
    pthread_mutex_lock(&cluster->lock);
    for (uint32_t i = 0; !found && i < cluster->map->peer_count; i++) {
        found = cluster->map->peers[i].token == peer->token;
    }
    pthread_mutex_unlock(&cluster->lock);
    return found;
}
