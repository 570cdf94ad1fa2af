/* The operations that hand a command to the engine. */
#include "runtime/op_commands.h"

#include "engine/engine.h"
#include "runtime/retention.h"
#include "runtime/rows.h"
#include "runtime/shortage.h"

/* A long backlog ends in steps of about this length, so that calls get their turn meanwhile. */
static const double EXPIRY_SECONDS = 4e-3;
enum { FIRST_EXPIRY_STEP = 16, LARGEST_EXPIRY_STEP = 256 };

static Status run(Call *call, Tenant *tenant, Error *error) {
    const Command *command = &call->args.command;
    Circumstances circumstances = {.now = call->operation->flags & OP_CHANGES || command->timed
                                              ? runtime_wall(call->runtime)
                                              : 0,
                                   .abandon = &call->runtime->abandon,
                                   .challenger_room = shortage_challenger_room(call->runtime)};
    if (engine_names_ids(tenant->learner, command) || command->kind == COMMAND_EXPIRE ||
        (command->timed && command->kind != COMMAND_PREDICT)) {
        TRY(rows_fetch(call, command, &circumstances.fetched, error));
    }
    Status status = engine_run(tenant->learner, command, &circumstances, &call->result, error);
    call->example = call->result.example;
    TRY(status);
    rows_write_effects(call);
    call->findings.answers = buffer_slice(&call->result.answers);
    return STATUS_OK;
}

static Status learn(Call *call, Tenant *tenant, Error *error) {
    call->undoable = true;
    return run(call, tenant, error);
}

static Status patch(Call *call, Tenant *tenant, Error *error) {
    Definition change = {0};
    Codec codec = codec_reader(call->args.command.packed);
    definition_codec(&change, &codec);
    /* A restore keeps `frozen` as it is. */
    call->undoable = change.params.count || change.default_y.shape || change.inputs.size ||
                     call->args.command.closure != CLASSES_KEEP || call->args.command.timed;
    bool had_history = retention_keeps_history(tenant->learner);
    TRY(run(call, tenant, error));
    if (had_history && !retention_keeps_history(tenant->learner)) {
        retention_end_history(call);
    } else if (!had_history) {
        retention_start_history(call);
    }
    tenant->shortage = (Shortage){0};
    return STATUS_OK;
}

static Status change_challengers(Call *call, Tenant *tenant, Error *error) {
    TRY(run(call, tenant, error));
    call->undoable = call->result.changed;
    call->findings.created = call->result.changed && call->args.command.kind == COMMAND_CHALLENGE;
    tenant->shortage = (Shortage){0};
    return STATUS_OK;
}

static Status expire(Call *call, Tenant *tenant, Error *error) {
    uint32_t step = tenant->expiry_step ? tenant->expiry_step : FIRST_EXPIRY_STEP;
    uint64_t before = learner_waiting(tenant->learner);
    call->args.command = (Command){.kind = COMMAND_EXPIRE, .count = step};
    tenant_settle(tenant);
    double start = runtime_steady(call->runtime);
    TRY(run(call, tenant, error));
    double seconds = runtime_steady(call->runtime) - start;
    if (seconds > EXPIRY_SECONDS) {
        step = (step + 1) / 2;
    } else if (before - learner_waiting(tenant->learner) == step && step < LARGEST_EXPIRY_STEP) {
        step *= 2;
    }
    tenant->expiry_step = step;
    return STATUS_OK;
}

/* The checkpoints come first, since they are of the learner as it was when they fell due. */
static Status keep_up(Call *call, Tenant *tenant, Error *error) {
    uint64_t step = tenant->learner->model->step;
    TRY(tenant->history_pinned ? STATUS_OK : retention_run(call, error));
    TRY(tenant->current.frozen ? STATUS_OK : expire(call, tenant, error));
    call->runtime->steps += tenant->learner->model->step - step;
    return STATUS_OK;
}

enum { LEARNING = OP_LOADS | OP_CHANGES | OP_LEARNS };

const Operation op_predict = {run, OP_LOADS | OP_BRIEF | OP_PREDICTS};
const Operation op_predict_and_hold = {run, LEARNING | OP_GROWS};
const Operation op_update = {learn, LEARNING | OP_GROWS | OP_BRIEF | OP_YIELDS};
const Operation op_update_late = {learn, LEARNING | OP_GROWS | OP_YIELDS};
const Operation op_act = {learn, LEARNING | OP_GROWS | OP_BRIEF};
const Operation op_drop_pending = {run, LEARNING | OP_FREES};
const Operation op_patch = {patch, OP_LOADS | OP_CHANGES};
const Operation op_challengers = {change_challengers, OP_LOADS | OP_CHANGES};
const Operation op_expire = {keep_up, OP_LOADS | OP_CHANGES};
