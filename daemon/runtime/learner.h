/* The insides of the service, for the files of service/ alone. */
#ifndef COPPICE_RUNTIME_LEARNER_H
#define COPPICE_RUNTIME_LEARNER_H

#include <pthread.h>

#include "runtime/service.h"
#include "runtime/state.h"
#include "store/store.h"

/* Who holds a learner: nobody, a serving thread for one brief call, or a worker. */
typedef enum { HELD_BY_NONE, HELD_BRIEFLY, HELD_LONG } Holder;

/* A name, from its first use until it neither exists nor has a call. */
struct Learner {
    Service *service;
    char name[NAME_BYTES + 1];
    Channel channel;
    Job drain; /* runs the waiting calls */
    atomic_bool sweeping;
    _Atomic double due; /* when the janitor should next come */

    /* Guarded by the directory's lock. */
    atomic_size_t users; /* needs it only to leave or reach 0 */
    bool recently_used;

    /* Guarded by `lock`, which is taken after the directory's. */
    pthread_mutex_t lock;
    Holder holder;
    Call *first, *last;
    Summary durable;

    /* The holder's alone. */
    Summary current;
    State *state; /* NULL while unloaded */
    bool touched; /* the running call has changed `state` */
    bool damaged;
    uint64_t last_checkpoint;
    uint64_t base_id, base_seq; /* the newest sound automatic checkpoint; 0 for none */
    uint64_t unreadable_id;     /* one met while loading that cannot be deleted; 0 for none */
    double replay_seconds;      /* what a replay from there would take, about */
    size_t replay_bytes;
    double checkpoint_after; /* after a failed write, no automatic checkpoint before this */
    bool wants_checkpoint;
    double example_seconds; /* what an example has cost lately */
};

typedef struct {
    pthread_mutex_t lock;
    Learner **learners; /* by name */
    size_t count, capacity, hand;
    uint64_t last_id;
} Directory;

struct Service {
    Store *store;
    Pool *pool;
    Budget budget;
    Directory directory;
    struct Janitor *janitor;
    _Atomic uint64_t loaded, steps, loads, unloads, checkpoints, damaged_checkpoints,
        damaged_learners;
};

static inline uint64_t learner_id(const Learner *learner) {
    return learner->channel.learner;
}

static inline Cursor learner_read(Learner *learner, Statement statement, const Arg *args) {
    return store_read(learner->service->store, statement, learner_id(learner), args);
}

/* Waits until reads will see everything that the learner's earlier calls wrote. */
static inline void learner_settle(Learner *learner) {
    store_settle(learner->service->store, &learner->channel, MARK_ALL);
}

static inline void call_write(Call *call, Statement statement, const Arg *args) {
    change_write(&call->change, statement, learner_id(call->learner), args);
}

/* Destroys the state in memory, and puts `state` there, which may be NULL. */
static inline void learner_set_state(Learner *learner, State *state) {
    learner->service->loaded += (uint64_t)(state != NULL) - (learner->state != NULL);
    state_destroy(learner->state);
    learner->state = state;
}

#endif
