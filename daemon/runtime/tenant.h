/* The insides of the runtime, for the files of runtime/ alone. */
#ifndef COPPICE_RUNTIME_TENANT_H
#define COPPICE_RUNTIME_TENANT_H

#include <pthread.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "runtime/call.h"
#include "runtime/roll.h"
#include "store/membership.h"

/* Who holds a tenant: nobody, a serving thread for one brief call, or a worker. */
typedef enum { HELD_BY_NONE, HELD_BRIEFLY, HELD_LONG } Holder;

/* The least that a learning call has been seen to ask for in vain; see shortage.h. */
typedef struct {
    uint64_t novelty, count; /* a count of 0 for none */
    size_t room;             /* all that the learner could have had then */
    bool too_large;          /* no budget would have helped */
} Shortage;

/* A name that has a call, a learner in memory, a time to wake at, or a failure to remember. */
struct Tenant {
    Runtime *runtime;
    char name[NAME_BYTES + 1];
    uint32_t slot;
    uint64_t epoch; /* of its slot; 0 without a cluster */
    Channel channel;
    Job drain; /* runs the waiting calls */
    atomic_bool expiring;
    /* A commit's outcome is unknown, so `durable` may be wrong until it is read again. */
    atomic_bool uncertain;

    /* Changed under the directory's lock. */
    atomic_size_t users; /* needs it only to leave or reach 0 */
    _Atomic double due;  /* when its ids or episodes next need expiring */
    atomic_size_t timer; /* its place among the timers, from 1; 0 if it has none */
    double timer_set;    /* when `due` was last set */
    bool recently_used, resident;
    TAILQ_ENTRY(Tenant) residents;
    Tenant *next_taken; /* while it is outside the directory */

    /* Guarded by `lock`, which is taken after the directory's. */
    pthread_mutex_t lock;
    Holder holder;
    Call *first, *last;
    Summary durable;
    /* See runtime/parking.h. The flags may be read without the lock. */
    atomic_bool rebuilding, catching_up;
    atomic_bool history_pinned; /* the rebuild has begun to read it, so retention waits */
    Call *parked;
    Buffer *late_rows;
    /* See runtime/replicas.h. The holder reads and clears the last two without the lock. */
    Replica *replicas;
    atomic_uint waited; /* examples whose prediction had to wait */
    atomic_bool asked;  /* for a prediction while it was held, since its last long change */

    /* The holder's alone. */
    Summary current;
    Learner *learner;           /* NULL while it is not in memory */
    struct KeyIndex *keys;      /* NULL unless it is in memory and has had keyed calls */
    Error *unfit;               /* why it cannot be loaded, once that is known to be for good */
    uint64_t base_id, base_seq; /* the newest sound automatic checkpoint; 0 for none */
    uint64_t unreadable_id;     /* one met while loading that cannot be deleted; 0 for none */
    double replay_seconds;      /* what a replay from there would take, about */
    size_t replay_bytes;
    double checkpoint_after; /* after a failed write, no automatic checkpoint before this */
    bool wants_checkpoint;
    double example_seconds; /* what an example has cost lately */
    float learning_seconds; /* the same, of the last that were learned */
    float crowding;         /* the seconds that a replica would lately have saved */
    uint32_t expiry_step;   /* how many ids or episodes end at a time */
    Shortage shortage;
};

/* A binary heap of tenants, soonest `due` first. It starts at index 1. */
typedef struct {
    Tenant **heap;
    size_t count;
} Timers;

typedef struct {
    pthread_mutex_t lock;
    Roll roll;
    size_t awake, timer_room; /* tenants, and how many the timers have room for */
    Timers timers;
    TAILQ_HEAD(, Tenant) residents; /* those whose learners are charged to the budget */
    uint32_t in_use[SLOT_COUNT];    /* tenants that have users */
    _Atomic uint64_t last_id;
} Directory;

struct Runtime {
    Store *store;
    Pool *pool;
    Clock clock;
    Budget budget, overdraft;
    size_t part_bytes;
    Directory directory;
    struct Janitor *janitor;
    struct Cluster *cluster;     /* NULL unless the store is shared */
    atomic_size_t chores;        /* calls of its own that are under way */
    atomic_size_t leaving_bytes; /* of the learners that wait for a last checkpoint */
    _Atomic double epoch;        /* the wall clock less the steady one, once it has lasted */
    _Atomic double hurry_since;  /* NEVER until it is told to hurry */
    atomic_bool abandon;
    _Atomic uint64_t learners, loaded, steps, loads, unloads, checkpoints, damaged_checkpoints,
        damaged_learners;
    _Atomic uint64_t replica_calls;
    _Atomic uint64_t notices[NOTICE_KIND_COUNT];
};

/* Since 1970, to the millisecond. */
static inline double runtime_wall(const Runtime *runtime) {
    return (double)(long long)(clock_tell(&runtime->clock, CLOCK_REALTIME) * 1000) / 1000;
}

static inline double runtime_steady(const Runtime *runtime) {
    return clock_tell(&runtime->clock, CLOCK_MONOTONIC);
}

/* A serving thread runs no call that should take longer. */
#define BRIEF_SECONDS 300e-6

/* What an example costs, after this call. It rises slowly, since one slow call usually means that
 * the thread was preempted. */
static inline double example_cost(double known, const Call *call, double seconds) {
    double each = call->args.command.count ? seconds / call->args.command.count : known;
    return known == 0 || each < known ? each : fmin(each, 2 * known);
}

/* Says whose change it is. */
static inline void tenant_sign(const Tenant *tenant, Change *change) {
    change->learner = tenant->current.id;
    change->slot = tenant->slot;
    change->epoch = tenant->epoch;
}

/* Waits until reads will see everything that the tenant's earlier calls wrote. */
static inline void tenant_settle(Tenant *tenant) {
    store_settle(tenant->runtime->store, &tenant->channel, MARK_ALL);
}

static inline void tenant_note_commit(Change *change, CommitOutcome outcome, const Error *error) {
    (void)outcome, (void)error;
    change->channel->queued--;
}

/* Commits a change that answers no call, and waits for it. The channel shows whether it failed. */
static inline void tenant_commit(Tenant *tenant, Change *change) {
    tenant_sign(tenant, change);
    change->channel = &tenant->channel;
    change->finished = tenant_note_commit;
    tenant->channel.queued++;
    store_submit(tenant->runtime->store, change);
    tenant_settle(tenant);
}

#endif
