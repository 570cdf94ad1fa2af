/* Named learners, each running one call at a time, and each call durable before it is answered.
 * Every function is safe from any thread. */
#ifndef COPPICE_RUNTIME_SERVICE_H
#define COPPICE_RUNTIME_SERVICE_H

#include "runtime/call.h"

typedef struct {
    const char *path;
    bool flush_commits; /* survive a power cut too */
    size_t memory;
} ServiceOptions;

Status service_open(const ServiceOptions *options, Service **service, Error *error);
/* Every call must have finished. It checkpoints the learners that have changed. */
void service_close(Service *service);

Budget *service_budget(Service *service);

/* Runs a job on a worker thread. */
void service_defer(Service *service, Job *job);

/* Starts a call, which may finish before this returns. Without `may_block` only a brief step runs
 * on this thread, and the caller must call service_flush before it sleeps. */
void service_submit(Service *service, Call *call, bool may_block);
void service_flush(Service *service);

/* Writes the page of learners that starts after the name `after`. */
void service_list(Service *service, Slice after, uint64_t limit, Buffer *out);

typedef struct {
    uint64_t learners, loaded, memory, memory_limit;
    uint64_t steps, loads, unloads, checkpoints, damaged_checkpoints, damaged_learners;
    uint64_t commits, changes, commit_failures;
    bool storage_failing;
} ServiceCounts;

ServiceCounts service_counts(Service *service);

/* Calls `visit` for the first `limit` learners by name. It must not call the service. */
void service_visit(Service *service, uint64_t limit,
                   void (*visit)(const char *name, const Summary *summary, void *context),
                   void *context);

bool service_storage_failing(const Service *service);

#endif
