/* Taking, listing, restoring and dropping checkpoints. */
#include <inttypes.h>

#include "runtime/checkpoints.h"
#include "runtime/recovery.h"
#include "runtime/replies.h"

enum { UNDOS_KEPT = 3 };

static Status take(Call *call, Tenant *tenant, Error *error) {
    (void)tenant, (void)error;
    call->findings.checkpoint = recovery_save(call, CHECKPOINT_USER, buffer_slice(&call->packed));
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
    bool found, automatic;
} Search;

static bool look_for(const CheckpointRow *row, void *context) {
    Search *search = context;
    search->found = row->id == search->id;
    search->automatic = row->kind == CHECKPOINT_AUTO;
    return !search->found;
}

static Status drop(Call *call, Tenant *tenant, Error *error) {
    Search search = {.id = call->args.id};
    tenant_settle(tenant);
    TRY(store_list_checkpoints(call->runtime->store, tenant->current.id, look_for, &search, error));
    if (!search.found) {
        return checkpoints_not_found(search.id, error);
    }
    if (search.automatic) {
        return error_set(error, STATUS_CONFLICT, "checkpoint_in_use",
                         "checkpoint %" PRIu64 " is automatic: recovery needs it, and it goes by "
                         "itself when newer ones replace it",
                         search.id);
    }
    change_add(&call->change, &(Write){WRITE_DROP_CHECKPOINT, .number = search.id});
    call->change.heavy = true;
    return STATUS_OK;
}

/* The ids stay, so their counts do. A damaged learner's are counted afresh. */
static Status carry_over(Tenant *tenant, Learner *restored, Error *error) {
    restored->frozen = tenant->current.frozen;
    if (tenant->learner) {
        restored->ledger = tenant->learner->ledger;
        return STATUS_OK;
    }
    return store_count_pending(tenant->runtime->store, tenant->current.id,
                               &restored->ledger.pending, error);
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
    change_add(change, &(Write){WRITE_TRIM_UNDOS, .number = UNDOS_KEPT});
    RestoreRow row = {tenant->current.seq + 1, past.seq, runtime_wall(call->runtime)};
    change_add(change, &(Write){WRITE_RESTORE, .restore = row});
    change_mark(change, MARK_ALL); /* it changes what every key says */
    recovery_start_from(call, past.learner, true);
    call->undoable = true;
    return STATUS_OK;
}

const Operation op_checkpoint = {take, OP_LOADS | OP_CHANGES};
const Operation op_checkpoints = {list, 0};
const Operation op_drop_checkpoint = {drop, OP_CHANGES | OP_FREES};
const Operation op_restore = {restore, OP_TRIES_LOAD | OP_CHANGES};
