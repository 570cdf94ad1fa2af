/* Shared by store.c, commit.c and cursor.c. */
#ifndef COPPICE_STORE_INTERNAL_H
#define COPPICE_STORE_INTERNAL_H

#include <pthread.h>

#include "store/database.h"
#include "store/store.h"

enum { BRIEF_BYTES = 128 * 1024 /* a serving thread commits no more than this itself */ };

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
    uint64_t position;   /* the last one given to a journal row */
    uint64_t tail_bytes; /* what the rows that are not indexed cost to scan */
    bool index_failing;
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

/* commit.c, for the thread that has the writer. */
Status commit_open(Store *store, Error *error);
/* If it fails, it marks the channels of the changes as failed. */
StoreCounts commit_changes(Store *store, Change *changes);
/* Adds the journal's tail to its index, if it can. */
void commit_index(Store *store);
/* Tries a small write while the store is failing, and returns whether that worked. */
bool commit_probe(Store *store);

#endif
