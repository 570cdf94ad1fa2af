/* Shared by store.c and cursor.c. */
#ifndef COPPICE_STORE_INTERNAL_H
#define COPPICE_STORE_INTERNAL_H

#include <pthread.h>

#include "store/database.h"
#include "store/store.h"

typedef enum { WRITER_FREE, WRITER_BRIEF, WRITER_LONG } WriterUse;

struct Store {
    bool flush_commits;
    int lock_fd;
    atomic_bool failing;
    pthread_t thread;
    bool has_thread;

    /* For the thread that has set `use`. */
    Database *writer;
    Buffer row;
    int wal_pages, wal_threshold;
    Error failure; /* the last one */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t wanted, released;
    WriterUse use;
    Change *first, *last, *committing;
    size_t queued_bytes;
    bool requested, wal_is_long, stopping;
    StoreCounts counts;
    Database *readers; /* the idle ones */
    char path[];
};

#endif
