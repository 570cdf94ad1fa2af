/* Writes a list of changes as one transaction. */
#include "base/log.h"
#include "store/internal.h"

enum {
    NO_LEARNER = 0,
    /* The journal's tail is indexed once a scan of it would read about this much. */
    TAIL_BYTES = 256 * 1024,
    ROW_OVERHEAD = 256, /* what a row costs to scan and to index, as bytes */
    ROW_SCANNED = 4096, /* the rest of a long row is on pages that a scan skips */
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
    int code = store->row.failed
                   ? SQLITE_NOMEM
                   : database_run(store->writer, WRITE_JOURNAL, last->channel->learner,
                                  ARGS(INTEGER(++store->position), INTEGER(last->seq),
                                       INTEGER(run->entries), INTEGER(last->step),
                                       INTEGER(change_checksum(last->seq, body)), BLOB(body)));
    store->tail_bytes += ROW_OVERHEAD + (body.size < ROW_SCANNED ? body.size : ROW_SCANNED);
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

static void abandon(Store *store) {
    database_let_go(store->writer);
    roll_back(store);
    buffer_reset(&store->row);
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
    code = code ? code
                : database_run(store->writer, WRITE_PROBE, NO_LEARNER,
                               ARGS(INTEGER(++store->position)));
    code = code ? code : database_run(store->writer, DELETE_JOURNAL, NO_LEARNER, ARGS(INTEGER(0)));
    return commit(store, code);
}

/* Takes the result of a transaction, and keeps track of whether the disk is failing. */
static bool conclude(Store *store, int code) {
    if (code != SQLITE_OK) {
        database_error(store->writer, code, &store->failure);
        abandon(store);
    }
    if (atomic_exchange(&store->failing, code != SQLITE_OK) != (code != SQLITE_OK)) {
        log_line(code ? "error" : "info", "%s",
                 code ? store->failure.detail : "the database takes writes again");
    }
    return code == SQLITE_OK;
}

static int write_changes(Store *store, const Change *changes) {
    /* One row is a transaction by itself. */
    bool lone =
        !changes->next && !changes->writes.size && sqlite3_get_autocommit(store->writer->sqlite);
    int code = lone ? SQLITE_OK : begin(store);
    Run run = {0};
    for (const Change *change = changes; change && code == SQLITE_OK; change = change->next) {
        code = is_to_write(change) ? write_change(store, change, &run) : SQLITE_OK;
    }
    code = code ? code : write_run(store, &run);
    return lone ? code : commit(store, code);
}

/* No call depends on this, so it has a transaction of its own, and a failure only puts it off. */
void commit_index(Store *store) {
    int code = begin(store);
    code = code ? code : database_run(store->writer, INDEX_JOURNAL, NO_LEARNER, NO_ARGS);
    code = code ? code
                : database_run(store->writer, MARK_JOURNAL, NO_LEARNER,
                               ARGS(INTEGER(store->position)));
    code = commit(store, code);
    if (code != SQLITE_OK) {
        abandon(store);
    }
    if (code != SQLITE_OK && !store->index_failing) {
        log_error("cannot index the journal (%s); nothing is lost, but loading a learner is slower",
                  sqlite3_errstr(code));
    }
    store->index_failing = code != SQLITE_OK;
    store->tail_bytes = 0;
}

StoreCounts commit_changes(Store *store, Change *changes) {
    StoreCounts counts = {0};
    for (const Change *change = changes; change; change = change->next) {
        counts.changes += is_to_write(change);
    }
    if (counts.changes == 0) {
        return counts;
    }
    int code = database_hold(store->writer);
    code = code ? code : write_changes(store, changes);
    /* With the read lock held, SQLite neither waits for another program's write nor looks past it.
     */
    if ((code & 0xff) == SQLITE_BUSY) {
        abandon(store);
        code = write_changes(store, changes);
    }
    if (conclude(store, code)) {
        if (store->tail_bytes >= TAIL_BYTES) {
            commit_index(store);
        }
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

bool commit_probe(Store *store) {
    /* A log that has been copied is written over, which needs no new space. */
    sqlite3_wal_checkpoint_v2(store->writer->sqlite, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return conclude(store, commit_nothing(store));
}

Status commit_open(Store *store, Error *error) {
    Cursor row = store_read(store, READ_JOURNAL_END, 0, NO_ARGS);
    if (cursor_next(&row)) {
        uint64_t mark = cursor_integer(&row, 0), last = cursor_integer(&row, 1);
        /* The rows up to the mark may have been deleted, and a new one must still come after it. */
        store->position = last > mark ? last : mark;
        store->tail_bytes = (store->position - mark) * (ROW_OVERHEAD + ROW_SCANNED);
    }
    return cursor_close(&row, error);
}
