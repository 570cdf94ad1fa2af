/* Sees a forgetting through: a turn at its tenant, the rebuild on a worker while calls go on, a
 * second turn, and then the scrubbing of the store. */
#include <stdlib.h>
#include <unistd.h>

#include "runtime/directory.h"
#include "runtime/dispatch.h"
#include "runtime/forgetting.h"
#include "runtime/parking.h"
#include "runtime/runtime.h"

/* The second turn holds the learner for about as long as the last round of catching up took. */
static const double SHORT_ROUND = 5e-3;
enum { MOST_ROUNDS = 32 };

/* How long the reply waits for a scrub that a reader holds up. */
enum { SCRUB_TRIES = 50, HELD_UP_MICROSECONDS = 100000, BETWEEN_STEPS_MICROSECONDS = 1000 };

typedef struct {
    Forgetting forgetting; /* first, so that it is the call's errand */
    Call *call;
    Tenant *tenant; /* a use of its own */
    void (*finished)(Call *call);
    Buffer late_rows;
    bool searched;
    /* A round goes as far as what had been committed when it began. */
    uint64_t goal;
    unsigned rounds;
    double round_start, last_round;
} Errand;

static void scrub(Job *job) {
    Call *call = CONTAINER_OF(job, Call, job);
    Runtime *runtime = call->runtime;
    uint64_t ticket = 0;
    ScrubProgress progress;
    for (unsigned tries = 0; (progress = store_scrub(runtime->store, &ticket)) != SCRUB_DONE &&
                             progress != SCRUB_FAILED && !runtime->abandon &&
                             tries < SCRUB_TRIES;) {
        tries = progress == SCRUB_HELD_UP ? tries + 1 : 0;
        usleep(tries ? HELD_UP_MICROSECONDS : BETWEEN_STEPS_MICROSECONDS);
    }
    call->unscrubbed = progress != SCRUB_DONE;
    call->finished(call);
}

static void submit_parked(Job *job) {
    Call *call = CONTAINER_OF(job, Call, job);
    directory_release(call->tenant);
    runtime_submit(call->runtime, call, true);
}

static bool erases(const Call *call) {
    Criterion criterion = {0};
    Codec codec = codec_reader(buffer_slice(&call->packed));
    criterion_codec(&criterion, &codec);
    return criterion_by_value(&criterion) && !criterion.dry_run;
}

static void on_ended(Call *call) {
    Errand *errand = call->errand;
    Runtime *runtime = call->runtime;
    Tenant *tenant = errand->tenant;
    Call *parked = parking_end(tenant);
    pthread_mutex_lock(&tenant->lock);
    double upkeep = tenant->durable.upkeep;
    pthread_mutex_unlock(&tenant->lock);
    if (upkeep && upkeep < tenant->due) {
        directory_set_due(tenant, upkeep); /* it was put off meanwhile */
    }
    for (Call *next; parked; parked = next) {
        next = parked->next;
        parked->job.run = submit_parked;
        pool_run(runtime->pool, &parked->job);
    }
    directory_release(tenant);
    call->finished = errand->finished;
    forgetting_finish(&errand->forgetting);
    buffer_finish(&errand->late_rows);
    free(errand);
    if (call->error.status == STATUS_OK && store_needs_scrubbing(runtime->store) && erases(call)) {
        call->job.run = scrub;
        pool_run(runtime->pool, &call->job);
    } else {
        call->finished(call);
    }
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

static Status advance(Errand *errand, bool *ready, Error *error) {
    Forgetting *forgetting = &errand->forgetting;
    TRY(errand->call->runtime->abandon ? error_stopping(error) : STATUS_OK);
    TRY(forgetting_search_late_rows(forgetting, errand->tenant, error));
    if (!errand->searched && criterion_by_value(&forgetting->criterion)) {
        return mentions_search(&forgetting->mentions, &errand->searched, error);
    }
    bool level;
    TRY(rebuild_advance(&forgetting->rebuild, errand->goal, &level, error));
    *ready = level && end_round(errand);
    return STATUS_OK;
}

/* A failure goes to the second turn too, which can tell whether another call caused it. */
static void work(Job *job) {
    Errand *errand = CONTAINER_OF(job, Call, job)->errand;
    Error *failure = &errand->forgetting.failure;
    bool ready = false;
    failure->status = advance(errand, &ready, failure);
    if (ready || failure->status != STATUS_OK) {
        call_rewind(errand->call);
        take_turn(errand, &op_end_forgetting, on_ended);
    } else {
        pool_run(errand->call->runtime->pool, job);
    }
}

static void on_begun(Call *call) {
    if (call->error.status != STATUS_OK || call->replayed) {
        on_ended(call);
        return;
    }
    start_round(call->errand);
    call->job.run = work;
    pool_run(call->runtime->pool, &call->job);
}

static Status conduct(Call *call, Tenant *tenant, Error *error) {
    Errand *errand = calloc(1, sizeof *errand);
    if (!errand) {
        return error_no_memory(error);
    }
    if (!parking_begin(call, &errand->late_rows)) {
        free(errand);
        return STATUS_OK;
    }
    errand->call = call;
    errand->tenant = tenant;
    errand->finished = call->finished;
    call->errand = errand;
    take_turn(errand, &op_begin_forgetting, on_begun);
    return STATUS_OK;
}

const Operation op_forget = {conduct, OP_CHANGES | OP_CONDUCTS};
