#include "runtime/execute.h"

#include <stdio.h>

#include "engine/expiry.h"
#include "runtime/directory.h"
#include "runtime/parking.h"
#include "runtime/recovery.h"
#include "runtime/replicas.h"
#include "runtime/replies.h"
#include "runtime/retention.h"
#include "runtime/shortage.h"
#include "runtime/slots.h"

static const double CHECKPOINT_PAUSE = 10;

static bool has_key(const Call *call) {
    return call->args.key.size && call->operation->flags & OP_CHANGES;
}

bool execute_is_brief(const Call *call) {
    const Tenant *tenant = call->tenant;
    bool changes = call->operation->flags & OP_CHANGES;
    return call->operation->flags & OP_BRIEF && tenant->learner && !tenant->channel.failed &&
           (!has_key(call) || replies_is_new(call)) &&
           call->args.command.count * tenant->example_seconds < BRIEF_SECONDS &&
           !replicas_are_wanted(call) &&
           !(changes && (tenant->wants_checkpoint || store_failing(call->runtime->store)));
}

/* After a commit that was not done, memory may be ahead of the store, and the store is right. */
static Status roll_back_if_failed(Tenant *tenant, Error *error) {
    if (!tenant->channel.failed) {
        return STATUS_OK;
    }
    tenant_settle(tenant);
    directory_set_learner(tenant, NULL);
    /* In a cluster the slot is taken anew instead, which reads it again. */
    if (tenant->uncertain && !tenant->runtime->cluster) {
        TRY(directory_read_durable(tenant, error));
        tenant->uncertain = false;
    }
    pthread_mutex_lock(&tenant->lock);
    tenant->current = tenant->durable;
    pthread_mutex_unlock(&tenant->lock);
    tenant->checkpoint_after = runtime_steady(tenant->runtime) + CHECKPOINT_PAUSE;
    tenant->channel.failed = false;
    return STATUS_OK;
}

static Status load(Tenant *tenant, unsigned flags, Error *error) {
    if (tenant->learner || !tenant->current.exists || !(flags & (OP_LOADS | OP_TRIES_LOAD))) {
        return STATUS_OK;
    }
    Status status = recovery_load(tenant, error);
    return status == STATUS_DAMAGED && flags & OP_TRIES_LOAD ? STATUS_OK : status;
}

static Status admit(Call *call, bool may_block, Error *error) {
    Tenant *tenant = call->tenant;
    Store *store = call->runtime->store;
    unsigned flags = call->operation->flags;
    if (may_block) {
        if (!tenant->learner) {
            tenant_settle(tenant);
        }
        TRY(roll_back_if_failed(tenant, error));
    }
    if (!(flags & OP_UNLEASED)) {
        TRY(slots_admit(call->runtime, tenant->slot, error));
    }
    if (has_key(call)) {
        TRY(replies_find(call, error));
        if (call->replayed) {
            /* More retries may follow, and only a loaded learner has its keys at hand. */
            (void)load(tenant, flags & OP_LEARNS ? flags : 0, &(Error){0});
            return STATUS_OK;
        }
    }
    if (!tenant->current.exists && !(flags & OP_ABSENT_OK)) {
        return directory_not_found(tenant->name, error);
    }
    if (flags & OP_LEARNS && tenant->current.frozen) {
        return error_set(
            error, STATUS_UNAVAILABLE, "frozen",
            "learner \"%s\" is frozen; retry later, or PATCH it with {\"frozen\": false}",
            tenant->name);
    }
    /* Refusing here spares the learner a change that would only have to be undone. */
    if (may_block && flags & OP_CHANGES && !(flags & OP_FREES) && store_failing(store)) {
        TRY(store_probe(store, error));
    }
    return load(tenant, flags, error);
}

/* A promotion changes it, and so does a restore to before one. */
static void summarise_algorithm(Call *call, const Algorithm *algorithm) {
    Summary *summary = &call->tenant->current;
    if (algorithm->revision != summary->revision ||
        strcmp(algorithm->name, summary->algorithm) != 0) {
        LearnerRow row = {.algorithm = slice_of(algorithm->name), .revision = algorithm->revision};
        change_add(&call->change, &(Write){WRITE_ALGORITHM, .learner = row});
        snprintf(summary->algorithm, sizeof summary->algorithm, "%s", algorithm->name);
        summary->revision = algorithm->revision;
    }
}

static void summarise_quality(const Learner *learner, Summary *summary) {
    const Earnings *earnings = learner->earnings;
    const LossWatch *watch = &learner->loss_watch;
    summary->scored = earnings ? earnings->all.tails.count > 0 : watch->count > 0;
    summary->quality = earnings ? (Quality){.score = earnings->lately} : watch->quality;
    summary->below_baseline = earnings ? earnings->below_baseline : watch->below_baseline;
}

