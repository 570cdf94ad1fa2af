#include "runtime/replicas.h"

#include <sched.h>
#include <stdlib.h>

#include "engine/engine.h"
#include "engine/events.h"

/* About what it takes to save a learner and load it again. */
static const double COPY_SECONDS = 200e-6, COPY_SECONDS_PER_BYTE = 3e-9;

/* What an example is taken to cost, until some have been timed. */
static const double FIRST_LEARNING_SECONDS = 100e-6;

/* A wait is worth a replica once it is this long, and this many times as long as the copying. The
 * second pair is for a change that no prediction is yet known to wait for. */
static const double LONG_SECONDS = 5e-3, LEAST_GAIN = 2;
static const double LONG_SECONDS_UNASKED = 50e-3, LEAST_GAIN_UNASKED = 20;

/* A learner's replicas take at most one part in this many of the budget, and only of its first
 * half. One that is this far behind, in bytes or in time, has not been needed lately. */
enum { BUDGET_SHARE = 8, BACKLOG_BYTES = 64 * 1024 };
static const double BACKLOG_SECONDS = 5e-3;

/* Journal entries that a replica has yet to replay. They are charged to no budget, since making
 * room would take tenants' locks. */
typedef struct {
    Buffer entries;
    double seconds; /* what they took the learner */
} Backlog;

struct Replica {
    /* Guarded by the tenant's lock. */
    Replica *next;
    bool lent, retired; /* one that is both is in no list, and its borrower frees it */
    bool used;
    Backlog backlog;
    /* The borrower's. */
    Learner *learner;
    double example_seconds;
};

static void destroy_all(Replica *replicas) {
    for (Replica *next; replicas; replicas = next) {
        next = replicas->next;
        learner_destroy(replicas->learner);
        buffer_finish(&replicas->backlog.entries);
        free(replicas);
    }
}

/* Takes it out of its list, and adds it to *doomed unless it is lent. */
static void retire(Replica **at, Replica **doomed) {
    Replica *replica = *at;
    *at = replica->next;
    replica->retired = true;
    replica->next = replica->lent ? NULL : *doomed;
    *doomed = replica->lent ? *doomed : replica;
}

static void drop(Tenant *tenant, bool used_too) {
    Replica *doomed = NULL;
    pthread_mutex_lock(&tenant->lock);
    for (Replica **at = &tenant->replicas; *at;) {
        if (used_too || !(*at)->used) {
            retire(at, &doomed);
        } else {
            at = &(*at)->next;
        }
    }
    pthread_mutex_unlock(&tenant->lock);
    destroy_all(doomed);
}

void replicas_drop(Tenant *tenant) {
    drop(tenant, true);
}

void replicas_drop_unused(Tenant *tenant) {
    drop(tenant, false);
}

static bool queue_entry(Backlog *backlog, const Call *call) {
    backlog->seconds += call->seconds;
    if (backlog->seconds > BACKLOG_SECONDS ||
        backlog->entries.size + call->change.entry.size > BACKLOG_BYTES) {
        return false;
    }
    buffer_add_slice(&backlog->entries, call->change.entry);
    return !backlog->entries.failed;
}

void replicas_note_commit(const Call *call) {
    Tenant *tenant = call->tenant;
    Replica *doomed = NULL;
    pthread_mutex_lock(&tenant->lock);
    for (Replica **at = &tenant->replicas; *at && call->change.entry.size;) {
        if (queue_entry(&(*at)->backlog, call)) {
            at = &(*at)->next;
        } else {
            retire(at, &doomed);
        }
    }
    pthread_mutex_unlock(&tenant->lock);
    destroy_all(doomed);
}

static bool only_predicts(const Call *call) {
    return call->operation->flags & OP_PREDICTS;
}

static double copy_seconds(const Tenant *tenant) {
    return COPY_SECONDS + (double)tenant->learner->heap.bytes * COPY_SECONDS_PER_BYTE;
}

bool replicas_are_wanted(const Call *call) {
    const Tenant *tenant = call->tenant;
    return only_predicts(call) && tenant->learner &&
           tenant->crowding > LONG_SECONDS + LEAST_GAIN * copy_seconds(tenant);
}

void replicas_account(Call *call, double seconds) {
    Tenant *tenant = call->tenant;
    uint32_t count = call->args.command.count;
    call->seconds = seconds;
    if (call->operation->flags & OP_LEARNS && count) {
        tenant->learning_seconds = (float)(seconds / count);
    }
    /* A replica would have to make each change too, so changes count against having one. */
    double waited = tenant->waited ? atomic_exchange(&tenant->waited, 0) : 0;
    double gain = waited * tenant->example_seconds - (call->change.entry.size ? 2 * seconds : 0);
    tenant->crowding = (float)fmax(tenant->crowding + gain, 0);
}

static size_t count_replicas(Tenant *tenant) {
    size_t count = 0;
    pthread_mutex_lock(&tenant->lock);
    for (const Replica *each = tenant->replicas; each; each = each->next) {
        count++;
    }
    pthread_mutex_unlock(&tenant->lock);
    return count;
}

static size_t count_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static bool has_room(const Tenant *tenant, size_t replicas) {
    const Budget *budget = &tenant->runtime->budget;
    size_t bytes = tenant->learner->heap.bytes;
    return replicas * bytes <= budget->limit / BUDGET_SHARE &&
           budget->used + 2 * bytes <= budget->limit / 2;
}

