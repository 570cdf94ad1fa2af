#include "runtime/dispatch.h"

#include <sched.h>

#include "runtime/directory.h"
#include "runtime/execute.h"
#include "runtime/replicas.h"
#include "runtime/slots.h"

enum { MOST_RETRIES = 3, FLUSH_EVERY = 32 };

static const double PATIENCE_SECONDS = 1e-3;

bool dispatch_find(Call *call) {
    unsigned flags = call->operation->flags;
    bool make = flags & OP_ABSENT_OK || (flags & OP_OUTLIVES && call->args.key.size);
    if (directory_acquire(call->runtime, call->name, make, &call->tenant, &call->error) !=
        STATUS_OK) {
        call->finished(call);
        return false;
    }
    return true;
}

static void submit_again(Job *job) {
    Call *call = CONTAINER_OF(job, Call, job);
    if (dispatch_find(call)) {
        dispatch_call(call, true);
    }
}

static void run_again(Call *call) {
    call_rewind(call);
    call->job.run = submit_again;
    pool_run(call->runtime->pool, &call->job);
}

static void finish(Call *call, const Error *failure) {
    /* What a call only read is sound if the learner is still this node's now. */
    Error lapse;
    if (!failure && !call->wrote &&
        slots_admit(call->runtime, call->tenant->slot, &lapse) != STATUS_OK) {
        failure = &lapse;
        call->retries = MOST_RETRIES;
    }
    directory_release(call->tenant);
    /* A call that wrote nothing itself only saw what has since been rolled back. */
    bool retry = failure && !call->wrote && call->retries++ < MOST_RETRIES;
    bool onward = !failure && call->error.status == STATUS_OK && call->then;
    if (!retry && !onward) {
        if (failure) {
            call->error = *failure;
            call->example = NONE;
        }
        call->finished(call);
        return;
    }
    if (onward) {
        call->operation = call->then;
        call_swap_names(call);
    }
    run_again(call);
}

static void run_on_replica(Job *job);

static void send_to_replica(Call *call) {
    call->job.run = run_on_replica;
    pool_run(call->runtime->pool, &call->job);
}

/* Takes the first waiting prediction out of the queue, if a replica is free for it. */
static void offer_replica(Tenant *tenant) {
    pthread_mutex_lock(&tenant->lock);
    Call *before = NULL, *call = replicas_one_is_free(tenant) ? tenant->first : NULL;
    for (; call && !replicas_lend(call); call = call->next) {
        before = call;
    }
    if (call) {
        *(before ? &before->next : &tenant->first) = call->next;
        tenant->last = tenant->last == call ? before : tenant->last;
    }
    pthread_mutex_unlock(&tenant->lock);
    if (call) {
        send_to_replica(call);
    }
}

static void run_on_replica(Job *job) {
    Call *call = CONTAINER_OF(job, Call, job);
    bool answered = replicas_answer(call);
    offer_replica(call->tenant);
    if (answered) {
        call->runtime->replica_calls++;
        finish(call, NULL);
    } else {
        directory_release(call->tenant);
        run_again(call);
    }
}

static void on_committed(Change *change, CommitOutcome outcome, const Error *failure) {
    Call *call = CONTAINER_OF(change, Call, change);
    Tenant *tenant = call->tenant;
    if (outcome == COMMIT_DONE && !change_is_empty(change)) {
        directory_set_durable(tenant, &call->summary);
        replicas_note_commit(call);
        for (NoticeKind kind = 0; call->error.status == STATUS_OK && kind < NOTICE_KIND_COUNT;
             kind++) {
            if (call->notices[kind]) {
                call->runtime->notices[kind] += call->notices[kind];
            }
        }
    } else if (outcome == COMMIT_UNKNOWN) {
        call->unknown = call->wrote;
        tenant->uncertain = true;
    }
    if (outcome != COMMIT_DONE) {
        /* Its timer, and perhaps its listing, are wrong until a call has rolled it back. */
        directory_set_due(tenant, 0);
    }
    /* The slot may have moved; or the change may yet arrive, or be visible and not replicated. */
    if (outcome == COMMIT_UNKNOWN || (failure && failure->status == STATUS_UNAVAILABLE)) {
        slots_lose(tenant);
    }
    tenant->channel.queued--;
    finish(call, failure);
}

/* Returns true if the call has nothing to wait for. Otherwise it now belongs to the store. */
static bool execute_and_queue(Call *call, bool may_block) {
    Channel *channel = &call->tenant->channel;
    call->change.channel = channel;
    call->change.finished = on_committed;
    execute_call(call, may_block);
    /* In this order: the store sets `failed` before `queued` comes down. */
    if (change_is_empty(&call->change) && channel->queued == 0 && !channel->failed) {
        return true;
    }
    channel->queued++;
    store_submit(call->runtime->store, &call->change);
    return false;
}