/* Brings the summary, and the learner's row, into line with what the operation did. */
static void summarise(Call *call) {
    const Learner *learner = call->tenant->learner;
    Summary *summary = &call->tenant->current;
    Deadline deadline = call->result.deadline;
    if (!learner) {
        return;
    }
    if (call->result.events.size) {
        retention_note_change(call);
    }
    if (learner->frozen != summary->frozen || deadline.due != summary->deadline.due ||
        deadline.behind_since != summary->deadline.behind_since ||
        call->upkeep != summary->upkeep) {
        LearnerRow row = {.frozen = learner->frozen,
                          .due = deadline.due,
                          .behind_since = deadline.behind_since,
                          .upkeep = call->upkeep};
        change_add(&call->change, &(Write){WRITE_STATUS, .learner = row});
    }
    if (call->result.changed) {
        summarise_algorithm(call, learner->model->algorithm);
    }
    summary->step = learner->model->step;
    summary->frozen = learner->frozen;
    summary->deadline = deadline;
    summary->upkeep = call->upkeep;
    summarise_quality(learner, summary);
    summary->seq += call->result.events.size > 0;
}

static Status run_and_present(Call *call, Demand *demand, Error *error) {
    Tenant *tenant = call->tenant;
    TRY(call->operation->run(call, tenant, error));
    if (call->result.changed) {
        TRY(shortage_check(call, demand, error));
    }
    summarise(call);
    if (call->rows.failed || call->result.events.failed) {
        return error_no_memory(error);
    }
    if (call->present && !call->then && !(call->operation->flags & OP_PRELUDE)) {
        call->findings.learner = tenant->learner;
        call->findings.rows = buffer_slice(&call->rows);
        TRY(call->present(call, &call->findings, error));
        if (has_key(call)) {
            replies_keep(call, tenant->current.seq);
        }
    }
    return call->reply.body.failed || call->change.writes.failed ? error_no_memory(error)
                                                                 : STATUS_OK;
}

static void account(Call *call, uint64_t steps, double seconds) {
    Tenant *tenant = call->tenant;
    if (call->operation->flags & OP_BRIEF) {
        tenant->example_seconds = example_cost(tenant->example_seconds, call, seconds);
    }
    replicas_account(call, seconds);
    if (call->operation->flags & OP_LEARNS) {
        call->runtime->steps += steps;
    }
    if (call->change.entry.size) {
        recovery_account(tenant, seconds, call->change.entry.size);
    }
}

static Status run(Call *call, Error *error) {
    Tenant *tenant = call->tenant;
    Summary before = tenant->current;
    Demand demand;
    call->args.command.packed = buffer_slice(&call->packed);
    call->findings = (Findings){0};
    call->result.deadline = before.deadline;
    call->upkeep = before.upkeep;
    call->result.changed = call->undoable = false;
    TRY(shortage_admit(call, &demand, error));
    double start = runtime_steady(call->runtime);
    Status status = run_and_present(call, &demand, error);
    if (status != STATUS_OK) {
        tenant->current = before;
        if (call->result.changed) {
            directory_set_learner(tenant, NULL); /* the next call loads it as it was */
            shortage_note(tenant, &demand);
        }
        return status;
    }
    call->change.entry = buffer_slice(&call->result.events);
    account(call, tenant->current.step - before.step, runtime_steady(call->runtime) - start);
    return STATUS_OK;
}

static double next_expiry(const Tenant *tenant) {
    Deadline deadline = tenant->current.deadline;
    if (tenant->current.frozen || tenant->unfit || deadline.due >= NEVER) {
        return NEVER;
    }
    return tenant->learner ? expiry_due(tenant->learner, deadline, runtime_wall(tenant->runtime))
                           : deadline.due;
}

static double next_due(const Tenant *tenant) {
    double upkeep = tenant->current.upkeep, expiry = next_expiry(tenant);
    return upkeep > 0 && upkeep < expiry && !tenant->unfit && !tenant->history_pinned ? upkeep
                                                                                      : expiry;
}

void execute_call(Call *call, bool may_block) {
    Tenant *tenant = call->tenant;
    Change *change = &call->change;
    call->then = NULL;
    call->error.status = admit(call, may_block, &call->error);
    uint64_t checkpoints = tenant->current.last_checkpoint;
    if (call->error.status == STATUS_OK && !call->replayed) {
        call->error.status = run(call, &call->error);
    }
    if (call->error.status != STATUS_OK) {
        change_reset(change);
    }
    if (tenant->rebuilding) {
        parking_note_rows(tenant, change);
    }
    /* All that a reading call writes is an alarm, and it must not fail for the sake of that. */
    call->wrote = call->operation->flags & OP_CHANGES && !change_is_empty(change);
    change->frees = call->wrote && call->operation->flags & OP_FREES;
    if (may_block && tenant->wants_checkpoint) {
        if (runtime_steady(call->runtime) >= tenant->checkpoint_after && !call->runtime->abandon) {
            recovery_checkpoint(call);
        }
        tenant->wants_checkpoint = false;
    }
    /* Last, or it would take the parts that this call has stored. */
    if (tenant->current.last_checkpoint > checkpoints && change->writes.size) {
        change_add(change, &(Write){WRITE_DROP_PARTS, .number = tenant->current.last_checkpoint});
    }
    tenant_sign(tenant, change);
    change->seq = tenant->current.seq;
    change->step = tenant->current.step;
    call->summary = tenant->current;
    directory_set_due(tenant, next_due(tenant));
}
