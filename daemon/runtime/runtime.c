#include "runtime/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/chores.h"
#include "runtime/cluster.h"
#include "runtime/directory.h"
#include "runtime/dispatch.h"
#include "runtime/janitor.h"
#include "runtime/parking.h"
#include "runtime/recovery.h"

/* Service managers wait about ten seconds for a stop, so no checkpoint is begun later than this
 * into one. A learner left out just replays its journal. */
static const double CLOSING_SECONDS = 4;

/* Enough to hold a learner as large as the limit while it is loaded, or beside its snapshot. */
static const double OVERDRAFT = 2.5;

enum { PART_BYTES = 256 * 1024 };

static void checkpoint_all(Runtime *runtime) {
    for (Tenant *tenant = TAILQ_FIRST(&runtime->directory.residents);
         tenant && runtime_steady(runtime) < runtime->hurry_since + CLOSING_SECONDS;
         tenant = TAILQ_NEXT(tenant, residents)) {
        recovery_save_idle(tenant);
    }
}

void runtime_hurry(Runtime *runtime) {
    if (runtime->hurry_since == NEVER) {
        runtime->hurry_since = runtime_steady(runtime);
    }
}

void runtime_close(Runtime *runtime) {
    runtime_hurry(runtime);
    cluster_halt(runtime);
    janitor_stop(runtime);
    if (runtime->pool) {
        for (bool worked; (worked = pool_run_one(runtime->pool)) || runtime->chores;) {
            usleep(worked ? 0 : 1000);
        }
        pool_destroy(runtime->pool);
        checkpoint_all(runtime);
    }
    cluster_close(runtime);
    store_close(runtime->store);
    directory_close(runtime);
    free(runtime);
}

static Status start(Runtime *runtime, const RuntimeOptions *options, Error *error) {
    bool threads = !options->stepped;
    TRY(cluster_open(runtime, options->url, error));
    TRY(runtime->cluster ? STATUS_OK : directory_open(runtime, error));
    runtime->pool = pool_create(threads);
    return runtime->pool && janitor_start(runtime, threads) ? STATUS_OK : error_no_memory(error);
}

Status runtime_open(Store *store, const RuntimeOptions *options, Runtime **runtime, Error *error) {
    Runtime *made = calloc(1, sizeof *made);
    if (!made) {
        store_close(store);
        return error_no_memory(error);
    }
    made->store = store;
    made->clock = options->clock;
    made->hurry_since = NEVER;
    made->part_bytes = options->part_bytes ? options->part_bytes : PART_BYTES;
    made->budget =
        (Budget){.limit = options->memory, .reclaim = chores_unload_one, .context = made};
    made->overdraft =
        (Budget){.limit = (size_t)(OVERDRAFT * (double)options->memory), .base = &made->budget};
    pthread_mutex_init(&made->directory.lock, NULL);
    TAILQ_INIT(&made->directory.residents);
    Status status = start(made, options, error);
    if (status != STATUS_OK) {
        runtime_close(made);
        return status;
    }
    *runtime = made;
    return STATUS_OK;
}

Budget *runtime_budget(Runtime *runtime) {
    return &runtime->budget;
}

void runtime_defer(Runtime *runtime, Job *job) {
    pool_run(runtime->pool, job);
}

void runtime_submit(Runtime *runtime, Call *call, bool may_block) {
    call->runtime = runtime;
    if (!dispatch_find(call)) {
        return;
    }
    /* Whatever has expired goes first, so that the call cannot see it. */
    if (call->tenant->due < NEVER && call->tenant->due <= runtime_wall(runtime)) {
        chores_expire(call->tenant);
    }
    if (call->operation->flags & OP_CONDUCTS) {
        if (call->operation->run(call, call->tenant, &call->error) != STATUS_OK) {
            directory_release(call->tenant);
            call->finished(call);
        }
    } else if (!(call->tenant->catching_up && call->operation->flags & OP_YIELDS &&
                 parking_park(call))) {
        dispatch_call(call, may_block);
    }
}

void runtime_flush(Runtime *runtime) {
    store_flush(runtime->store, false);
}

bool runtime_work(Runtime *runtime) {
    return pool_run_one(runtime->pool);
}

bool runtime_tick(Runtime *runtime) {
    return janitor_tick(runtime);
}

bool runtime_storage_failing(const Runtime *runtime) {
    const Membership *membership = cluster_membership(runtime);
    return store_failing(runtime->store) || (membership && !membership_tenure(membership));
}

bool runtime_is_abandoning(const Runtime *runtime) {
    return runtime->abandon;
}

bool runtime_visit(Runtime *runtime, Slice after, uint64_t limit, SummaryVisitor *visit,
                   void *context) {
    return directory_visit(runtime, after, limit, visit, context);
}

typedef struct {
    uint64_t left;
    SummaryVisitor *visit;
    void *context;
    bool more;
} Listing;

static bool list_stored(const LearnerRow *row, void *context) {
    Listing *listing = context;
    listing->more = listing->left-- == 0;
    if (!listing->more) {
        char name[NAME_BYTES + 1];
        snprintf(name, sizeof name, "%.*s", (int)row->name.size, row->name.data);
        Summary summary = directory_summarise(row);
        listing->visit(name, &summary, listing->context);
    }
    return !listing->more;
}

Status runtime_list(Runtime *runtime, Slice after, uint64_t limit, SummaryVisitor *visit,
                    void *context, bool *more, Error *error) {
    Membership *membership = cluster_membership(runtime);
    Listing listing = {limit, visit, context, .more = false};
    if (membership) {
        TRY(membership->read_after(membership, after, list_stored, &listing, error));
    }
    *more = membership ? listing.more : directory_visit(runtime, after, limit, visit, context);
    return STATUS_OK;
}

RuntimeCounts runtime_counts(Runtime *runtime) {
    StoreCounts stored = store_counts(runtime->store);
    RuntimeCounts counts = {.learners = runtime->learners,
                            .loaded = runtime->loaded,
                            .memory = runtime->budget.used,
                            .memory_limit = runtime->budget.limit,
                            .steps = runtime->steps,
                            .loads = runtime->loads,
                            .unloads = runtime->unloads,
                            .checkpoints = runtime->checkpoints,
                            .damaged_checkpoints = runtime->damaged_checkpoints,
                            .damaged_learners = runtime->damaged_learners,
                            .commits = stored.commits,
                            .changes = stored.changes,
                            .commit_failures = stored.failures,
                            .replica_calls = runtime->replica_calls,
                            .storage_failing = runtime_storage_failing(runtime)};
    for (NoticeKind kind = 0; kind < NOTICE_KIND_COUNT; kind++) {
        counts.notices[kind] = runtime->notices[kind];
    }
    return counts;
}
