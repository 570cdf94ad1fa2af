#include "runtime/checkpoints.h"

#include <inttypes.h>

#include "base/maths.h"
#include "engine/samples.h"
#include "runtime/history.h"
#include "runtime/recovery.h"

Status checkpoints_not_found(uint64_t id, Error *error) {
    return error_set(error, STATUS_NOT_FOUND, "unknown_checkpoint",
                     "there is no checkpoint %" PRIu64 "; GET .../checkpoints lists them", id);
}

typedef struct {
    uint64_t up_to;
    HistoryRow total; /* with the ordinal of the last row in it */
} Totalling;

static bool add_up(const HistoryRow *row, void *context) {
    Totalling *totalling = context;
    if (row->ordinal > totalling->up_to) {
        return false;
    }
    totalling->total.ordinal = row->ordinal;
    for (size_t i = 0; i < HISTORY_SUMS; i++) {
        totalling->total.sums[i] =
            maths_clamp(totalling->total.sums[i] + row->sums[i], -1e300, 1e300);
    }
    return true;
}

/* An automatic checkpoint shares the live history. Thinning may since have folded its last
 * intervals into a later row, which it does not get, so they join its open interval instead. */
static Status reopen_interval(Tenant *tenant, Learner *learner, Error *error) {
    Totalling totalling = {.up_to = learner->samples};
    TRY(store_read_history(tenant->runtime->store, tenant->current.id,
                           (SampleRange){.to = INT64_MAX}, add_up, &totalling, error));
    if (totalling.total.ordinal != learner->samples) {
        Tally sampled = history_tally(&totalling.total);
        samples_reopen(learner, &sampled);
    }
    return STATUS_OK;
}

Status checkpoints_load(Tenant *tenant, uint64_t id, Past *past, Error *error) {
    CheckpointRow about = {0};
    *past = (Past){0};
    tenant_settle(tenant);
    Status status = recovery_read_checkpoint(tenant->runtime, tenant->current.id, id,
                                             &past->learner, &about, error);
    if (status == STATUS_NOT_FOUND) {
        return checkpoints_not_found(id, error);
    }
    if (status == STATUS_DAMAGED && about.id) {
        return error_set(error, STATUS_DAMAGED, "checkpoint_damaged",
                         "checkpoint %" PRIu64 " is damaged on disk; use another", id);
    }
    if (status == STATUS_NEWER) {
        error_prefix(error, "checkpoint %" PRIu64 ": ", id);
    }
    TRY(status);
    past->seq = about.seq;
    past->samples = about.kind == CHECKPOINT_AUTO ? 0 : id;
    learner_close_episodes(past->learner);
    status = past->samples ? STATUS_OK : reopen_interval(tenant, past->learner, error);
    if (status != STATUS_OK) {
        learner_destroy(past->learner);
    }
    return status;
}
