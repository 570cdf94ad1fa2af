/* Worker threads for whatever may block or take long. The pool grows while all its threads are
 * busy, so that a few long jobs cannot hold up a short one. */
#ifndef COPPICE_RUNTIME_POOL_H
#define COPPICE_RUNTIME_POOL_H

typedef struct Job {
    void (*run)(struct Job *job);
    struct Job *next;
} Job;

typedef struct Pool Pool;

Pool *pool_create(void);
/* Runs what is queued first. */
void pool_destroy(Pool *pool);

/* Never fails. The job belongs to the pool until it starts. */
void pool_run(Pool *pool, Job *job);

#endif
