/* Worker threads for whatever may block or take long. The pool grows while all its threads are
 * busy, so that a few long jobs cannot hold up a short one. */
#ifndef COPPICE_RUNTIME_POOL_H
#define COPPICE_RUNTIME_POOL_H

#include <stdbool.h>

typedef struct Job {
    void (*run)(struct Job *job);
    struct Job *next;
} Job;

typedef struct Pool Pool;

/* Without `threads`, jobs wait for pool_run_one. */
Pool *pool_create(bool threads);
/* Runs what is queued first. */
void pool_destroy(Pool *pool);

/* Never fails. The job belongs to the pool until it starts. */
void pool_run(Pool *pool, Job *job);

/* Runs the next job on this thread. False if none is queued. */
bool pool_run_one(Pool *pool);

#endif