/* Takes the next waiting call, or lets go of the tenant if there is none. */
static Call *next_or_let_go(Tenant *tenant) {
    pthread_mutex_lock(&tenant->lock);
    Call *call = tenant->first;
    tenant->first = call ? call->next : NULL;
    tenant->holder = call ? HELD_LONG : HELD_BY_NONE;
    pthread_mutex_unlock(&tenant->lock);
    return call;
}

/* Whoever starts this has made the tenant HELD_LONG, and hands over a use of it. */
static void drain(Job *job) {
    Tenant *tenant = CONTAINER_OF(job, Tenant, drain);
    Store *store = tenant->runtime->store;
    Call *call = next_or_let_go(tenant);
    for (unsigned served = 1; call; served++) {
        bool brief = execute_is_brief(call);
        if (!brief && served > 1) {
            store_flush(store, false); /* earlier calls should not wait for a long one */
        }
        bool copied = replicas_prepare(call), changes = call->operation->flags & OP_CHANGES;
        if (copied) {
            offer_replica(tenant);
        }
        if (execute_and_queue(call, true)) {
            finish(call, NULL);
        }
        if (copied && changes) {
            replicas_drop_unused(tenant);
        }
        call = next_or_let_go(tenant);
        if (call && served % FLUSH_EVERY == 0) {
            store_flush(store, false);
        }
    }
    directory_release(tenant);
    store_flush(store, true);
}

static void enqueue(Tenant *tenant, Call *call) {
    call->next = NULL;
    *(tenant->first ? &tenant->last->next : &tenant->first) = call;
    tenant->last = call;
}

static void start_drain(Tenant *tenant, bool here) {
    tenant->drain.run = drain;
    if (here) {
        drain(&tenant->drain);
    } else {
        pool_run(tenant->runtime->pool, &tenant->drain);
    }
}

/* Another serving thread's step ends sooner than a worker could be woken, and once one call has
 * gone to a worker, those after it must queue behind it. So this waits a little for a brief holder.
 */
static void await_brief_holder(Tenant *tenant) {
    double deadline =
        tenant->holder == HELD_BRIEFLY ? runtime_steady(tenant->runtime) + PATIENCE_SECONDS : 0;
    while (tenant->holder == HELD_BRIEFLY && runtime_steady(tenant->runtime) < deadline) {
        pthread_mutex_unlock(&tenant->lock);
        sched_yield();
        pthread_mutex_lock(&tenant->lock);
    }
}

void dispatch_call(Call *call, bool may_block) {
    Tenant *tenant = call->tenant;
    pthread_mutex_lock(&tenant->lock);
    if (tenant->holder != HELD_BY_NONE && replicas_lend(call)) {
        bool here = may_block || replicas_is_brief(call);
        pthread_mutex_unlock(&tenant->lock);
        if (here) {
            run_on_replica(&call->job);
        } else {
            send_to_replica(call);
        }
        return;
    }
    if (tenant->holder != HELD_BY_NONE) {
        replicas_note_wait(call);
    }
    /* The call can finish, and give up its use of the tenant, while this thread still holds it. */
    directory_retain(tenant);
    await_brief_holder(tenant);
    bool vacant = tenant->holder == HELD_BY_NONE;
    bool brief = vacant && !may_block && execute_is_brief(call);
    if (!brief) {
        enqueue(tenant, call);
    }
    if (vacant) {
        tenant->holder = brief ? HELD_BRIEFLY : HELD_LONG;
    }
    pthread_mutex_unlock(&tenant->lock);

    if (brief) {
        bool answered = execute_and_queue(call, false);
        dispatch_hand_back(tenant, NULL);
        if (answered) {
            finish(call, NULL);
        }
    } else if (vacant) {
        start_drain(tenant, may_block);
    } else {
        offer_replica(tenant); /* one may have come free during the wait */
        directory_release(tenant);
    }
}

void dispatch_hand_back(Tenant *tenant, Call *first) {
    pthread_mutex_lock(&tenant->lock);
    if (first) {
        first->next = tenant->first;
        tenant->last = tenant->first ? tenant->last : first;
        tenant->first = first;
    }
    bool waiting = tenant->first;
    tenant->holder = waiting ? HELD_LONG : HELD_BY_NONE;
    pthread_mutex_unlock(&tenant->lock);
    if (waiting) {
        start_drain(tenant, false);
    } else {
        directory_release(tenant);
    }
}
