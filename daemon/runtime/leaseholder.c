#include "runtime/leaseholder.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "runtime/slots.h"

enum { RENEWALS_PER_LEASE = 4 };

static const double SURVEY_EVERY = 0.2, WHILE_AWAITED = 0.04, LEAST_AILING_SECONDS = 4;

typedef struct {
    Cluster *cluster;
    uint32_t elders; /* takers that joined before this node */
    bool taker;
} Survey;

static bool note_node(const NodeRow *row, void *context) {
    Survey *survey = context;
    Map *map = survey->cluster->draft;
    bool own = row->id == map->own_id, taker = row->alive && !row->draining;
    map->takers += taker;
    survey->elders += taker && row->id < map->own_id;
    survey->taker |= taker && own;
    map->lapsed |= !row->alive && !row->evicted;
    map->free_slots -= row->slot_count;
    /* One that has this node's URL is its last run, and a call must not be sent there. */
    bool peer = row->alive && !slice_is(row->url, survey->cluster->url) &&
                row->url.size <= URL_BYTES && map->peer_count < SLOT_COUNT;
    if (peer) {
        Peer *added = &map->peers[map->peer_count++];
        added->token = row->token;
        snprintf(added->url, sizeof added->url, "%.*s", (int)row->url.size, row->url.data);
    }
    for (uint32_t i = 0; i < row->slot_count; i++) {
        map->own[row->slots[i]] = own;
        map->owners[row->slots[i]] = peer ? (uint16_t)map->peer_count : 0;
    }
    return true;
}

static Status survey(Cluster *cluster, Error *error) {
    Membership *membership = cluster->membership;
    Map *map = cluster->draft;
    memset(map, 0, offsetof(Map, peers));
    map->time = membership_now();
    map->own_id = membership->node;
    map->free_slots = SLOT_COUNT;
    Survey found = {.cluster = cluster};
    TRY(membership->survey(membership, note_node, &found, error));
    if (found.taker) {
        map->share = SLOT_COUNT / map->takers + (found.elders < SLOT_COUNT % map->takers);
    }
    pthread_mutex_lock(&cluster->lock);
    cluster->draft = cluster->map;
    cluster->map = map;
    pthread_mutex_unlock(&cluster->lock);
    routine_wake(&cluster->steward);
    return STATUS_OK;
}

static Status renew(Cluster *cluster, Error *error) {
    Membership *membership = cluster->membership;
    double asked = membership_now();
    uint64_t former = membership->node;
    bool draining = cluster->draining || cluster->unfit;
    if (asked < cluster->renew_at && draining == cluster->told_draining) {
        return STATUS_OK;
    }
    if (membership->renew(membership, draining, error) != STATUS_OK) {
        if (!cluster->trouble || strcmp(cluster->trouble, error->code) != 0) {
            log_warning("cannot %s: %s", former ? "renew the lease" : "join", error->detail);
        }
        cluster->trouble = error->code;
        return error->status;
    }
    if (membership->node != former) {
        log_info("joined the cluster as node %" PRIu64 ", at %s", membership->node, cluster->url);
    } else if (cluster->trouble) {
        log_info("the lease is renewed again");
    }
    cluster->trouble = NULL;
    cluster->told_draining = draining && membership->node == former;
    cluster->renew_at = asked + membership->lease / RENEWALS_PER_LEASE;
    return STATUS_OK;
}

/* The lease's connection can outlast the others, as when the server has none to spare. The node
 * must not then keep slots that others could serve. */
static void watch_fitness(Cluster *cluster) {
    Membership *membership = cluster->membership;
    double now = membership_now();
    bool ailing = cluster->cannot_take || store_failing(cluster->store);
    bool long_since = now > cluster->well_at + fmax(2 * membership->lease, LEAST_AILING_SECONDS);
    if (cluster->unfit && (!long_since || (ailing && cluster->held == 0))) {
        return;
    }
    if (!ailing || !membership_tenure(membership)) {
        cluster->unfit = false;
        cluster->well_at = now;
    } else if (long_since) {
        log_error("this node has a lease but cannot use the database, so it gives its slots up");
        cluster->unfit = true;
        cluster->well_at = now;
        membership->leave(membership, &(Error){0});
    }
}

double leaseholder_turn(void *context) {
    Cluster *cluster = context;
    Error error;
    watch_fitness(cluster);
    Status status = renew(cluster, &error);
    /* A node that waits to join can pass calls on meanwhile. */
    if ((status && status != STATUS_CONFLICT) || survey(cluster, &error) != STATUS_OK) {
        cluster->renew_at = 0;
        return status ? SURVEY_EVERY : WHILE_AWAITED;
    }
    double rest = atomic_exchange(&cluster->awaited, false) ? WHILE_AWAITED : SURVEY_EVERY;
    return status ? rest : fmax(fmin(rest, cluster->renew_at - membership_now()), 0);
}