/* Makes one more, unless it has `most`. */
static bool make(Tenant *tenant, size_t most) {
    if (most == 0 || !has_room(tenant, 1)) {
        return false;
    }
    tenant_settle(tenant);
    size_t count = count_replicas(tenant);
    Replica *replica = count < most && has_room(tenant, count + 1) && !tenant->channel.failed
                           ? calloc(1, sizeof *replica)
                           : NULL;
    if (!replica) {
        return false;
    }
    Buffer saved = {.budget = &tenant->runtime->budget};
    learner_save(tenant->learner, &saved);
    bool made = !saved.failed && learner_load(&tenant->runtime->budget, buffer_slice(&saved),
                                              &replica->learner, &(Error){0}) == STATUS_OK;
    buffer_finish(&saved);
    if (!made) {
        destroy_all(replica);
        return false;
    }
    learner_forget_names(tenant->learner); /* the copy has none for the next entry to refer to */
    replica->example_seconds = tenant->example_seconds;
    pthread_mutex_lock(&tenant->lock);
    replica->next = tenant->replicas;
    tenant->replicas = replica;
    pthread_mutex_unlock(&tenant->lock);
    return true;
}

/* Waiting for the last commit would keep a feed from learning one batch while it stores another,
 * so that is done only for predictions that are known to come. */
static bool is_worth_covering(const Call *call) {
    Tenant *tenant = call->tenant;
    double each = tenant->learning_seconds > 0 ? tenant->learning_seconds : FIRST_LEARNING_SECONDS;
    double seconds = call->args.command.count * each;
    if (seconds < LONG_SECONDS) {
        return false;
    }
    return atomic_exchange(&tenant->asked, false)
               ? seconds >= LEAST_GAIN * copy_seconds(tenant)
               : seconds >= fmax(LONG_SECONDS_UNASKED, LEAST_GAIN_UNASKED * copy_seconds(tenant)) &&
                     tenant->channel.queued == 0;
}

bool replicas_prepare(const Call *call) {
    Tenant *tenant = call->tenant;
    if (replicas_are_wanted(call)) {
        tenant->crowding = 0;
        return make(tenant, count_cores() - 1);
    }
    return tenant->learner && call->operation->flags & OP_LEARNS && is_worth_covering(call) &&
           make(tenant, 1);
}

void replicas_note_wait(const Call *call) {
    if (only_predicts(call)) {
        call->tenant->waited += call->args.command.count;
        call->tenant->asked = true;
    }
}

/* Not if the store may hold more than was reported, or ids must expire first. */
static bool may_answer(const Tenant *tenant) {
    return !tenant->channel.failed && !(tenant->expiring && tenant->durable.deadline.due < NEVER);
}

static Replica *find_free(const Tenant *tenant) {
    Replica *replica = tenant->replicas;
    while (replica && replica->lent) {
        replica = replica->next;
    }
    return replica && may_answer(tenant) ? replica : NULL;
}

bool replicas_one_is_free(const Tenant *tenant) {
    return find_free(tenant);
}

bool replicas_lend(Call *call) {
    Tenant *tenant = call->tenant;
    Replica *replica = only_predicts(call) ? find_free(tenant) : NULL;
    if (!replica) {
        return false;
    }
    replica->lent = replica->used = true;
    tenant->asked = true;
    call->replica = replica;
    return true;
}

bool replicas_is_brief(const Call *call) {
    const Replica *replica = call->replica;
    return replica->backlog.seconds + call->args.command.count * replica->example_seconds <
           BRIEF_SECONDS;
}

static bool catch_up(Tenant *tenant, Replica *replica) {
    pthread_mutex_lock(&tenant->lock);
    bool sound = !replica->retired && may_answer(tenant);
    Buffer entries = replica->backlog.entries;
    replica->backlog = (Backlog){0};
    pthread_mutex_unlock(&tenant->lock);
    sound = sound &&
            (entries.size == 0 || events_replay(&tenant->runtime->budget, buffer_slice(&entries),
                                                &replica->learner, &(Error){0}) == STATUS_OK);
    buffer_finish(&entries);
    return sound;
}

/* Its watch on the inputs sees only some predictions, so its alarms are left to the learner. */
static Status predict(Call *call, Learner *learner, Error *error) {
    Command *command = &call->args.command;
    command->packed = buffer_slice(&call->packed);
    Circumstances circumstances = {.now = command->timed ? runtime_wall(call->runtime) : 0,
                                   .abandon = &call->runtime->abandon};
    Status status = engine_run(learner, command, &circumstances, &call->result, error);
    call->example = call->result.example;
    TRY(status);
    call->findings = (Findings){learner, .answers = buffer_slice(&call->result.answers)};
    TRY(call->present(call, &call->findings, error));
    return call->reply.body.failed ? error_no_memory(error) : STATUS_OK;
}

static void take_back(Tenant *tenant, Replica *replica, bool sound) {
    Replica *doomed = NULL;
    pthread_mutex_lock(&tenant->lock);
    replica->lent = false;
    if (replica->retired) {
        doomed = replica;
    } else if (!sound) {
        Replica **at = &tenant->replicas;
        while (*at != replica) {
            at = &(*at)->next;
        }
        retire(at, &doomed);
    }
    pthread_mutex_unlock(&tenant->lock);
    destroy_all(doomed);
}

bool replicas_answer(Call *call) {
    Replica *replica = call->replica;
    bool sound = catch_up(call->tenant, replica);
    if (sound) {
        double start = runtime_steady(call->runtime);
        call->then = NULL;
        call->wrote = false;
        call->error.status = predict(call, replica->learner, &call->error);
        sound = call->error.status != STATUS_FULL;
        replica->example_seconds =
            example_cost(replica->example_seconds, call, runtime_steady(call->runtime) - start);
    }
    take_back(call->tenant, replica, sound);
    return sound;
}
