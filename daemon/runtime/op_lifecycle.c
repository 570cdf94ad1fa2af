/* Creating, cloning, importing, exporting and deleting a learner. */
#include <stdio.h>
#include <stdlib.h>

#include "engine/notices.h"
#include "engine/origin.h"
#include "runtime/checkpoints.h"
#include "runtime/directory.h"
#include "runtime/recovery.h"
#include "runtime/retention.h"
#include "runtime/rows.h"
#include "runtime/snapshot.h"

static const Operation op_copy_source, op_finish_clone;

static Status confirm(const Tenant *tenant, const Origin *sent, Error *error) {
    Slice field = origin_difference(sent, tenant->learner);
    if (field.size) {
        return error_set(error, STATUS_CONFLICT, "learner_exists",
                         "learner \"%s\" exists, and was created with another \"%.*s\"; delete it, "
                         "choose another name, or PATCH what is changeable",
                         tenant->name, SLICE_ARGS(field));
    }
    return STATUS_OK;
}

/* It comes while the name has no learner. So, like that of a deletion, it is the daemon's record,
 * which no snapshot carries. */
static void tell_arrival(Call *call, const Model *model, const char *how, Slice source) {
    notices_add(&call->result.effects, NOTICE_CHANGED, model->step, slice_of(""),
                "the learner was %s%.*s (%s, revision %u)", how, SLICE_ARGS(source),
                model->algorithm->name, model->algorithm->revision);
    rows_write_effects(call);
}

/* Takes `learner` over. A name gets a new id each time, for the rows of its last learner may not
 * all have gone. */
static Status install(Call *call, Tenant *tenant, Learner *learner, bool has_history) {
    const Model *model = learner->model;
    LearnerRow row = {.id = directory_new_id(tenant),
                      .name = slice_of(tenant->name),
                      .task = slice_of(task_names[model->setup.task]),
                      .algorithm = slice_of(model->algorithm->name),
                      .revision = model->algorithm->revision,
                      .due = NEVER};
    tenant->current = directory_summarise(&row);
    tenant->unreadable_id = 0;
    tenant->example_seconds = 0;
    change_add(&call->change, &(Write){WRITE_LEARNER, .learner = row});
    change_mark(&call->change, MARK_ALL);
    recovery_start_from(call, learner, has_history);
    retention_start_history(call);
    call->findings.created = true;
    return STATUS_OK;
}

static Status create(Call *call, Tenant *tenant, Error *error) {
    Origin origin = origin_unpack(buffer_slice(&call->packed));
    if (tenant->current.exists) {
        return confirm(tenant, &origin, error);
    }
    if (origin.source.size) {
        /* Holding one tenant at a time rules out deadlock: copy there, and then come back. */
        snprintf(call->then_name, sizeof call->then_name, "%.*s", (int)origin.source.size,
                 origin.source.data);
        call->then = &op_copy_source;
        return STATUS_OK;
    }
    Learner *learner;
    TRY(origin_create(&call->runtime->budget, &origin, &learner, error));
    tell_arrival(call, learner->model, "created", slice_of(""));
    return install(call, tenant, learner, false);
}

static Status write_source(Tenant *tenant, uint64_t checkpoint, Buffer *out, Error *error) {
    Past past = {0};
    if (checkpoint) {
        TRY(checkpoints_load(tenant, checkpoint, &past, error));
    } else if (!tenant->learner) {
        TRY(recovery_load(tenant, error)); /* which says that it is damaged */
    }
    Status status = snapshot_write(tenant, checkpoint ? past.learner : tenant->learner,
                                   past.samples, false, out, error);
    learner_destroy(past.learner);
    return status;
}

static Status copy_source(Call *call, Tenant *tenant, Error *error) {
    buffer_reset(&call->carried);
    call->then = &op_finish_clone;
    return write_source(tenant, origin_unpack(buffer_slice(&call->packed)).checkpoint,
                        &call->carried, error);
}

