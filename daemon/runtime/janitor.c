#include "runtime/janitor.h"

#include <stdlib.h>

#include "runtime/chores.h"
#include "runtime/directory.h"
#include "runtime/replies.h"

/* The short tick leaves the store to others between two steps of a long job. */
static const double TICK = 0.1, SHORT_TICK = 0.002, PROBE_EVERY = 1;

/* How long calls may go on once the daemon is stopping. */
static const double HURRY_SECONDS = 2;

/* The wall clock has been set if it moves this far against the steady one. Keys go by a leap ahead
 * only once it has lasted. */
static const double CLOCK_LEAP = 2, LEAP_TRUSTED_AFTER = 3600;

typedef struct Janitor {
    Runtime *runtime;
    double probe_due;
    double epoch, epoch_since; /* the wall clock less the steady one, and when it last leapt */
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* guards `stopping` */
    pthread_cond_t changed;
    bool stopping;
} Janitor;

static void watch_clock(Janitor *janitor, double wall, double steady) {
    Runtime *runtime = janitor->runtime;
    double epoch = wall - steady;
    if (epoch < janitor->epoch - CLOCK_LEAP) {
        directory_wake_early(runtime, wall);
    }
    if (fabs(epoch - janitor->epoch) > CLOCK_LEAP) {
        janitor->epoch_since = steady;
    }
    janitor->epoch = epoch;
    if (epoch < runtime->epoch + CLOCK_LEAP || steady > janitor->epoch_since + LEAP_TRUSTED_AFTER) {
        runtime->epoch = epoch;
    }
}

bool janitor_tick(Runtime *runtime) {
    Janitor *janitor = runtime->janitor;
    double wall = runtime_wall(runtime), steady = runtime_steady(runtime);
    if (runtime->hurry_since < NEVER) {
        runtime->abandon = steady >= runtime->hurry_since + HURRY_SECONDS;
        return false;
    }
    watch_clock(janitor, wall, steady);
    /* A balancer may send no change to a degraded daemon, so none can be waited for. */
    if (store_failing(runtime->store) && steady >= janitor->probe_due) {
        store_probe(runtime->store, &(Error){0});
        janitor->probe_due = runtime_steady(runtime) + PROBE_EVERY;
    }
    for (Tenant *tenant; (tenant = directory_take_due(runtime, wall));) {
        chores_expire(tenant);
        directory_release(tenant);
    }
    return store_tidy(runtime->store, steady, replies_horizon(runtime));
}

/* Returns false once it is time to stop. */
static bool rest(Janitor *janitor, double seconds) {
    double until = clock_steady() + seconds;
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
    for (bool busy = false; rest(janitor, busy ? SHORT_TICK : TICK);) {
        busy = janitor_tick(janitor->runtime);
    }
    return NULL;
}

bool janitor_start(Runtime *runtime, bool thread) {
    Janitor *janitor = runtime->janitor = calloc(1, sizeof *janitor);
    if (!janitor) {
        return false;
    }
    janitor->runtime = runtime;
    janitor->epoch = runtime_wall(runtime) - runtime_steady(runtime);
    runtime->epoch = janitor->epoch;
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&janitor->changed, &steady);
    pthread_mutex_init(&janitor->lock, NULL);
    janitor->has_thread = thread && pthread_create(&janitor->thread, NULL, run, janitor) == 0;
    return janitor->has_thread == thread;
}

void janitor_stop(Runtime *runtime) {
    Janitor *janitor = runtime->janitor;
    if (janitor && janitor->has_thread) {
        pthread_mutex_lock(&janitor->lock);
        janitor->stopping = true;
        pthread_cond_broadcast(&janitor->changed);
        pthread_mutex_unlock(&janitor->lock);
        pthread_join(janitor->thread, NULL);
    }
    free(janitor);
    runtime->janitor = NULL;
}
