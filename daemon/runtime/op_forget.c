/* Sees a forgetting through: its errand, and then the scrubbing of the store. */
#include <unistd.h>

#include "runtime/errand.h"
#include "runtime/forgetting.h"

/* How long the reply waits for a scrub that a reader holds up. */
enum { SCRUB_TRIES = 50, HELD_UP_MICROSECONDS = 100000, BETWEEN_STEPS_MICROSECONDS = 1000 };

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

static bool erases(const Call *call) {
    Criterion criterion = {0};
    Codec codec = codec_reader(buffer_slice(&call->packed));
    criterion_codec(&criterion, &codec);
    return criterion_by_value(&criterion) && !criterion.dry_run;
}

static void afterwards(Call *call) {
    Runtime *runtime = call->runtime;
    if (call->error.status == STATUS_OK && store_needs_scrubbing(runtime->store) && erases(call)) {
        call->job.run = scrub;
        pool_run(runtime->pool, &call->job);
    } else {
        call->unvacuumed = call->error.status == STATUS_OK && runtime->cluster && erases(call);
        call->finished(call);
    }
}

static Status search_or_rebuild(Forgetting *forgetting, Tenant *tenant, uint64_t seq, bool *level,
                                Error *error) {
    TRY(tenant->runtime->abandon ? error_stopping(error) : STATUS_OK);
    TRY(forgetting_search_late_rows(forgetting, tenant, error));
    return !forgetting->searched && criterion_by_value(&forgetting->criterion)
               ? mentions_search(&forgetting->mentions, &forgetting->searched, error)
               : rebuild_advance(&forgetting->rebuild, seq, level, error);
}

static bool advance(void *forgetting, Tenant *tenant, uint64_t seq, bool *level) {
    Error *failure = &((Forgetting *)forgetting)->failure;
    failure->status = search_or_rebuild(forgetting, tenant, seq, level, failure);
    return failure->status == STATUS_OK;
}

static void finish(void *forgetting) {
    forgetting_finish(forgetting);
}

static Status conduct(Call *call, Tenant *tenant, Error *error) {
    static const ErrandKind KIND = {
        sizeof(Forgetting), &op_begin_forgetting, &op_end_forgetting,      .reads_late_rows = true,
        .advance = advance, .finish = finish,     .afterwards = afterwards};
    return errand_run(call, tenant, &KIND, error);
}

const Operation op_forget = {conduct, OP_CHANGES | OP_CONDUCTS};
