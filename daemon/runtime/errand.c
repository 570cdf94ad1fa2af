#include "runtime/errand.h"

#include <stdlib.h>

#include "runtime/directory.h"
#include "runtime/dispatch.h"
#include "runtime/parking.h"
#include "runtime/runtime.h"
#include "runtime/slots.h"

/* The second turn holds the learner for about as long as the last round of catching up took. */
static const double SHORT_ROUND = 5e-3;
enum { MOST_ROUNDS = 32, MOST_RESTARTS = 3 };

typedef struct {
    const ErrandKind *kind;
    Call *call;
    Tenant *tenant; /* a use of its own */
    void (*finished)(Call *call);
    Buffer late_rows;
    /* A round goes as far as what had been committed when it began. */
    uint64_t goal;
    unsigned rounds, restarts;
    double round_start, last_round;
    max_align_t state[];
} Errand;

static Errand *errand_of(const Call *call) {
    return CONTAINER_OF(call->errand, Errand, state);
}

static void submit_parked(Job *job) {
    Call *call = CONTAINER_OF(job, Call, job);
    directory_release(call->tenant);
    runtime_submit(call->runtime, call, true);
}

static void on_ended(Call *call) {
    Errand *errand = errand_of(call);
    const ErrandKind *kind = errand->kind;
    Runtime *runtime = call->runtime;
    Tenant *tenant = errand->tenant;
    Call *parked = parking_end(tenant);
    pthread_mutex_lock(&tenant->lock);
    double upkeep = tenant->durable.upkeep;
    pthread_mutex_unlock(&tenant->lock);
    if (upkeep > 0 && upkeep < tenant->due) {
        directory_set_due(tenant, upkeep); /* it was put off meanwhile */
    }
    for (Call *next; parked; parked = next) {
        next = parked->next;
        parked->job.run = submit_parked;
        pool_run(runtime->pool, &parked->job);
    }
    directory_release(tenant);
    call->finished = errand->finished;
    kind->finish(errand->state);
    buffer_finish(&errand->late_rows);
    free(errand);
    (kind->afterwards ? kind->afterwards : call->finished)(call);
}

static void take_turn(Errand *errand, const Operation *operation, void (*finished)(Call *call)) {
    Call *call = errand->call;
    call->operation = operation;
    call->finished = finished;
    call->retries = 0;
    call->tenant = errand->tenant;
    directory_retain(errand->tenant);
    dispatch_call(call, false);
}

static void start_round(Errand *errand) {
    Tenant *tenant = errand->tenant;
    pthread_mutex_lock(&tenant->lock);
    errand->goal = tenant->durable.seq;
    pthread_mutex_unlock(&tenant->lock);
    errand->round_start = runtime_steady(tenant->runtime);
}

/* Returns whether it is near enough for the second turn. If updates come as fast as they are
 * relearned, they must wait for one round, or predictions would have to. */
static bool end_round(Errand *errand) {
    double seconds = runtime_steady(errand->tenant->runtime) - errand->round_start;
    if (seconds < SHORT_ROUND || ++errand->rounds == MOST_ROUNDS) {
        return true;
    }
    if (errand->rounds > 1 && seconds > errand->last_round / 2) {
        errand->tenant->catching_up = true;
    }
    errand->last_round = seconds;
    start_round(errand);
    return false;
}

static void on_begun(Call *call);

static void on_second_turn(Call *call) {
    Errand *errand = errand_of(call);
    const ErrandKind *kind = errand->kind;
    if (call->error.status == STATUS_CONFLICT && kind->is_outdated &&
        kind->is_outdated(errand->state) && errand->restarts++ < MOST_RESTARTS) {
        errand->rounds = 0;
        call_rewind(call);
        take_turn(errand, kind->begin, on_begun);
    } else {
        on_ended(call);
    }
}

static void work(Job *job) {
    Errand *errand = errand_of(CONTAINER_OF(job, Call, job));
    bool level = false;
    /* The second turn refuses if the slot has gone. But a lease may yet be renewed. */
    if (slots_has_gone(errand->tenant) ||
        !errand->kind->advance(errand->state, errand->tenant, errand->goal, &level) ||
        (level && end_round(errand))) {
        call_rewind(errand->call);
        take_turn(errand, errand->kind->end, on_second_turn);
    } else {
        pool_run(errand->call->runtime->pool, job);
    }
}

static void on_begun(Call *call) {
    if (call->error.status != STATUS_OK || call->replayed) {
        on_ended(call);
        return;
    }
    start_round(errand_of(call));
    call->job.run = work;
    pool_run(call->runtime->pool, &call->job);
}

Status errand_run(Call *call, Tenant *tenant, const ErrandKind *kind, Error *error) {
    Errand *errand = calloc(1, sizeof *errand + kind->size);
    if (!errand) {
        return error_no_memory(error);
    }
    if (!parking_begin(call, kind->reads_late_rows ? &errand->late_rows : NULL)) {
        free(errand);
        return STATUS_OK;
    }
    errand->kind = kind;
    errand->call = call;
    errand->tenant = tenant;
    errand->finished = call->finished;
    call->errand = errand->state;
    take_turn(errand, kind->begin, on_begun);
    return STATUS_OK;
}
