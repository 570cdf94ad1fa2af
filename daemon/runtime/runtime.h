/* Named learners, each running one call at a time, and each call durable before it is answered.
 * Every function is safe from any thread. */
#ifndef COPPICE_RUNTIME_RUNTIME_H
#define COPPICE_RUNTIME_RUNTIME_H

#include "base/clock.h"
#include "runtime/call.h"
#include "store/store.h"

typedef struct {
    size_t memory;
    Clock clock;
    const char *url; /* this node's own, if the store is shared. It must outlive the runtime. */
    /* It starts no thread, and does only what runtime_work and runtime_tick ask of it. Over a store
     * that starts none either, the same calls then always take the same course. */
    bool stepped;
    size_t part_bytes; /* of a large checkpoint; 0 for the usual */
} RuntimeOptions;

/* It takes the store over, even if it fails. */
Status runtime_open(Store *store, const RuntimeOptions *options, Runtime **runtime, Error *error);
/* Gives the calls under way a little longer, and then has them give up, so that a stop is quick. */
void runtime_hurry(Runtime *runtime);
bool runtime_is_abandoning(const Runtime *runtime);
/* Every call must have finished. It checkpoints the learners that have changed. */
void runtime_close(Runtime *runtime);

Budget *runtime_budget(Runtime *runtime);

/* Runs a job on a worker thread. */
void runtime_defer(Runtime *runtime, Job *job);

/* Starts a call, which may finish before this returns. Without `may_block` only a brief step runs
 * on this thread, and the caller must call runtime_flush before it sleeps. */
void runtime_submit(Runtime *runtime, Call *call, bool may_block);
void runtime_flush(Runtime *runtime);

/* For a stepped runtime: runs one waiting job, or starts what time has made due. Each returns
 * whether it may have more to do at once. */
bool runtime_work(Runtime *runtime);
bool runtime_tick(Runtime *runtime);

typedef struct {
    uint64_t learners, loaded, memory, memory_limit;
    uint64_t steps, loads, unloads, checkpoints, damaged_checkpoints, damaged_learners;
    uint64_t commits, changes, commit_failures, replica_calls;
    uint64_t notices[NOTICE_KIND_COUNT];
    bool storage_failing;
} RuntimeCounts;

RuntimeCounts runtime_counts(Runtime *runtime);
bool runtime_storage_failing(const Runtime *runtime);

/* As op_notices, for all learners at once. It blocks, and is not submitted. */
Status runtime_read_notices(Runtime *runtime, Call *call, Error *error);

/* It must not call the runtime, nor charge its budget. */
typedef void SummaryVisitor(const char *name, const Summary *summary, void *context);

/* Visits up to `limit` of this node's learners whose names come after `after`. Returns whether more
 * follow. */
bool runtime_visit(Runtime *runtime, Slice after, uint64_t limit, SummaryVisitor *visit,
                   void *context);

/* The same, of the whole cluster. It blocks. */
Status runtime_list(Runtime *runtime, Slice after, uint64_t limit, SummaryVisitor *visit,
                    void *context, bool *more, Error *error);

#endif