static Status export_for_clone(Call *call, Tenant *tenant, Error *error) {
    return write_source(tenant, call->args.id, &call->reply.body, error);
}

bool clone_wants_source(Call *call, uint64_t *checkpoint) {
    if (call->operation != &op_copy_source || call->error.status == STATUS_OK ||
        strcmp(call->error.code, "not_owner") != 0) {
        return false;
    }
    *checkpoint = origin_unpack(buffer_slice(&call->packed)).checkpoint;
    call->error.status = STATUS_OK;
    call_rewind(call);
    return true;
}

void clone_resume(Call *call, bool fetched) {
    call->retries = 0;
    if (fetched) {
        Buffer spare = call->carried;
        call->carried = call->reply.body;
        call->reply.body = spare;
        call->operation = &op_finish_clone;
        call_swap_names(call);
        call_rewind(call);
    }
}

static Status finish_clone(Call *call, Tenant *tenant, Error *error) {
    Origin origin = origin_unpack(buffer_slice(&call->packed));
    if (tenant->current.exists) {
        return confirm(tenant, &origin, error);
    }
    Learner *learner;
    TRY(snapshot_read(&call->runtime->budget, slice_of(tenant->name), buffer_slice(&call->carried),
                      &learner, &call->change, error));
    Status status = origin_adopt_clone(learner, &origin, error);
    if (status != STATUS_OK) {
        learner_destroy(learner);
        return status;
    }
    tell_arrival(call, learner->model, "cloned from ", origin.source);
    return install(call, tenant, learner, true);
}

static Status import(Call *call, Tenant *tenant, Error *error) {
    if (tenant->current.exists) {
        return error_set(error, STATUS_CONFLICT, "learner_exists",
                         "learner \"%s\" exists; delete it first, or import under another name",
                         tenant->name);
    }
    Learner *learner;
    TRY(snapshot_read(&call->runtime->budget, slice_of(tenant->name), call->args.snapshot, &learner,
                      &call->change, error));
    tell_arrival(call, learner->model, "imported", slice_of(""));
    return install(call, tenant, learner, true);
}

static Status export(Call *call, Tenant *tenant, Error *error) {
    return snapshot_write(tenant, tenant->learner, 0, true, &call->reply.body, error);
}

static Status inspect(Call *call, Tenant *tenant, Error *error) {
    (void)call, (void)tenant, (void)error;
    return STATUS_OK;
}

static Status delete_learner(Call *call, Tenant *tenant, Error *error) {
    (void)error;
    change_add(&call->change, &(Write){.kind = WRITE_DELETE_LEARNER});
    change_mark(&call->change, MARK_ALL);
    call->change.heavy = true;
    directory_set_learner(tenant, NULL);
    free(tenant->unfit);
    tenant->unfit = NULL;
    call->result.deadline = (Deadline){.due = NEVER};
    notices_add(&call->result.effects, NOTICE_CHANGED, tenant->current.step, slice_of(""),
                "the learner was deleted");
    tenant->current = (Summary){.id = tenant->current.id, .deadline = call->result.deadline};
    rows_write_effects(call);
    return STATUS_OK;
}

const Operation op_create = {create, OP_LOADS | OP_CHANGES | OP_ABSENT_OK};
static const Operation op_copy_source = {copy_source, OP_TRIES_LOAD};
static const Operation op_finish_clone = {finish_clone, OP_LOADS | OP_CHANGES | OP_ABSENT_OK};
const Operation op_import = {import, OP_CHANGES | OP_ABSENT_OK | OP_OUTLIVES};
const Operation op_export = {export, OP_LOADS};
const Operation op_export_for_clone = {export_for_clone, OP_TRIES_LOAD};
const Operation op_inspect = {inspect, OP_LOADS};
const Operation op_delete = {delete_learner, OP_CHANGES | OP_OUTLIVES | OP_FREES};
