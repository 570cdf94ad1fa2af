#include "runtime/execute.h"

#include "base/clock.h"
#include "runtime/directory.h"
#include "runtime/recovery.h"
#include "runtime/replies.h"
#include "runtime/samples.h"

static const double BRIEF_SECONDS = 300e-6, CHECKPOINT_PAUSE = 10;

/* A checkpoint is one blob, and SQLite's hold a billion bytes. */
enum { LARGEST_LEARNER = 900 << 20 };

static bool has_key(const Call *call) {
    return call->args.key.size && call->operation->flags & OP_CHANGES;
}

bool execute_is_brief(const Call *call) {
    const Learner *learner = call->learner;
    bool changes = call->operation->flags & OP_CHANGES;
    return call->operation->flags & OP_BRIEF && learner->state && !learner->channel.failed &&
           !has_key(call) && call->args.count * learner->example_seconds < BRIEF_SECONDS &&
           !(changes && (learner->wants_checkpoint || store_failing(call->service->store)));
}

/* After a failed commit, memory is ahead of the disk, and the disk is right. */
static void roll_back_if_failed(Learner *learner) {
    if (!learner->channel.failed) {
        return;
    }
    learner_settle(learner);
    learner_set_state(learner, NULL);
    pthread_mutex_lock(&learner->lock);
    learner->current = learner->durable;
    pthread_mutex_unlock(&learner->lock);
    learner->checkpoint_after = clock_steady() + CHECKPOINT_PAUSE;
    learner->channel.failed = false;
}

static Status load(Learner *learner, unsigned flags, Error *error) {
    if (learner->state || !learner->current.exists || !(flags & (OP_STATE | OP_TRIES_STATE))) {
        return STATUS_OK;
    }
    Status status = recovery_load(learner, error);
    return status == STATUS_DAMAGED && flags & OP_TRIES_STATE ? STATUS_OK : status;
}

static Status admit(Call *call, bool may_block, Error *error) {
    Learner *learner = call->learner;
    unsigned flags = call->operation->flags;
    if (may_block) {
        if (!learner->state) {
            learner_settle(learner);
        }
        roll_back_if_failed(learner);
    }
    if (has_key(call)) {
        TRY(replies_find(call, error));
        if (call->replayed) {
            return STATUS_OK;
        }
    }
    if (!learner->current.exists && !(flags & OP_ABSENT_OK)) {
        return directory_not_found(learner->name, error);
    }
    if (flags & OP_LEARNS && learner->current.frozen) {
        return error_set(
            error, STATUS_UNAVAILABLE, "frozen",
            "learner \"%s\" is frozen; retry later, or PATCH it with {\"frozen\": false}",
            learner->name);
    }
    /* Refusing here spares the model a change that would only have to be undone. */
    if (may_block && flags & OP_CHANGES && !(flags & OP_FREES) &&
        store_failing(call->service->store)) {
        TRY(store_probe(call->service->store, error));
    }
    return load(learner, flags, error);
}

/* Brings the learner's row and samples into line with what the operation did. */
static Status conclude(Call *call, const Summary *before, uint64_t samples, Error *error) {
    Learner *learner = call->learner;
    Summary *now = &learner->current;
    if (learner->state) {
        if (learner->touched && learner->state->heap.bytes > LARGEST_LEARNER) {
            return error_set(error, STATUS_FULL, "learner_too_large",
                             "a learner holds at most %d MiB; use fewer features, inputs or open "
                             "episodes",
                             LARGEST_LEARNER >> 20);
        }
        now->step = learner->state->model->step;
        now->frozen = learner->state->frozen;
        if (call->operation->flags & OP_LEARNS && learner->state->samples != samples) {
            samples_thin(learner->state, samples, &call->change);
        }
    }
    if (now->exists && (now->frozen != before->frozen || now->due != before->due)) {
        call_write(call, WRITE_LEARNER_STATUS, ARGS(INTEGER(now->frozen), REAL(now->due)));
    }
    if (has_key(call) && !call->then) {
        replies_keep(call);
    }
    return change_failed(&call->change) ? error_no_memory(error) : STATUS_OK;
}

static Status run(Call *call, Error *error) {
    Learner *learner = call->learner;
    Summary before = learner->current;
    uint64_t samples = learner->state ? learner->state->samples : 0;
    double start = clock_steady();
    learner->touched = false;
    Status status = call->operation->run(call, learner, error);
    if (status == STATUS_OK) {
        status =
            call->reply.failed ? error_no_memory(error) : conclude(call, &before, samples, error);
    }
    if (status != STATUS_OK) {
        learner->current = before;
        if (learner->touched) {
            learner_set_state(learner, NULL); /* the next call loads it as it was */
        }
        return status;
    }
    double seconds = clock_steady() - start;
    if (call->operation->flags & OP_BRIEF && call->args.count) {
        /* It rises slowly, since one slow call usually means that the thread was preempted. */
        double each = seconds / call->args.count, known = learner->example_seconds;
        learner->example_seconds = known == 0 || each < known ? each : fmin(each, 2 * known);
    }
    if (call->operation->flags & OP_LEARNS) {
        call->service->steps += learner->current.step - before.step;
    }
    if (call->change.entry.size) {
        call->change.seq = ++learner->current.seq;
        call->change.step = learner->current.step;
        recovery_account(learner, seconds, call->change.entry.size);
    }
    return STATUS_OK;
}

void execute_call(Call *call, bool may_block) {
    Learner *learner = call->learner;
    call->then = NULL;
    call->error.status = admit(call, may_block, &call->error);
    if (call->error.status == STATUS_OK && !call->replayed) {
        call->error.status = run(call, &call->error);
    }
    if (call->error.status != STATUS_OK) {
        change_reset(&call->change);
    }
    call->wrote = !change_is_empty(&call->change);
    if (may_block && learner->wants_checkpoint) {
        if (learner->state && clock_steady() >= learner->checkpoint_after &&
            !store_failing(call->service->store)) {
            recovery_checkpoint(call);
        }
        learner->wants_checkpoint = false;
    }
    call->summary = learner->current;
    learner->due = learner->current.frozen || learner->damaged ? NEVER : learner->current.due;
}
