/* Runs transactions, and finds out what became of those that fail. */
#include "base/log.h"
#include "store/sqlite/internal.h"
#include "store/transaction.h"

enum {
    /* The journal's tail is indexed once a scan of it would read about this much. */
    TAIL_BYTES = 256 * 1024,
    ROW_OVERHEAD = 256, /* what a row costs to scan and to index, as bytes */
    ROW_SCANNED = 4096, /* the rest of a long row is on pages that a scan skips */
    MANY_IDS = 100,     /* to drop in one commit, as an expiry does */
};

static int run(Sqlite *sqlite, Statement statement, const Arg *args) {
    return database_run(sqlite->writer, statement, NO_LEARNER, args);
}

static bool is_open(const Sqlite *sqlite) {
    return !sqlite3_get_autocommit(sqlite->writer->sqlite);
}

static int roll_back(Sqlite *sqlite) {
    return is_open(sqlite) ? run(sqlite, ROLL_BACK, NO_ARGS) : SQLITE_OK;
}

static void abandon(Sqlite *sqlite) {
    database_let_go(sqlite->writer);
    roll_back(sqlite);
}

/* Sets *committing if it got as far as the statement that commits. */
static int run_statements(Sqlite *sqlite, const Transaction *transaction, bool *committing) {
    *committing = transaction->lone && !is_open(sqlite);
    if (*committing) {
        return transaction->write(sqlite, transaction->context);
    }
    int code = roll_back(sqlite); /* one that itself failed left the last transaction open */
    code = code ? code : run(sqlite, BEGIN_TRANSACTION, NO_ARGS);
    code = code ? code : transaction->write(sqlite, transaction->context);
    if (code == SQLITE_OK && sqlite->littering) {
        code = run(sqlite, NOTE_LITTER, ARGS(INTEGER(true)));
    }
    if (code == SQLITE_OK && transaction->large && !transaction->frees && !space_covers(sqlite)) {
        return SQLITE_FULL;
    }
    *committing = code == SQLITE_OK;
    return code ? code : run(sqlite, COMMIT_TRANSACTION, NO_ARGS);
}

static int run_once(Sqlite *sqlite, const Transaction *transaction, bool *committing) {
    gather_begin(&sqlite->gatherer, sqlite->writer->sqlite);
    return gather_end(&sqlite->gatherer, run_statements(sqlite, transaction, committing));
}

/* Whether a commit that failed so may be whole in the log. Its record is the last thing written;
 * only the flush and the log's index in memory come after. */
static bool failed_late(const Sqlite *sqlite, int code) {
    int cause = sqlite3_extended_errcode(sqlite->writer->sqlite);
    return code == SQLITE_NOMEM ||
           (code == SQLITE_IOERR && cause != SQLITE_IOERR_WRITE && cause != SQLITE_IOERR_READ &&
            /* Without a flush for each commit, the only one is of a new log's header. */
            (cause != SQLITE_IOERR_FSYNC || sqlite->backend.slow_commits));
}

static int write_one_page(Sqlite *sqlite, void *unused) {
    (void)unused;
    int code = run(sqlite, SHIFT_MARK, ARGS(INTEGER(1)));
    return code ? code : run(sqlite, SHIFT_MARK, ARGS(INTEGER(-1)));
}

/* A start after a crash would bring back a failed commit that is whole in the log. The next
 * transaction is written over it, so this is one that changes nothing. */
static bool overwrite(Sqlite *sqlite) {
    bool committing;
    int code = run_once(sqlite, &(Transaction){.write = write_one_page}, &committing);
    abandon(sqlite);
    return code == SQLITE_OK;
}

/* One transaction's tries. */
typedef struct {
    bool full;     /* the last one failed for lack of room */
    bool in_doubt; /* one may be in the log */
    Error *error;
} Tries;

static bool try_once(Sqlite *sqlite, const Transaction *transaction, Tries *tries) {
    bool committing = false;
    int code = database_hold(sqlite->writer);
    code = code ? code : run_once(sqlite, transaction, &committing);
    /* With the read lock held, SQLite neither waits for another program's write nor looks past it.
     */
    if (code == SQLITE_BUSY) {
        abandon(sqlite);
        code = run_once(sqlite, transaction, &committing);
    }
    if (code == SQLITE_OK) {
        return true;
    }
    database_error(sqlite->writer, code, tries->error);
    tries->full = database_is_full(sqlite->writer, code);
    tries->in_doubt |= committing && failed_late(sqlite, code);
    abandon(sqlite);
    /* A failed write too, since what it left unwritten may match what the file had there. */
    if (committing && code != SQLITE_BUSY && overwrite(sqlite)) {
        tries->in_doubt = false;
    }
    return false;
}

/* Zeroing a page takes as much of the log as writing it, so a full disk may not allow that. */
static bool try_littering(Sqlite *sqlite, const Transaction *transaction, Tries *tries) {
    space_make_room(sqlite);
    reserve_shrink(&sqlite->space.reserve, 0);
    sqlite->littering = true;
    bool done = database_execute(sqlite->writer, "PRAGMA secure_delete = FAST") == SQLITE_OK &&
                try_once(sqlite, transaction, tries);
    sqlite->littering = database_execute(sqlite->writer, "PRAGMA secure_delete = ON") != SQLITE_OK;
    return done;
}

