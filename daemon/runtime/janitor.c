#include "runtime/janitor.h"

#include <stdlib.h>

#include "base/clock.h"
#include "runtime/directory.h"
#include "runtime/dispatch.h"
#include "runtime/replies.h"

static const double TICK = 0.1, KEY_SWEEP_EVERY = 600, RETRY_AFTER = 1;

typedef struct Janitor {
    Service *service;
    pthread_t thread;
    Channel channel; /* for changes that concern no one learner */
    Change change;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    size_t sweeps;
    bool stopping;
} Janitor;

typedef struct {
    Call call;
    Learner *learner; /* a use of its own, since the call's ends before `finished` */
} Sweep;

static void count_sweep(Janitor *janitor, int change) {
    pthread_mutex_lock(&janitor->lock);
    janitor->sweeps += change;
    if (janitor->stopping) {
        pthread_cond_broadcast(&janitor->changed);
    }
    pthread_mutex_unlock(&janitor->lock);
}

static void on_swept(Call *call) {
    Sweep *sweep = CONTAINER_OF(call, Sweep, call);
    Janitor *janitor = call->service->janitor;
    if (call->error.status != STATUS_OK && sweep->learner->due < NEVER) {
        sweep->learner->due = clock_wall() + RETRY_AFTER;
    }
    sweep->learner->sweeping = false;
    directory_release(sweep->learner);
    call_finish(call);
    free(sweep);
    count_sweep(janitor, -1);
}

void janitor_sweep(Learner *learner) {
    if (atomic_exchange(&learner->sweeping, true)) {
        return;
    }
    Sweep *sweep = malloc(sizeof *sweep);
    if (!sweep) {
        learner->sweeping = false;
        return;
    }
    Call *call = &sweep->call;
    call_init(call, NULL);
    call->operation = &op_sweep;
    call->finished = on_swept;
    call->service = learner->service;
    call->learner = sweep->learner = learner;
    memcpy(call->name, learner->name, sizeof call->name);
    directory_retain(learner);
    directory_retain(learner);
    count_sweep(learner->service->janitor, 1);
    dispatch_call(call, false);
}

static void sweep_all(Service *service) {
    char name[NAME_BYTES + 1] = "";
    double now = clock_wall();
    for (Learner *learner; (learner = directory_acquire_due(service, name, now));) {
        memcpy(name, learner->name, sizeof name);
        janitor_sweep(learner);
        directory_release(learner);
    }
}

static void on_keys_dropped(Change *change, const Error *error) {
    (void)error; /* the next round tries again */
    change->channel->queued--;
}

static void drop_old_keys(Janitor *janitor) {
    Store *store = janitor->service->store;
    Change *change = &janitor->change;
    change_write(change, DELETE_OLD_REPLIES, 0, ARGS(REAL(clock_wall() - REPLY_SECONDS)));
    if (!change_failed(change)) {
        change->heavy = true;
        janitor->channel.failed = false;
        janitor->channel.queued++;
        store_submit(store, change);
        store_settle(store, &janitor->channel, MARK_ALL);
    }
    change_reset(change);
}

/* Returns false once it is time to stop. */
static bool sleep_a_tick(Janitor *janitor) {
    double until = clock_steady() + TICK;
    struct timespec deadline = {(time_t)until, (long)((until - floor(until)) * 1e9)};
    pthread_mutex_lock(&janitor->lock);
    if (!janitor->stopping) {
        pthread_cond_timedwait(&janitor->changed, &janitor->lock, &deadline);
    }
    bool running = !janitor->stopping;
    pthread_mutex_unlock(&janitor->lock);
    return running;
}

static void *run(void *argument) {
    Janitor *janitor = argument;
    double keys_due = clock_steady() + KEY_SWEEP_EVERY, probe_due = 0;
    while (sleep_a_tick(janitor)) {
        /* A balancer may send no change to a degraded daemon, so none can be waited for. */
        if (store_failing(janitor->service->store) && clock_steady() >= probe_due) {
            store_probe(janitor->service->store, &(Error){0});
            probe_due = clock_steady() + RETRY_AFTER;
        }
        store_rest(janitor->service->store);
        sweep_all(janitor->service);
        if (clock_steady() >= keys_due) {
            drop_old_keys(janitor);
            keys_due = clock_steady() + KEY_SWEEP_EVERY;
        }
    }
    return NULL;
}

bool janitor_start(Service *service) {
    Janitor *janitor = calloc(1, sizeof *janitor);
    if (!janitor) {
        return false;
    }
    janitor->service = service;
    janitor->change = (Change){.channel = &janitor->channel, .done = on_keys_dropped};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&janitor->changed, &steady);
    pthread_mutex_init(&janitor->lock, NULL);
    service->janitor = janitor;
    if (pthread_create(&janitor->thread, NULL, run, janitor) != 0) {
        service->janitor = NULL;
        free(janitor);
    }
    return service->janitor;
}

void janitor_stop(Service *service) {
    Janitor *janitor = service->janitor;
    pthread_mutex_lock(&janitor->lock);
    janitor->stopping = true;
    pthread_cond_broadcast(&janitor->changed);
    pthread_mutex_unlock(&janitor->lock);
    pthread_join(janitor->thread, NULL);

    pthread_mutex_lock(&janitor->lock);
    while (janitor->sweeps) {
        pthread_cond_wait(&janitor->changed, &janitor->lock);
    }
    pthread_mutex_unlock(&janitor->lock);
    change_finish(&janitor->change);
    free(janitor);
    service->janitor = NULL;
}
