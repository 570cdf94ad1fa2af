#include <stdlib.h>

#include "base/clock.h"
#include "runtime/directory.h"
#include "runtime/janitor.h"
#include "runtime/recovery.h"

/* Service managers wait about ten seconds for a stop. A learner left out just replays its journal.
 */
static const double CLOSING_SECONDS = 5;

static void on_saved(Change *change, const Error *error) {
    (void)error; /* the journal still has everything */
    change->channel->queued--;
}

static void checkpoint_all(Service *service) {
    double deadline = clock_steady() + CLOSING_SECONDS;
    for (size_t i = 0; i < service->directory.count && clock_steady() < deadline; i++) {
        Learner *learner = service->directory.learners[i];
        if (!learner->state || learner->channel.failed || store_failing(service->store)) {
            continue;
        }
        Call call = {.learner = learner,
                     .change = {.channel = &learner->channel, .done = on_saved}};
        recovery_checkpoint(&call);
        learner->channel.queued++;
        store_submit(service->store, &call.change);
        learner_settle(learner);
        call_finish(&call);
    }
}

void service_close(Service *service) {
    if (service->janitor) {
        janitor_stop(service);
    }
    if (service->pool) {
        pool_destroy(service->pool);
        checkpoint_all(service);
    }
    if (service->store) {
        store_close(service->store);
    }
    directory_close(service);
    free(service);
}

static Status start(Service *service, const ServiceOptions *options, Error *error) {
    TRY(store_open(options->path, options->flush_commits, &service->store, error));
    TRY(directory_open(service, error));
    service->pool = pool_create();
    return service->pool && janitor_start(service) ? STATUS_OK : error_no_memory(error);
}

Status service_open(const ServiceOptions *options, Service **service, Error *error) {
    Service *made = calloc(1, sizeof *made);
    if (!made) {
        return error_no_memory(error);
    }
    made->budget =
        (Budget){.limit = options->memory, .reclaim = directory_unload_one, .context = made};
    pthread_mutex_init(&made->directory.lock, NULL);
    Status status = start(made, options, error);
    if (status != STATUS_OK) {
        service_close(made);
        return status;
    }
    *service = made;
    return STATUS_OK;
}

Budget *service_budget(Service *service) {
    return &service->budget;
}

void service_defer(Service *service, Job *job) {
    pool_run(service->pool, job);
}

void service_flush(Service *service) {
    store_flush(service->store, false);
}

bool service_storage_failing(const Service *service) {
    return store_failing(service->store);
}

static void count_one(const char *name, const Summary *summary, void *count) {
    (void)name, (void)summary;
    ++*(uint64_t *)count;
}

ServiceCounts service_counts(Service *service) {
    StoreCounts stored = store_counts(service->store);
    ServiceCounts counts = {.loaded = service->loaded,
                            .memory = service->budget.used,
                            .memory_limit = service->budget.limit,
                            .steps = service->steps,
                            .loads = service->loads,
                            .unloads = service->unloads,
                            .checkpoints = service->checkpoints,
                            .damaged_checkpoints = service->damaged_checkpoints,
                            .damaged_learners = service->damaged_learners,
                            .commits = stored.commits,
                            .changes = stored.changes,
                            .commit_failures = stored.failures,
                            .storage_failing = store_failing(service->store)};
    service_visit(service, UINT64_MAX, count_one, &counts.learners);
    return counts;
}
