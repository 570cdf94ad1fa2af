/* The queue of changes, and the turns that threads take at the writing connection. */
#include <stdlib.h>
#include <unistd.h>

#include "store/internal.h"

enum { WAL_PAGES = 4096 /* the log is copied into the database at about this length */ };

/* The lock is held before and after each of the next three. */

static void release_writer(Store *store) {
    store->use = WRITER_FREE;
    store->wal_is_long = store->wal_pages >= store->wal_threshold;
    pthread_cond_broadcast(&store->released);
    if (store->requested || store->wal_is_long) {
        pthread_cond_signal(&store->wanted);
    }
}

static void commit_queue(Store *store, WriterUse use) {
    Change *changes = store->committing = store->first;
    store->first = store->last = NULL;
    store->queued_bytes = 0;
    store->requested = false;
    store->use = use;
    pthread_mutex_unlock(&store->lock);
    StoreCounts counts = commit_changes(store, changes);

    /* `done` may free a change, so store_settle must stop looking at these first. */
    pthread_mutex_lock(&store->lock);
    store->committing = NULL;
    pthread_mutex_unlock(&store->lock);
    for (Change *change = changes, *next; change; change = next) {
        next = change->next;
        change->done(change, change->channel->failed ? &store->failure : NULL);
    }
    pthread_mutex_lock(&store->lock);
    store->counts.commits += counts.commits;
    store->counts.changes += counts.changes;
    store->counts.failures += counts.failures;
    release_writer(store);
}

static void copy_wal(Store *store) {
    store->use = WRITER_LONG;
    pthread_mutex_unlock(&store->lock);
    int length = 0, copied = 0;
    database_let_go(store->writer);
    int code = sqlite3_wal_checkpoint_v2(store->writer->sqlite, NULL, SQLITE_CHECKPOINT_PASSIVE,
                                         &length, &copied);
    /* A reader can hold part of the log back. Trying again at every commit would not help. */
    bool whole = code == SQLITE_OK && copied == length;
    store->wal_threshold = whole ? WAL_PAGES : store->wal_pages + WAL_PAGES / 16;
    store->wal_pages = 0;
    pthread_mutex_lock(&store->lock);
    release_writer(store);
}

static void *run_writer(void *argument) {
    Store *store = argument;
    pthread_mutex_lock(&store->lock);
    while (!store->stopping) {
        if (store->use != WRITER_FREE || !(store->requested || store->wal_is_long)) {
            pthread_cond_wait(&store->wanted, &store->lock);
        } else if (store->wal_is_long) {
            copy_wal(store);
        } else {
            commit_queue(store, WRITER_LONG);
        }
    }
    pthread_mutex_unlock(&store->lock);
    return NULL;
}

/* Replaces SQLite's automatic checkpoint, which would flush the disk on a serving thread. */
static int note_wal_length(void *argument, sqlite3 *sqlite, const char *name, int pages) {
    (void)sqlite, (void)name;
    ((Store *)argument)->wal_pages = pages;
    return SQLITE_OK;
}

Status store_open(const char *path, bool flush_commits, Store **store, Error *error) {
    size_t size = strlen(path) + 1;
    Store *made = calloc(1, sizeof *made + size);
    if (!made) {
        return error_no_memory(error);
    }
    memcpy(made->path, path, size);
    made->flush_commits = flush_commits;
    made->lock_fd = -1;
    made->wal_threshold = WAL_PAGES;
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->wanted, NULL);
    pthread_cond_init(&made->released, NULL);
    Status status = database_open_writer(path, flush_commits, &made->writer, &made->lock_fd, error);
    status = status ? status : commit_open(made, error);
    if (status == STATUS_OK) {
        sqlite3_wal_hook(made->writer->sqlite, note_wal_length, made);
        made->has_thread = pthread_create(&made->thread, NULL, run_writer, made) == 0;
        status = made->has_thread ? STATUS_OK : error_no_memory(error);
    }
    if (status != STATUS_OK) {
        store_close(made);
        return status;
    }
    *store = made;
    return STATUS_OK;
}

