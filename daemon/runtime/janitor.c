#include "runtime/janitor.h"

#include <stdlib.h>

#include "runtime/chores.h"
#include "runtime/directory.h"
#include "runtime/footprint.h"
#include "runtime/replies.h"
#include "runtime/routine.h"

/* The short tick leaves the store to others between two steps of a long job. */
static const double TICK = 0.1, SHORT_TICK = 0.002, PROBE_EVERY = 1;

/* For some turns after a learner has had to give way, memory is measured more often. */
static const double CROWDED_TICK = 0.01;
enum { CROWDED_TURNS = 100 };

/* Many learners may fall due at once, and each must be loaded. */
enum { MOST_CHORES = 64 };

/* How long calls may go on once the daemon is stopping. */
static const double HURRY_SECONDS = 2;

/* The wall clock has been set if it moves this far against the steady one. Keys go by a leap ahead
 * only once it has lasted. */
static const double CLOCK_LEAP = 2, LEAP_TRUSTED_AFTER = 3600;

typedef struct Janitor {
    Runtime *runtime;
    double probe_due;
    double epoch, epoch_since; /* the wall clock less the steady one, and when it last leapt */
    Footprint footprint;
    uint64_t unloads, calm_turns;
    Routine routine, weighing;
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
    for (Tenant *tenant;
         runtime->chores < MOST_CHORES && (tenant = directory_take_due(runtime, wall));) {
        chores_expire(tenant);
        directory_release(tenant);
    }
    bool backlog = runtime->chores >= MOST_CHORES;
    return store_tidy(runtime->store, steady, replies_horizon(runtime)) || backlog;
}

static double turn(void *context) {
    return janitor_tick(context) ? SHORT_TICK : TICK;
}

/* It has a thread of its own, since the other waits for the store, often just when memory is
 * changing hands. */
static double weigh(void *context) {
    Janitor *janitor = context;
    Runtime *runtime = janitor->runtime;
    size_t overhead = footprint_measure(&janitor->footprint, &runtime->budget);
    /* The only learner would just be loaded again. */
    runtime->budget.overhead = runtime->loaded > 1 ? overhead : 0;
    budget_make_room(&runtime->budget, 0);
    uint64_t unloads = runtime->unloads;
    janitor->calm_turns = unloads == janitor->unloads ? janitor->calm_turns + 1 : 0;
    janitor->unloads = unloads;
    return janitor->calm_turns < CROWDED_TURNS ? CROWDED_TICK : TICK;
}

bool janitor_start(Runtime *runtime, bool thread) {
    Janitor *janitor = runtime->janitor = calloc(1, sizeof *janitor);
    if (!janitor) {
        return false;
    }
    janitor->runtime = runtime;
    janitor->epoch = runtime_wall(runtime) - runtime_steady(runtime);
    runtime->epoch = janitor->epoch;
    routine_init(&janitor->routine, turn, runtime);
    janitor->calm_turns = CROWDED_TURNS;
    routine_init(&janitor->weighing, weigh, janitor);
    return !thread ||
           (routine_start(&janitor->routine, TICK) && routine_start(&janitor->weighing, TICK));
}

void janitor_stop(Runtime *runtime) {
    if (runtime->janitor) {
        routine_stop(&runtime->janitor->routine);
        routine_stop(&runtime->janitor->weighing);
    }
    free(runtime->janitor);
    runtime->janitor = NULL;
}
