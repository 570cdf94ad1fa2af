/* Gives each learner to one call at a time, and answers each call once what it saw is durable. */
#include "runtime/dispatch.h"

#include <sched.h>

#include "base/clock.h"
#include "runtime/directory.h"
#include "runtime/execute.h"
#include "runtime/janitor.h"

enum { MOST_RETRIES = 3, FLUSH_EVERY = 32 };

static const double PATIENCE_SECONDS = 1e-3;

static void submit_again(Job *job) {
    Call *call = CONTAINER_OF(job, Call, job);
    service_submit(call->service, call, true);
}

static void finish(Call *call, const Error *failure) {
    directory_release(call->learner);
    if (call->charged) {
        budget_give(&call->service->budget, call->charged);
        call->charged = 0;
    }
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
        char name[sizeof call->name];
        memcpy(name, call->name, sizeof name);
        memcpy(call->name, call->then_name, sizeof name);
        memcpy(call->then_name, name, sizeof name);
    }
    buffer_reset(&call->reply);
    change_reset(&call->change);
    call->example = NONE;
    call->replayed = false;
    call->job.run = submit_again;
    pool_run(call->service->pool, &call->job);
}

static void on_committed(Change *change, const Error *failure) {
    Call *call = CONTAINER_OF(change, Call, change);
    Learner *learner = call->learner;
    if (!failure && call->wrote) {
        pthread_mutex_lock(&learner->lock);
        learner->durable = call->summary;
        pthread_mutex_unlock(&learner->lock);
    }
    learner->channel.queued--;
    finish(call, failure);
}

/* Returns true if the call has nothing to wait for. Otherwise it now belongs to the store. */
static bool execute_and_queue(Call *call, bool may_block) {
    Channel *channel = &call->learner->channel;
    call->change.channel = channel;
    call->change.done = on_committed;
    execute_call(call, may_block);
    /* In this order: the store sets `failed` before `queued` comes down. */
    if (change_is_empty(&call->change) && channel->queued == 0 && !channel->failed) {
        return true;
    }
    channel->queued++;
    store_submit(call->service->store, &call->change);
    return false;
}

/* Takes the next waiting call, or lets go of the learner if there is none. */
static Call *next_or_let_go(Learner *learner) {
    pthread_mutex_lock(&learner->lock);
    Call *call = learner->first;
    learner->first = call ? call->next : NULL;
    learner->holder = call ? HELD_LONG : HELD_BY_NONE;
    pthread_mutex_unlock(&learner->lock);
    return call;
}

/* Whoever starts this has made the learner HELD_LONG, and hands over a use of it. */
static void drain(Job *job) {
    Learner *learner = CONTAINER_OF(job, Learner, drain);
    Store *store = learner->service->store;
    Call *call = next_or_let_go(learner);
    for (unsigned served = 1; call; served++) {
        bool brief = execute_is_brief(call);
        if (!brief && served > 1) {
            store_flush(store, false); /* earlier calls should not wait for a long one */
        }
        if (execute_and_queue(call, true)) {
            finish(call, NULL);
        }
        call = next_or_let_go(learner);
        if (call && served % FLUSH_EVERY == 0) {
            store_flush(store, false);
        }
    }
    directory_release(learner);
    store_flush(store, true);
}

static void enqueue(Learner *learner, Call *call) {
    call->next = NULL;
    *(learner->first ? &learner->last->next : &learner->first) = call;
    learner->last = call;
}

static void start_drain(Learner *learner, bool here) {
    learner->drain.run = drain;
    if (here) {
        drain(&learner->drain);
    } else {
        pool_run(learner->service->pool, &learner->drain);
    }
}

/* Another serving thread's step ends sooner than a worker could be woken, and once one call has
 * gone to a worker, those after it must queue behind it. So this waits a little for a brief holder.
 */
static void lock_after_brief_holder(Learner *learner) {
    pthread_mutex_lock(&learner->lock);
    double deadline = learner->holder == HELD_BRIEFLY ? clock_steady() + PATIENCE_SECONDS : 0;
    while (learner->holder == HELD_BRIEFLY && clock_steady() < deadline) {
        pthread_mutex_unlock(&learner->lock);
        sched_yield();
        pthread_mutex_lock(&learner->lock);
    }
}

void dispatch_call(Call *call, bool may_block) {
    Learner *learner = call->learner;
    /* The call can finish, and give up its use of the learner, while this thread still holds it. */
    directory_retain(learner);
    lock_after_brief_holder(learner);
    bool vacant = learner->holder == HELD_BY_NONE;
    bool brief = vacant && !may_block && execute_is_brief(call);
    if (!brief) {
        enqueue(learner, call);
    }
    if (vacant) {
        learner->holder = brief ? HELD_BRIEFLY : HELD_LONG;
    }
    pthread_mutex_unlock(&learner->lock);

    bool waiting = vacant;
    if (brief) {
        bool answered = execute_and_queue(call, false);
        pthread_mutex_lock(&learner->lock);
        waiting = learner->first;
        learner->holder = waiting ? HELD_LONG : HELD_BY_NONE;
        pthread_mutex_unlock(&learner->lock);
        if (answered) {
            finish(call, NULL);
        }
    }
    if (waiting) {
        start_drain(learner, may_block);
    } else {
        directory_release(learner);
    }
}

void service_submit(Service *service, Call *call, bool may_block) {
    unsigned flags = call->operation->flags;
    bool make = flags & OP_ABSENT_OK || (flags & OP_OUTLIVES && call->args.key.size);
    call->service = service;
    if (directory_acquire(service, call->name, make, &call->learner, &call->error) != STATUS_OK) {
        call->finished(call);
        return;
    }
    /* Whatever has expired goes first, so that the call cannot see it. */
    if (call->learner->due < NEVER && call->learner->due <= clock_wall()) {
        janitor_sweep(call->learner);
    }
    dispatch_call(call, may_block);
}