void store_close(Store *store) {
    if (store->has_thread) {
        pthread_mutex_lock(&store->lock);
        store->stopping = true;
        pthread_cond_signal(&store->wanted);
        pthread_mutex_unlock(&store->lock);
        pthread_join(store->thread, NULL);
        /* A start must read the whole tail, so one damaged page in it would stop every learner. */
        if (store->tail_bytes && !store->failing) {
            commit_index(store);
        }
    }
    for (Database *reader = store->readers, *next; reader; reader = next) {
        next = reader->next;
        database_close(reader);
    }
    database_close(store->writer);
    if (store->lock_fd >= 0) {
        close(store->lock_fd);
    }
    buffer_finish(&store->row);
    free(store);
}

void store_submit(Store *store, Change *change) {
    change->next = NULL;
    pthread_mutex_lock(&store->lock);
    *(store->last ? &store->last->next : &store->first) = change;
    store->last = change;
    store->queued_bytes +=
        change->writes.size + change->entry.size + (change->heavy ? BRIEF_BYTES : 0);
    pthread_mutex_unlock(&store->lock);
}

static void flush_locked(Store *store, bool may_block) {
    while (store->first && store->use == WRITER_BRIEF) {
        pthread_cond_wait(&store->released, &store->lock);
    }
    if (!store->first) {
        return;
    }
    bool brief = store->queued_bytes < BRIEF_BYTES && !store->failing;
    if (store->use == WRITER_FREE && !store->wal_is_long && !store->flush_commits &&
        (brief || may_block)) {
        commit_queue(store, brief ? WRITER_BRIEF : WRITER_LONG);
    } else {
        store->requested = true;
        pthread_cond_signal(&store->wanted);
    }
}

void store_flush(Store *store, bool may_block) {
    pthread_mutex_lock(&store->lock);
    flush_locked(store, may_block);
    pthread_mutex_unlock(&store->lock);
}

static bool holds_mark(const Change *changes, const Channel *channel, uint64_t mark) {
    for (; changes; changes = changes->next) {
        if (changes->channel == channel && change_has_mark(changes, mark)) {
            return true;
        }
    }
    return false;
}

static bool is_unsettled(const Store *store, const Channel *channel, uint64_t mark) {
    if (mark == MARK_ALL) {
        return channel->queued > 0;
    }
    return holds_mark(store->first, channel, mark) || holds_mark(store->committing, channel, mark);
}

void store_settle(Store *store, const Channel *channel, uint64_t mark) {
    if (channel->queued == 0) {
        return;
    }
    pthread_mutex_lock(&store->lock);
    if (is_unsettled(store, channel, mark)) {
        flush_locked(store, true);
    }
    while (is_unsettled(store, channel, mark)) {
        pthread_cond_wait(&store->released, &store->lock);
    }
    pthread_mutex_unlock(&store->lock);
}

void store_rest(Store *store) {
    pthread_mutex_lock(&store->lock);
    if (store->use == WRITER_FREE) {
        database_let_go(store->writer);
    }
    pthread_mutex_unlock(&store->lock);
}

bool store_failing(const Store *store) {
    return store->failing;
}

Status store_probe(Store *store, Error *error) {
    pthread_mutex_lock(&store->lock);
    while (store->use != WRITER_FREE) {
        pthread_cond_wait(&store->released, &store->lock);
    }
    store->use = WRITER_LONG;
    pthread_mutex_unlock(&store->lock);
    bool sound = !store->failing || commit_probe(store);
    Status status = sound ? STATUS_OK : store->failure.status;
    if (!sound) {
        *error = store->failure;
    }
    pthread_mutex_lock(&store->lock);
    release_writer(store);
    pthread_mutex_unlock(&store->lock);
    return status;
}

StoreCounts store_counts(Store *store) {
    pthread_mutex_lock(&store->lock);
    StoreCounts counts = store->counts;
    pthread_mutex_unlock(&store->lock);
    return counts;
}
