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
} Admission;

static void finish(void *state) {
    Admission *admission = state;
    tutoring_finish(&admission->tutoring);
    *admission = (Admission){0};
}

static Status begin(Call *call, Tenant *tenant, Error *error) {
    Admission *admission = call->errand;
    Learner *learner = tenant->learner;
    Challenge challenge;
    bool exists;
    finish(admission); /* it may be a retry */
    TRY(contest_admit(learner, buffer_slice(&call->packed), &challenge, &exists, error));
    if (exists || challenge.start != START_FROM_HISTORY || !retention_keeps_history(learner)) {
        return STATUS_OK;
    }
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

static Status end(Call *call, Tenant *tenant, Error *error) {
    Admission *admission = call->errand;
    bool tutored = admission->tutoring.oldest.id;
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
    static const ErrandKind KIND = {sizeof(Admission), &BEGIN, &END, .advance = advance,
                                    .finish = finish};
    return errand_run(call, tenant, &KIND, error);
}

const Operation op_challenge = {conduct, OP_CHANGES | OP_CONDUCTS};
