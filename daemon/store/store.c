#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "store/internal.h"

enum {
    BRIEF_BYTES = 128 * 1024, /* a serving thread commits no more than this itself */
    WAL_PAGES = 4096,         /* the log is copied into the database at about this length */
    NO_LEARNER = 0,
};

/* Consecutive entries of one learner share a journal row, which is far cheaper than a row each. */
typedef struct {
    const Change *last;
    uint64_t entries;
} Run;

static int write_run(Store *store, Run *run) {
    if (run->entries == 0) {
        return SQLITE_OK;
    }
    const Change *last = run->last;
    Slice body = buffer_slice(run->entries == 1 ? &last->entry : &store->row);
    int code =
        store->row.failed
            ? SQLITE_NOMEM
            : database_run(store->writer, WRITE_JOURNAL, last->channel->learner,
                           ARGS(INTEGER(last->seq), INTEGER(run->entries), INTEGER(last->step),
                                INTEGER(change_checksum(last->seq, body)), BLOB(body)));
    buffer_reset(&store->row);
    *run = (Run){0};
    return code;
}

static int write_statements(Store *store, const Change *change) {
    int code = SQLITE_OK;
    for (Codec writes = codec_reader(buffer_slice(&change->writes));
         code == SQLITE_OK && codec_left(&writes);) {
        uint64_t learner = 0;
        Arg args[ARGS_MAX + 1];
        Statement statement = change_read(&writes, &learner, args);
        code = codec_ok(&writes) ? database_run(store->writer, statement, learner, args)
                                 : SQLITE_MISUSE;
    }
    return code;
}

static int write_change(Store *store, const Change *change, Run *run) {
    /* A change with statements has a row to itself, so no row straddles a checkpoint. */
    bool alone = change->writes.size || change->entry.size > BRIEF_BYTES;
    int code = SQLITE_OK;
    if (run->entries && (alone || run->last->channel != change->channel)) {
        code = write_run(store, run);
    }
    code = code ? code : write_statements(store, change);
    if (code != SQLITE_OK || change->entry.size == 0) {
        return code;
    }
    if (run->entries == 1) {
        buffer_add_slice(&store->row, buffer_slice(&run->last->entry));
    }
    if (run->entries >= 1) {
        buffer_add_slice(&store->row, buffer_slice(&change->entry));
    }
    *run = (Run){change, run->entries + 1};
    return alone ? write_run(store, run) : SQLITE_OK;
}

static bool is_to_write(const Change *change) {
    return !change_is_empty(change) && !change->channel->failed;
}

static int roll_back(Store *store) {
    return sqlite3_get_autocommit(store->writer->sqlite)
               ? SQLITE_OK
               : database_run(store->writer, ROLL_BACK, 0, NO_ARGS);
}

static int begin(Store *store) {
    int code = roll_back(store); /* one that itself failed left the last transaction open */
    return code ? code : database_run(store->writer, BEGIN_TRANSACTION, 0, NO_ARGS);
}

static int commit(Store *store, int code) {
    return code ? code : database_run(store->writer, COMMIT_TRANSACTION, 0, NO_ARGS);
}

/* Writes some pages, and leaves every table as it was. */
static int commit_nothing(Store *store) {
    int code = begin(store);
    code = code ? code : database_run(store->writer, WRITE_PROBE, NO_LEARNER, NO_ARGS);
    code = code ? code : database_run(store->writer, DELETE_JOURNAL, NO_LEARNER, ARGS(INTEGER(0)));
    return commit(store, code);
}

/* Takes the result of a transaction, and keeps track of whether the disk is failing. */
static bool conclude(Store *store, int code) {
    if (code != SQLITE_OK) {
        database_error(store->writer, code, &store->failure);
        roll_back(store);
        buffer_reset(&store->row);
    }
    if (atomic_exchange(&store->failing, code != SQLITE_OK) != (code != SQLITE_OK)) {
        log_line(code ? "error" : "info", "%s",
                 code ? store->failure.detail : "the database takes writes again");
    }
    return code == SQLITE_OK;
}

static StoreCounts write_all(Store *store, Change *changes) {
    StoreCounts counts = {0};
    for (const Change *change = changes; change; change = change->next) {
        counts.changes += is_to_write(change);
    }
    if (counts.changes == 0) {
        return counts;
    }
    Run run = {0};
    int code = begin(store);
    for (const Change *change = changes; change && code == SQLITE_OK; change = change->next) {
        code = is_to_write(change) ? write_change(store, change, &run) : SQLITE_OK;
    }
    if (conclude(store, commit(store, code ? code : write_run(store, &run)))) {
        counts.commits = 1;
        return counts;
    }
    /* A commit that failed late, as at its sync, is whole in the log, and a start after a crash
     * would bring the refused calls back. The next transaction is written over it. */
    commit_nothing(store);
    roll_back(store);
    for (Change *change = changes; change; change = change->next) {
        if (!change_is_empty(change)) {
            change->channel->failed = true;
        }
    }
    return (StoreCounts){.failures = 1};
}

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
    StoreCounts counts = write_all(store, changes);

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
    bool sound = !store->failing;
    if (!sound) {
        /* A log that has been copied is written over, which needs no new space. */
        sqlite3_wal_checkpoint_v2(store->writer->sqlite, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL,
                                  NULL);
        sound = conclude(store, commit_nothing(store));
    }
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