CommitOutcome commit_transaction(Sqlite *sqlite, const Transaction *transaction, Error *error) {
    Tries tries = {.error = error};
    bool done = try_once(sqlite, transaction, &tries);
    if (!done && tries.full) {
        space_make_room(sqlite);
        done = try_once(sqlite, transaction, &tries);
    }
    if (!done && tries.full && transaction->frees) {
        reserve_shrink(&sqlite->space.reserve, 0);
        done = try_once(sqlite, transaction, &tries) ||
               (tries.full && try_littering(sqlite, transaction, &tries));
        space_make_room(sqlite);
    }
    if (done) {
        space_account(sqlite);
    }
    return done ? COMMIT_DONE : tries.in_doubt ? COMMIT_UNKNOWN : COMMIT_REFUSED;
}

static int write_index(Sqlite *sqlite, void *unused) {
    (void)unused;
    int code = run(sqlite, INDEX_JOURNAL, NO_ARGS);
    return code ? code : run(sqlite, MARK_JOURNAL, ARGS(INTEGER(sqlite->position)));
}

/* No call depends on this, so it has a transaction of its own, and a failure only puts it off. */
void commit_index(Sqlite *sqlite) {
    bool committing;
    int code = run_once(sqlite, &(Transaction){.write = write_index}, &committing);
    bool failing = code != SQLITE_OK && !database_is_full(sqlite->writer, code);
    if (code != SQLITE_OK) {
        abandon(sqlite);
    }
    if (failing && !sqlite->index_failing) {
        log_error("cannot index the journal (%s); nothing is lost, but loading a learner is slower",
                  sqlite3_errstr(code));
    }
    sqlite->index_failing = failing;
    sqlite->tail_bytes = 0;
}

static int append(void *context, uint64_t learner, const JournalRow *row, uint64_t step) {
    Sqlite *sqlite = context;
    sqlite->tail_bytes +=
        ROW_OVERHEAD + (row->body.size < ROW_SCANNED ? row->body.size : ROW_SCANNED);
    return database_run(sqlite->writer, INSERT_JOURNAL, learner,
                        ARGS(INTEGER(++sqlite->position), INTEGER(row->seq), INTEGER(row->entries),
                             INTEGER(step), INTEGER(row->checksum), BLOB(row->body)));
}

static int write_changes(Sqlite *sqlite, void *changes) {
    static const RowWriter WRITER = {sqlite_write, append, SQLITE_NOMEM, SQLITE_MISUSE};
    sqlite->dropped_ids = 0;
    sqlite->wrote_part = false;
    sqlite->replying = (ReplyRun){0};
    int code = transaction_write(changes, &WRITER, sqlite, &sqlite->scratch);
    return code ? code : replies_end_run(sqlite);
}

CommitOutcome commit_changes(Backend *backend, const Change *changes, Error *error) {
    Sqlite *sqlite = (Sqlite *)backend;
    size_t weight = 0;
    bool lone = !changes->next && !changes->writes.size;
    for (const Change *change = changes; change; change = change->next) {
        weight += transaction_weight(change);
    }
    Transaction transaction = {write_changes, (void *)changes, .large = weight >= BRIEF_BYTES,
                               .frees = transaction_frees(changes)};
    transaction.lone = lone && !transaction.large;
    CommitOutcome outcome = commit_transaction(sqlite, &transaction, error);
    /* Rows that are damaged, or too many for a full disk, must not stop a deletion. */
    if (outcome == COMMIT_REFUSED && transaction.frees &&
        (error->status == STATUS_DAMAGED || error->status == STATUS_FULL)) {
        sqlite->defer_purges = true;
        outcome = commit_transaction(sqlite, &transaction, error);
        sqlite->defer_purges = false;
    }
    if (outcome == COMMIT_DONE &&
        (transaction.frees || sqlite->wrote_part || sqlite->dropped_ids >= MANY_IDS)) {
        space_copy_early(sqlite);
    }
    if (outcome == COMMIT_DONE && sqlite->tail_bytes >= TAIL_BYTES) {
        commit_index(sqlite);
    }
    return outcome;
}

static int write_probe(Sqlite *sqlite, void *unused) {
    (void)unused;
    const Arg *position = ARGS(INTEGER(sqlite->position + 1));
    int code = run(sqlite, INSERT_PROBE, position);
    return code ? code : run(sqlite, DELETE_PROBE, position);
}

Status commit_probe(Backend *backend, Error *error) {
    Transaction probe = {.write = write_probe};
    return commit_transaction((Sqlite *)backend, &probe, error) == COMMIT_DONE ? STATUS_OK
                                                                               : error->status;
}

int commit_open(Sqlite *sqlite) {
    uint64_t end[2] = {0};
    int code = database_ask(sqlite->writer, SELECT_JOURNAL_END, end);
    uint64_t mark = end[0], last = end[1];
    /* The rows up to the mark may have been deleted, and a new one must still come after it. */
    sqlite->position = last > mark ? last : mark;
    sqlite->tail_bytes = (sqlite->position - mark) * (ROW_OVERHEAD + ROW_SCANNED);
    return code;
}
