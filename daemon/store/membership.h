/* What a store that several daemons share adds: who is there, and who owns which learners. */
#ifndef COPPICE_STORE_MEMBERSHIP_H
#define COPPICE_STORE_MEMBERSHIP_H

#include "base/clock.h"
#include "base/hash.h"
#include "store/store.h"

enum { SLOT_COUNT = 1024, URL_BYTES = 255 };

/* It is stored, so it must not change. */
static inline uint32_t slot_of(Slice name) {
    return (uint32_t)(hash_bytes(0, name) % SLOT_COUNT);
}

/* Some slots, each with its epoch. The others have 0. */
typedef struct {
    uint64_t of[SLOT_COUNT];
} Epochs;

typedef struct {
    uint64_t id;
    uint64_t token; /* stands for one run of a daemon, however often that joins */
    Slice url;
    bool alive, evicted, draining;
    uint32_t slot_count;
    const uint16_t *slots;
    uint64_t learners; /* only in a census */
} NodeRow;

/* Another node, as far as is needed to send it a call. */
typedef struct {
    uint64_t token;
    char url[URL_BYTES + 1];
} Peer;

typedef bool NodeVisitor(const NodeRow *row, void *context);

typedef struct Membership Membership;

/* Every operation blocks. The first three are for one thread, and never wait behind other work. */
struct Membership {
    /* Extends the lease. It joins, under a new id and with no slot, if it has not yet, has been
     * evicted, or finds that the database has started again. */
    Status (*renew)(Membership *membership, bool draining, Error *error);
    Status (*survey)(Membership *membership, NodeVisitor *visit, void *context, Error *error);
    Status (*leave)(Membership *membership, Error *error);

    /* As `survey`, with the number of learners. Both go by URL. */
    Status (*census)(Membership *membership, NodeVisitor *visit, void *context, Error *error);
    /* Frees the slots of the nodes whose leases have run out. */
    Status (*evict)(Membership *membership, Error *error);
    /* Of the slots in *epochs, takes anew those that `node` has, and up to `most` free ones, and
     * leaves just those there. No earlier change of theirs can be committed or lost after this. */
    Status (*claim)(Membership *membership, uint64_t node, uint32_t most, Epochs *epochs,
                    Error *error);
    Status (*release)(Membership *membership, uint64_t node, const Epochs *epochs, Error *error);
    /* Both in bytewise order of name. */
    Status (*read_slots)(Membership *membership, const Epochs *epochs, LearnerVisitor *visit,
                         void *context, Error *error);
    Status (*read_after)(Membership *membership, Slice name, LearnerVisitor *visit, void *context,
                         Error *error);

    uint64_t token;
    double lease; /* in seconds */
    _Atomic uint64_t node;
    _Atomic double lease_end; /* by membership_now, and before the database's */
    _Atomic double stop_at;   /* likewise, or 0: from then on the store waits for nothing */
};

/* It goes on while the machine sleeps, as the database's clock does. */
static inline double membership_now(void) {
    return clock_read(CLOCK_BOOTTIME);
}

/* The node's id while no other can have taken its slots, and otherwise 0. */
static inline uint64_t membership_tenure(const Membership *membership) {
    /* In this order, since a new id is set before its lease. */
    return membership_now() < membership->lease_end ? membership->node : 0;
}

static inline bool membership_is_stopped(const Membership *membership) {
    double stop_at = membership->stop_at;
    return stop_at > 0 && membership_now() > stop_at;
}

#define error_cut_off(error)                                                                       \
    error_set(                                                                                     \
        error, STATUS_UNAVAILABLE, "cut_off",                                                      \
        "this node has lost touch with the database, so nothing was changed; retry shortly, "      \
        "here or at another node")

#define error_not_owner(error)                                                                     \
    error_set(error, STATUS_UNAVAILABLE, "not_owner",                                              \
              "the learner is passing to another node, so nothing was changed; retry shortly")

/* NULL unless the store is shared. */
Membership *store_membership(Store *store);

#endif
