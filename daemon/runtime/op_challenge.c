/* Adds a challenger, which first learns the kept history while other calls go on. */
#include "engine/contest.h"
#include "runtime/errand.h"
#include "runtime/kept.h"
#include "runtime/retention.h"
#include "runtime/shortage.h"
#include "runtime/tutoring.h"

typedef struct {
    Tutoring tutoring;
    Error failure;
    /* What the first turn went by, and whether the second found it changed. */
    bool schooled, outdated;
    uint64_t heritage;
} Admission;

static void finish(void *state) {
    Admission *admission = state;
    tutoring_finish(&admission->tutoring);
    *admission = (Admission){0};
}

/* *schooled if the request adds a challenger that must learn the history. */
static Status admit(Call *call, Challenge *challenge, bool *schooled, Error *error) {
    const Learner *learner = call->tenant->learner;
    bool exists;
    TRY(contest_admit(learner, buffer_slice(&call->packed), challenge, &exists, error));
    *schooled =
        !exists && challenge->start == START_FROM_HISTORY && retention_keeps_history(learner);
    return STATUS_OK;
}

static Status begin(Call *call, Tenant *tenant, Error *error) {
    Admission *admission = call->errand;
    Learner *learner = tenant->learner;
    Challenge challenge;
    finish(admission); /* it may be a retry */
    TRY(admit(call, &challenge, &admission->schooled, error));
    if (!admission->schooled) {
        return STATUS_OK;
    }
    admission->heritage = challenge_heritage(learner->model);
    tenant->history_pinned = true;
    tenant_settle(tenant);
    admission->tutoring = (Tutoring){call->runtime, .owner = tenant->current.id};
    return tutoring_start(&admission->tutoring, &challenge, learner->model, NULL, error);
}

static bool advance(void *state, Tenant *tenant, uint64_t seq, bool *level) {
    Admission *admission = state;
    Error *failure = &admission->failure;
    Status status = tutoring_advance(&admission->tutoring, seq, level, failure);
    failure->status = status
                          ? status
                          : contest_check_room(admission->tutoring.tutor.heap.bytes,
                                               shortage_challenger_room(tenant->runtime), failure);
    return failure->status == STATUS_OK;
}

static Status catch_up(Admission *admission, Tenant *tenant, Error *error) {
    const Tutoring *tutoring = &admission->tutoring;
    CheckpointRow oldest;
    tenant_settle(tenant);
    TRY(kept_find_oldest(tenant->runtime, tenant->current.id, &oldest, error));
    if (tenant->current.id != tutoring->owner || oldest.id != tutoring->oldest.id) {
        return error_set(error, STATUS_CONFLICT, "history_changed",
                         "a restore, a deletion or a change of keep_history came in between, so "
                         "no challenger was added; send the request again");
    }
    for (bool level = false; !level && admission->failure.status == STATUS_OK;) {
        advance(admission, tenant, tenant->current.seq, &level);
    }
    if (admission->failure.status != STATUS_OK) {
        *error = admission->failure;
    }
    return admission->failure.status;
}

/* Between the turns, a namesake may have gone, or the champion have been replaced or changed. */
static Status check_current(Call *call, Admission *admission, Error *error) {
    Challenge challenge;
    bool schooled;
    TRY(admit(call, &challenge, &schooled, error));
    admission->outdated =
        schooled && (!admission->schooled ||
                     admission->heritage != challenge_heritage(call->tenant->learner->model));
    return admission->outdated
               ? error_set(error, STATUS_CONFLICT, "history_changed",
                           "the champion or its challengers kept changing meanwhile, so no "
                           "challenger was added; send the request again")
               : STATUS_OK;
}

static bool is_outdated(const void *state) {
    return ((const Admission *)state)->outdated;
}

static Status end(Call *call, Tenant *tenant, Error *error) {
    Admission *admission = call->errand;
    bool tutored = admission->tutoring.oldest.id;
    TRY(check_current(call, admission, error));
    TRY(tutored ? catch_up(admission, tenant, error) : STATUS_OK);
    call->args.command.tutor = tutored ? &admission->tutoring.tutor : NULL;
    Status status = op_challengers.run(call, tenant, error);
    call->args.command.tutor = NULL;
    if (status == STATUS_OK && tutored && call->findings.created) {
        retention_start_history(call); /* so that to forget a later example it need not be taught */
    }
    return status;
}

static const Operation BEGIN = {begin, OP_LOADS | OP_CHANGES | OP_PRELUDE},
                       END = {end, OP_LOADS | OP_CHANGES};

static Status conduct(Call *call, Tenant *tenant, Error *error) {
    static const ErrandKind KIND = {
        sizeof(Admission),          &BEGIN,          &END, .advance = advance,
        .is_outdated = is_outdated, .finish = finish};
    return errand_run(call, tenant, &KIND, error);
}

const Operation op_challenge = {conduct, OP_CHANGES | OP_CONDUCTS};
