/* A node's view of its cluster, for the files of runtime/ alone. Without a cluster every function
 * here allows everything. */
#ifndef COPPICE_RUNTIME_SLOTS_H
#define COPPICE_RUNTIME_SLOTS_H

#include "runtime/routine.h"
#include "runtime/tenant.h"

typedef enum {
    SLOT_ABSENT,  /* it has no tenant here */
    SLOT_SERVING, /* the directory has all of its learners */
    SLOT_CLOSING, /* the calls that were let in go on, and then it is handed over */
    SLOT_LOST,    /* what is in memory may be wrong, and only waits to be dropped */
} SlotState;

/* Only the steward changes one, but for slots_lose and `pins`. */
typedef struct {
    _Atomic SlotState state;
    _Atomic uint64_t node, epoch; /* this node's id when it took the slot, and what it got */
    atomic_uint pins;             /* calls that have been let in */
} HeldSlot;

/* What the last survey found. */
typedef struct {
    double time; /* by membership_now; 0 before the first */
    uint64_t own_id;
    uint32_t share; /* of the slots, that this node should have */
    uint32_t takers, free_slots;
    bool lapsed;                 /* some node waits to be evicted */
    bool own[SLOT_COUNT];        /* the store has it as this node's */
    uint16_t owners[SLOT_COUNT]; /* of the others: a place among `peers` from 1, or 0 */
    uint32_t peer_count;
    Peer peers[SLOT_COUNT]; /* the other live nodes */
} Map;

typedef struct Cluster {
    Store *store;
    Membership *membership;
    const char *url;
    HeldSlot slots[SLOT_COUNT];
    atomic_uint held;              /* slots that are not absent */
    atomic_bool draining, awaited; /* some call waits for a newer map */
    atomic_bool cannot_take;       /* the steward's last try failed */
    atomic_bool unfit;             /* it has a lease but cannot work, and so wants no slot */
    Routine leaseholder, steward;

    pthread_mutex_t lock; /* guards *map */
    Map *map;

    /* The leaseholder's own. */
    Map *draft;
    double renew_at;
    double well_at; /* when it last could work, or gave its slots up */
    bool told_draining;
    const char *trouble; /* the code of the failure that was last logged */

    /* The steward's own. */
    uint32_t next_to_go;
    unsigned caution; /* how often to halve the slots that it reads at once */
} Cluster;

/* Refuses unless this node may answer for the slot's learners at this moment. */
Status slots_admit(const Runtime *runtime, uint32_t slot, Error *error);

/* The tenant's slot must be taken anew before any of its learners is believed again. */
void slots_lose(const Tenant *tenant);

/* Whether slots_admit will refuse the tenant from now on. */
bool slots_has_gone(const Tenant *tenant);

#endif
