#include "runtime/retention.h"

#include "runtime/recovery.h"

enum { UNDOS_KEPT = 3 };

/* The history goes a part at a time, so examples stay for at most a part longer than asked. */
static const double HISTORY_PARTS = 4, SHORTEST_INTERVAL = 0.1, CLOCK_TICK = 1e-3;

/* NaN if it takes none of the kind. */
static double interval_of(const Learner *learner, CheckpointKind kind) {
    if (kind == CHECKPOINT_SCHEDULED) {
        return learner_setting(learner, COMMON_CHECKPOINT_EVERY);
    }
    return retention_keeps_history(learner)
               ? fmax(learner_setting(learner, COMMON_KEEP_HISTORY) / HISTORY_PARTS,
                      SHORTEST_INTERVAL)
               : NAN;
}

static double next_multiple(double time, double interval) {
    return (floor(time / interval) + 1) * interval;
}

static void wake_by(Call *call, double time) {
    call->upkeep = call->upkeep == 0 || time < call->upkeep ? time : call->upkeep;
}

void retention_note_change(Call *call) {
    for (CheckpointKind kind = CHECKPOINT_HISTORY; kind <= CHECKPOINT_SCHEDULED; kind++) {
        double interval = interval_of(call->tenant->learner, kind);
        if (!isnan(interval)) {
            wake_by(call, next_multiple(runtime_wall(call->runtime), interval));
        }
    }
}

static void trim(Call *call, CheckpointKind kind, uint64_t kept) {
    change_add(&call->change, &(Write){WRITE_TRIM_CHECKPOINTS, .trimming = {kind, kept}});
    call->change.heavy = true;
}

void retention_start_history(Call *call) {
    Tenant *tenant = call->tenant;
    if (retention_keeps_history(tenant->learner)) {
        recovery_save_as_of(call, CHECKPOINT_HISTORY, tenant->current.seq + 1,
                            runtime_wall(call->runtime));
    }
}

void retention_end_history(Call *call) {
    trim(call, CHECKPOINT_HISTORY, 0);
}

void retention_trim_undos(Call *call) {
    trim(call, CHECKPOINT_UNDO, UNDOS_KEPT);
}

typedef struct {
    double now, keep;
    uint64_t newest[CHECKPOINT_KIND_COUNT]; /* the seq of each kind's */
    /* Of the history checkpoints: how many there are, how many of them are still needed, and when
     * that will next fall. The oldest is needed until the one after it is `keep` old. */
    uint64_t count, needed;
    double outdated;
} Census;

static bool count_checkpoint(const CheckpointRow *row, void *context) {
    Census *census = context;
    census->newest[row->kind] = row->seq;
    if (row->kind != CHECKPOINT_HISTORY) {
        return true;
    }
    if (census->count++ == 0 || row->time + census->keep <= census->now) {
        census->needed = 1;
        census->outdated = NEVER;
    } else {
        census->needed++;
        census->outdated = fmin(census->outdated, row->time + census->keep);
    }
    return true;
}

/* Nothing has changed since `due`, or this would have run first. So a checkpoint bears the time at
 * which it was owed, however late it is taken. */
static void take_if_owed(Call *call, CheckpointKind kind, double due, Census *census) {
    Tenant *tenant = call->tenant;
    double owed = next_multiple(due - CLOCK_TICK, interval_of(tenant->learner, kind));
    if (isnan(owed) || census->newest[kind] == tenant->current.seq) {
        return;
    }
    if (owed > census->now) {
        wake_by(call, owed);
        return;
    }
    recovery_save_as_of(call, kind, tenant->current.seq, owed);
    count_checkpoint(&(CheckpointRow){.kind = kind, .time = owed}, census);
    if (kind == CHECKPOINT_SCHEDULED) {
        trim(call, kind, (uint64_t)learner_setting(tenant->learner, COMMON_CHECKPOINT_KEEP));
    }
}

Status retention_run(Call *call, Error *error) {
    Tenant *tenant = call->tenant;
    double due = call->upkeep;
    Census census = {runtime_wall(call->runtime),
                     learner_setting(tenant->learner, COMMON_KEEP_HISTORY), .outdated = NEVER};
    if (due == 0 || due > census.now) {
        return STATUS_OK;
    }
    tenant_settle(tenant);
    TRY(store_list_checkpoints(call->runtime->store, tenant->current.id, count_checkpoint, &census,
                               error));
    call->upkeep = 0;
    take_if_owed(call, CHECKPOINT_HISTORY, due, &census);
    take_if_owed(call, CHECKPOINT_SCHEDULED, due, &census);
    if (census.needed < census.count) {
        trim(call, CHECKPOINT_HISTORY, census.needed);
    }
    if (census.outdated < NEVER) {
        wake_by(call, census.outdated);
    }
    return STATUS_OK;
}
