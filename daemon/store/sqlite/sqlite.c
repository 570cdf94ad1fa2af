#include "store/sqlite/sqlite.h"

#include <stdlib.h>
#include <unistd.h>

#include "store/sqlite/internal.h"

/* Another program's `PRAGMA wal_checkpoint` would wait for the lock. */
static void rest(Backend *backend) {
    database_let_go(((Sqlite *)backend)->writer);
}

static void destroy(Sqlite *sqlite) {
    for (Database *reader = sqlite->readers, *next; reader; reader = next) {
        next = reader->next;
        database_close(reader);
    }
    database_close(sqlite->writer);
    if (sqlite->lock_fd >= 0) {
        close(sqlite->lock_fd);
    }
    buffer_finish(&sqlite->scratch);
    free(sqlite);
}

static void close_sqlite(Backend *backend) {
    Sqlite *sqlite = (Sqlite *)backend;
    /* A start must read the whole tail, so one damaged page in it would stop every learner. */
    if (sqlite->tail_bytes) {
        commit_index(sqlite);
    }
    /* Closing copies the log too, but could not spend the reserve on it. */
    space_copy_log(backend);
    destroy(sqlite);
}

static Status open_files(Sqlite *sqlite, Error *error) {
    TRY(database_claim(sqlite->path, &sqlite->lock_fd, error));
    /* The log's index and a migration need room, which a full disk has only here. */
    Space *space = &sqlite->space;
    space->reserve = reserve_in(sqlite->lock_fd);
    space->base = space->reserve.held;
    reserve_shrink(&space->reserve, 0);
    Status status =
        database_open_writer(sqlite->path, sqlite->backend.slow_commits, &sqlite->writer, error);
    if (status != STATUS_OK) {
        reserve_grow(&space->reserve, space->base);
        return status;
    }
    int code = scrub_open(sqlite);
    tidy_look(sqlite);
    code = code ? code : space_open(sqlite);
    code = code ? code : commit_open(sqlite);
    return code ? database_error(sqlite->writer, code, error) : STATUS_OK;
}

Status store_open_sqlite(const char *path, bool flush_commits, Store **store, Error *error) {
    static const BackendOperations OPERATIONS = {.read = sqlite_read,
                                                 .commit = commit_changes,
                                                 .probe = commit_probe,
                                                 .forget = tidy_forget,
                                                 .tidy = tidy_step,
                                                 .upkeep = space_copy_log,
                                                 .rest = rest,
                                                 .close = close_sqlite};
    size_t size = strlen(path) + 1;
    Sqlite *sqlite = calloc(1, sizeof *sqlite + size);
    if (!sqlite) {
        return error_no_memory(error);
    }
    memcpy(sqlite->path, path, size);
    sqlite->backend = (Backend){&OPERATIONS, .slow_commits = flush_commits, .leaves_traces = true};
    sqlite->lock_fd = -1;
    pthread_mutex_init(&sqlite->lock, NULL);
    Status status = open_files(sqlite, error);
    if (status != STATUS_OK) {
        destroy(sqlite);
        return status;
    }
    return store_start(&sqlite->backend, store, error);
}
