/* Taking, listing, restoring and dropping checkpoints. */
#include <inttypes.h>

#include "data/timestamp.h"
#include "engine/notices.h"
#include "runtime/checkpoints.h"
#include "runtime/recovery.h"
#include "runtime/replies.h"
#include "runtime/retention.h"
#include "runtime/rows.h"

static Status take(Call *call, Tenant *tenant, Error *error) {
    (void)error;
    call->findings.checkpoint = recovery_save(call, CHECKPOINT_USER, buffer_slice(&call->packed));
    notices_add(&call->result.effects, NOTICE_CHANGED, tenant->current.step, slice_of(""),
                "checkpoint %" PRIu64 " was taken", call->findings.checkpoint);
    rows_write_effects(call);
    return STATUS_OK;
}

static bool add_listed(const CheckpointRow *row, void *rows) {
    CheckpointRow copy = *row;
    checkpoint_row_codec(&copy, &(Codec){.out = rows});
    return true;
}

static Status list(Call *call, Tenant *tenant, Error *error) {
    tenant_settle(tenant);
    return store_list_checkpoints(call->runtime->store, tenant->current.id, add_listed, &call->rows,
                                  error);
}

typedef struct {
    uint64_t id;
    bool found;
    CheckpointKind kind;
} Search;

static bool look_for(const CheckpointRow *row, void *context) {
    Search *search = context;
    search->found = row->id == search->id;
    search->kind = row->kind;
    return !search->found;
}

static Status drop(Call *call, Tenant *tenant, Error *error) {
    Search search = {.id = call->args.id};
    tenant_settle(tenant);
    TRY(store_list_checkpoints(call->runtime->store, tenant->current.id, look_for, &search, error));
    if (!search.found) {
        return checkpoints_not_found(search.id, error);
    }
    if (search.kind == CHECKPOINT_HISTORY) {
        return error_set(error, STATUS_CONFLICT, "checkpoint_in_use",
                         "checkpoint %" PRIu64 " holds up the kept history, and goes by itself; "
                         "lower params.keep_history to have it go sooner",
                         search.id);
    }
    if (search.kind == CHECKPOINT_AUTO) {
        return error_set(error, STATUS_CONFLICT, "checkpoint_in_use",
                         "checkpoint %" PRIu64 " is automatic: recovery needs it, and it goes by "
                         "itself when newer ones replace it",
                         search.id);
    }
    change_add(&call->change, &(Write){WRITE_DROP_CHECKPOINT, .number = search.id});
    notices_add(&call->result.effects, NOTICE_CHANGED, tenant->current.step, slice_of(""),
                "checkpoint %" PRIu64 " was deleted", search.id);
    rows_write_effects(call);
    call->change.heavy = true;
    return STATUS_OK;
}

static bool note_id(const PendingRow *row, void *context) {
    Learner *learner = context;
    Lateness *lateness = &learner->lateness;
    lateness->labels.held += row->labelled;
    if (learner_has_event_clock(learner) && timestamp_is_instant(row->time) &&
        (!lateness->timed || row->time > lateness->time)) {
        lateness->timed = true;
        lateness->time = row->time;
    }
    return true;
}

/* The ids stay, so their counts and their clock do. A damaged learner's are worked out afresh. */
static Status carry_over(Tenant *tenant, Learner *restored, Error *error) {
    restored->frozen = tenant->current.frozen;
    if (tenant->learner) {
        restored->ledger = tenant->learner->ledger;
        lateness_carry_over(&restored->lateness, &tenant->learner->lateness,
                            restored->ledger.pending > 0);
        restored->gaps.count = 0;
        return gaps_join(&tenant->learner->gaps, &(Gaps){0}, 0, &restored->heap, &restored->gaps)
                   ? STATUS_OK
                   : error_no_memory(error);
    }
    Store *store = tenant->runtime->store;
    TRY(store_count_pending(store, tenant->current.id, &restored->ledger.pending, error));
    restored->lateness.labels.held = 0;
    PendingRange range = {.labelled = !learner_has_event_clock(restored)};
    return store_scan_pending(store, tenant->current.id, range, note_id, restored, error);
}

static Status restore(Call *call, Tenant *tenant, Error *error) {
    Change *change = &call->change;
    Past past;
    TRY(checkpoints_load(tenant, call->args.id, &past, error));
    Status status = carry_over(tenant, past.learner, error);
    if (status == STATUS_OK && call->args.drop_keys) {
        status = replies_drop_undone(call, past.seq, error);
    }
    if (status != STATUS_OK) {
        learner_destroy(past.learner);
        return status;
    }
    if (tenant->learner) {
        call->findings.checkpoint = recovery_save(call, CHECKPOINT_UNDO, slice_of(""));
    }
    change_add(change, past.samples
                           ? &(Write){WRITE_RESTORE_SAMPLES, .number = past.samples}
                           : &(Write){WRITE_REWIND_SAMPLES, .number = past.learner->samples});
    uint64_t step = past.learner->model->step;
    change_add(change, &(Write){WRITE_REWIND_REPLACEMENTS, .number = step});
    notices_add(&call->result.effects, NOTICE_RESTORED, step, slice_of(""),
                "checkpoint %" PRIu64 " took it from step %" PRIu64 " to step %" PRIu64,
                call->args.id, tenant->current.step, step);
    rows_write_effects(call);
    retention_trim_undos(call);
    retention_end_history(call);
    RestoreRow row = {tenant->current.seq + 1, past.seq, runtime_wall(call->runtime)};
    change_add(change, &(Write){WRITE_RESTORE, .restore = row});
    change_mark(change, MARK_ALL); /* it changes what every key says */
    recovery_start_from(call, past.learner, true);
    retention_start_history(call);
    call->undoable = true;
    return STATUS_OK;
}

const Operation op_checkpoint = {take, OP_LOADS | OP_CHANGES};
const Operation op_checkpoints = {list, 0};
const Operation op_drop_checkpoint = {drop, OP_CHANGES | OP_FREES};
const Operation op_restore = {restore, OP_TRIES_LOAD | OP_CHANGES};
