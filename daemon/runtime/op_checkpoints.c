/* Taking, listing, restoring and dropping checkpoints. */
#include "runtime/op_checkpoints.h"

#include <inttypes.h>

#include "base/json.h"
#include "runtime/recovery.h"

enum { UNDOS_KEPT = 3 };

static Status not_found(uint64_t id, Error *error) {
    return error_set(error, STATUS_NOT_FOUND, "unknown_checkpoint",
                     "there is no checkpoint %" PRIu64 "; GET .../checkpoints lists them", id);
}

void checkpoints_close_episodes(State *state) {
    while (state->episodes && episodes_count(state->episodes)) {
        state_drop_oldest_episode(state, NULL);
    }
}

/* An automatic checkpoint shares the live history. Thinning may since have folded its last
 * intervals into a later row, which it does not get, so they join its open interval instead. */
static Status reopen_interval(Learner *learner, State *state, Error *error) {
    Cursor row = learner_read(learner, READ_HISTORY_TOTAL, ARGS(INTEGER(state->samples)));
    if (cursor_next(&row) && cursor_integer(&row, 0) != state->samples) {
        Tally rest = state->metrics.all;
        rest.count = fmax(rest.count - fabs(cursor_real(&row, 1)), 0);
        for (int by = 0; by < PREDICTOR_COUNT; by++) {
            rest.sums[by].score -= cursor_real(&row, 2 + 2 * by);
            rest.sums[by].loss = fmax(rest.sums[by].loss - cursor_real(&row, 3 + 2 * by), 0);
        }
        state->metrics.interval = rest;
    }
    return cursor_close(&row, error);
}

Status checkpoints_load(Learner *learner, uint64_t id, State **state, uint64_t *samples,
                        Error *error) {
    *state = NULL;
    learner_settle(learner);
    Cursor row = learner_read(learner, READ_CHECKPOINT, ARGS(INTEGER(id)));
    Status status = cursor_next(&row)
                        ? recovery_read_checkpoint(learner->service, &row, state, error)
                        : not_found(id, error);
    *samples = status == STATUS_OK && slice_is(cursor_bytes(&row, 0), "auto") ? 0 : id;
    Status closed = cursor_close(&row, error);
    if (closed == STATUS_OK && *samples == 0 && status == STATUS_OK) {
        closed = reopen_interval(learner, *state, error);
    }
    if (closed != STATUS_OK) {
        state_destroy(*state);
        return closed;
    }
    if (status == STATUS_DAMAGED) {
        return error_set(error, STATUS_DAMAGED, "checkpoint_damaged",
                         "checkpoint %" PRIu64 " is damaged on disk; use another", id);
    }
    TRY(status);
    checkpoints_close_episodes(*state);
    return STATUS_OK;
}

static uint64_t save(Call *call, const char *kind, Slice label) {
    Learner *learner = call->learner;
    Buffer saved = {0};
    state_save(learner->state, &saved);
    uint64_t id =
        recovery_write_checkpoint(call, kind, label, buffer_slice(&saved), learner->current.seq);
    call->change.writes.failed |= saved.failed;
    buffer_finish(&saved);
    return id;
}

static void put_label(Slice label, Buffer *out) {
    json_key(out, "label");
    value_write_json(label.size ? value_text(label) : (Value){0}, out);
}

static Status take(Call *call, Learner *learner, Error *error) {
    (void)error;
    call->http_status = 201;
    json_open(&call->reply, '{');
    json_put_integer(&call->reply, "id", save(call, "user", buffer_slice(&call->packed)));
    json_put_integer(&call->reply, "step", learner->state->model->step);
    put_label(buffer_slice(&call->packed), &call->reply);
    json_close(&call->reply, '}');
    return STATUS_OK;
}

static Status list(Call *call, Learner *learner, Error *error) {
    Buffer *out = &call->reply;
    learner_settle(learner);
    json_open(out, '{');
    json_put_open(out, "checkpoints", '[');
    Cursor rows = learner_read(learner, READ_CHECKPOINTS, ARGS(INTEGER(0)));
    while (cursor_next(&rows)) {
        json_open(out, '{');
        json_put_integer(out, "id", cursor_integer(&rows, 0));
        json_put_string(out, "kind", cursor_bytes(&rows, 1));
        put_label(cursor_bytes(&rows, 2), out);
        json_put_integer(out, "step", cursor_integer(&rows, 3));
        json_put_number(out, "time", cursor_real(&rows, 4));
        json_put_integer(out, "bytes", cursor_integer(&rows, 5));
        json_close(out, '}');
    }
    json_close(out, ']');
    json_close(out, '}');
    return cursor_close(&rows, error);
}

static Status drop(Call *call, Learner *learner, Error *error) {
    uint64_t id = call->args.id;
    learner_settle(learner);
    Cursor row = learner_read(learner, READ_CHECKPOINTS, ARGS(INTEGER(id)));
    bool found = id && cursor_next(&row);
    bool automatic = found && slice_is(cursor_bytes(&row, 1), "auto");
    TRY(cursor_close(&row, error));
    if (!found) {
        return not_found(id, error);
    }
    if (automatic) {
        return error_set(error, STATUS_CONFLICT, "checkpoint_in_use",
                         "checkpoint %" PRIu64 " is automatic: recovery needs it, and it goes by "
                         "itself when newer ones replace it",
                         id);
    }
    call_write(call, DELETE_CHECKPOINT, ARGS(INTEGER(id)));
    call->change.heavy = true;
    call->http_status = 204;
    return STATUS_OK;
}

/* The ids stay, so their counts do. A damaged learner's are counted afresh. */
static Status carry_ledger(Learner *learner, State *state, Error *error) {
    state->frozen = learner->current.frozen;
    if (learner->state) {
        state->ledger = learner->state->ledger;
        return STATUS_OK;
    }
    Cursor row = learner_read(learner, READ_PENDING_COUNT, NO_ARGS);
    state->ledger.pending = cursor_next(&row) ? cursor_integer(&row, 0) : 0;
    return cursor_close(&row, error);
}

static Status restore(Call *call, Learner *learner, Error *error) {
    State *state;
    uint64_t samples;
    TRY(checkpoints_load(learner, call->args.id, &state, &samples, error));
    Status status = carry_ledger(learner, state, error);
    if (status != STATUS_OK) {
        state_destroy(state);
        return status;
    }
    json_open(&call->reply, '{');
    json_put_integer(&call->reply, "step", state->model->step);
    json_put_number(&call->reply, "undo",
                    learner->state ? (double)save(call, "undo", slice_of("")) : NAN);
    json_close(&call->reply, '}');

    const Arg *kept = ARGS(INTEGER(samples ? 0 : state->samples));
    call_write(call, DELETE_TRACES, kept);
    call_write(call, DELETE_HISTORY, kept);
    if (samples) {
        call_write(call, RESTORE_TRACES, ARGS(INTEGER(samples)));
        call_write(call, RESTORE_HISTORY, ARGS(INTEGER(samples)));
    }
    call_write(call, DELETE_OLD_UNDOS, ARGS(INTEGER(UNDOS_KEPT)));
    recovery_start_from(call, state, true);
    learner->damaged = false;
    learner->current.due = state->ledger.pending ? 0 : NEVER; /* pending_ttl may have changed */
    return STATUS_OK;
}

const Operation op_checkpoint = {take, OP_STATE | OP_CHANGES};
const Operation op_checkpoints = {list, 0};
const Operation op_drop_checkpoint = {drop, OP_CHANGES | OP_FREES};
const Operation op_restore = {restore, OP_TRIES_STATE | OP_CHANGES};
