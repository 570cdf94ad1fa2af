/* Shared by queue.c, group.c and reads.c. */
#ifndef COPPICE_STORE_INTERNAL_H
#define COPPICE_STORE_INTERNAL_H

#include <pthread.h>

#include "store/backend.h"

typedef enum { WRITER_FREE, WRITER_BRIEF, WRITER_LONG } WriterUse;

struct Store {
    Backend *backend;
    atomic_bool failing;
    pthread_t thread;
    bool has_thread;

    /* For the thread that has set `use`: the last failure of each status. A channel names one. */
    Error failures[STATUS_COUNT];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t wanted, released;
    WriterUse use;
    unsigned waiting; /* for a turn that is not a commit; they go first */
    Change *first, *last, *committing;
    size_t queued_bytes;
    bool requested, stopping;
    bool untidy, needs_upkeep; /* the backend's, as of the last turn */
    bool has_forgotten;
    double forgot_at;
    StoreCounts counts;
};

/* group.c, for the thread that has the writer. */

/* Gives each change of the queue its outcome, and marks the channels of those that are not done. */
StoreCounts group_commit(Store *store, Change *queue);
/* Calls each change's `finished`. */
void group_report(Store *store, Change *queue);
/* Finds out whether the store takes writes, and sets `failing` by that. */
Status group_probe(Store *store, Error *error);

#endif
