/* Removes the rows of deleted learners and checkpoints, and old replies and restores, in steps so
 * short that no call waits long for one. */
#include <inttypes.h>

#include "base/log.h"
#include "store/sqlite/internal.h"

enum {
    /* A step ends after this many rows, or once it has fetched this many pages. */
    STEP_ROWS = 2048,
    STEP_PAGES = 384,
    MOST_CAUTION = 11,  /* which leaves a step one row */
    MOST_PASSED = 1000, /* after so many rows that cannot be deleted, the table is given up */
};

/* A learner's samples go before its checkpoints, whose trigger would start a purge for each. */
static const Statement OF_LEARNER[] = {
    PURGE_JOURNAL_TAIL, PURGE_JOURNAL_INDEX, PURGE_KEPT_JOURNAL, PURGE_PENDING, PURGE_REPLIES,
    PURGE_RESTORES,     PURGE_TRACES,        PURGE_HISTORY,      PURGE_NOTICES, PURGE_REPLACEMENTS,
    PURGE_PARTS,        PURGE_CHECKPOINTS,   PURGE_UNREADABLE,   END_PURGE};
static const Statement OF_CHECKPOINT[] = {PURGE_KEPT_PARTS, PURGE_KEPT_TRACES, PURGE_KEPT_HISTORY,
                                          PURGE_OLD_JOURNAL, END_PURGE};

static const struct {
    Statement scan, forget;
} AGEING[] = {{SCAN_REPLIES, FORGET_REPLY}, {SCAN_RESTORES, FORGET_RESTORE}};

typedef struct {
    sqlite3 *connection;
    int rows, pages;
} Allowance;

static int pages_fetched(sqlite3 *connection, bool reset) {
    int pages = 0, unused;
    sqlite3_db_status(connection, SQLITE_DBSTATUS_CACHE_MISS, &pages, &unused, reset);
    return pages;
}

static Allowance allowance_for(const Sqlite *sqlite, unsigned caution) {
    pages_fetched(sqlite->writer->sqlite, true);
    return (Allowance){sqlite->writer->sqlite, STEP_ROWS >> caution, STEP_PAGES >> caution};
}

/* Counts a row, and returns whether there may be another. */
static bool spend(Allowance *allowance) {
    return --allowance->rows > 0 && pages_fetched(allowance->connection, false) < allowance->pages;
}

static void note_work(Sqlite *sqlite) {
    sqlite->backend.untidy =
        sqlite->purging || scrub_is_wanted(sqlite) || sqlite->forgetting.active;
}

void tidy_look(Sqlite *sqlite) {
    sqlite->purging = true;
    note_work(sqlite);
}

static Statement statement_of(const Purge *purge) {
    return (purge->checkpoint ? OF_CHECKPOINT : OF_LEARNER)[purge->table];
}

/* Leaves purge->learner 0 once it has finished. */
static int purge_rows(Sqlite *sqlite, Purge *purge, unsigned caution) {
    Database *writer = sqlite->writer;
    Allowance allowance = allowance_for(sqlite, caution);
    for (Statement statement; (statement = statement_of(purge)) != END_PURGE;) {
        const Arg *passed = purge->checkpoint
                                ? ARGS(INTEGER(purge->passed), INTEGER(purge->checkpoint))
                                : ARGS(INTEGER(purge->passed));
        int code = statement == PURGE_JOURNAL_INDEX
                       ? database_run(writer, PURGE_JOURNAL, purge->learner, passed)
                       : SQLITE_OK;
        code = code ? code : database_run(writer, statement, purge->learner, passed);
        if (code != SQLITE_OK) {
            return code;
        }
        if (sqlite3_changes(writer->sqlite) == 0) {
            purge->table++;
            purge->passed = 0;
        } else if (!spend(&allowance)) {
            return SQLITE_OK;
        }
    }
    int code = database_run(writer, purge->damaged ? END_DAMAGED_PURGE : END_PURGE, purge->learner,
                            ARGS(INTEGER(purge->checkpoint)));
    purge->learner = code ? purge->learner : 0;
    return code;
}

int tidy_deleted(Sqlite *sqlite, uint64_t learner) {
    Purge purge = {.learner = learner};
    int code = sqlite->defer_purges ? SQLITE_OK : purge_rows(sqlite, &purge, 0);
    if (purge.learner != 0) {
        tidy_look(sqlite);
    }
    return code;
}

/* A transaction may be run again, so each of these two starts from what was last committed. */

static int write_purge(Sqlite *sqlite, void *context) {
    Purge *next = context;
    *next = sqlite->purge;
    return purge_rows(sqlite, next, sqlite->caution);
}

static int write_forgetting(Sqlite *sqlite, void *context) {
    Forgetting *next = context;
    *next = sqlite->forgetting;
    Allowance allowance = allowance_for(sqlite, sqlite->caution);
    sqlite3_stmt *scan;
    int code = database_bind(sqlite->writer, AGEING[next->table].scan, NO_LEARNER,
                             ARGS(BOUND(next->rowid)), &scan);
    bool more = true;
    while (code == SQLITE_OK && more && sqlite3_step(scan) == SQLITE_ROW) {
        next->rowid = (uint64_t)sqlite3_column_int64(scan, 0);
        if (sqlite3_column_double(scan, 1) < next->before) {
            code = database_run(sqlite->writer, AGEING[next->table].forget, NO_LEARNER,
                                ARGS(INTEGER(next->rowid)));
        }
        more = spend(&allowance);
    }
    int ended = sqlite3_reset(scan);
    code = code ? code : ended;
    if (code == SQLITE_OK && more) {
        next->rowid = 0;
        next->active = ++next->table < COUNT_OF(AGEING);
    }
    next->leap = 0;
    return code;
}

typedef enum { STEP_DONE, STEP_TOO_LONG, STEP_AT_DAMAGE, STEP_FAILED } StepResult;

/* A step that meets damage, or does not fit on the disk, is tried again at half the length. So the
 * rows before a damaged one go, and the damage is found in a step of its own. */
static StepResult take_step(Sqlite *sqlite, int (*write)(Sqlite *, void *), void *next) {
    Error error;
    if (commit_transaction(sqlite, &(Transaction){write, next, .frees = true}, &error) ==
        COMMIT_DONE) {
        sqlite->caution -= sqlite->caution > 0;
        space_copy_early(sqlite);
        return STEP_DONE;
    }
    if (sqlite->caution < MOST_CAUTION &&
        (error.status == STATUS_DAMAGED || error.status == STATUS_FULL)) {
        sqlite->caution++;
        return STEP_TOO_LONG;
    }
    return error.status == STATUS_DAMAGED ? STEP_AT_DAMAGE : STEP_FAILED;
}

static void pass_damaged_row(Sqlite *sqlite, const Purge *failed) {
    Purge *purge = &sqlite->purge;
    if (!purge->damaged) {
        log_error("some deleted rows of learner number %" PRIu64
                  " are on damaged pages, and stay in the database",
                  purge->learner);
    }
    *purge = *failed;
    purge->damaged = true;
    if (statement_of(purge) == END_PURGE) { /* the list of purges itself */
        *purge = (Purge){0};
        sqlite->purging = false;
    } else if (++purge->passed == MOST_PASSED) {
        purge->table++;
        purge->passed = 0;
    }
}

static bool purge_step(Sqlite *sqlite) {
    if (sqlite->purge.learner == 0) {
        uint64_t found[2] = {0};
        int code = database_ask(sqlite->writer, SELECT_PURGE, found);
        sqlite->purge = (Purge){.learner = found[0], .checkpoint = found[1]};
        sqlite->purging = found[0] != 0 || (code != SQLITE_OK && code != SQLITE_CORRUPT);
        if (found[0] == 0) {
            return code == SQLITE_OK;
        }
    }
    Purge next = sqlite->purge;
    StepResult result = take_step(sqlite, write_purge, &next);
    if (result == STEP_DONE) {
        sqlite->purge = next;
    } else if (result == STEP_AT_DAMAGE) {
        pass_damaged_row(sqlite, &next);
    }
    return result != STEP_FAILED;
}

static bool forgetting_step(Sqlite *sqlite) {
    Forgetting *forgetting = &sqlite->forgetting, next = *forgetting;
    StepResult result = take_step(sqlite, write_forgetting, &next);
    if (result == STEP_DONE) {
        *forgetting = next;
    } else if (result == STEP_AT_DAMAGE) {
        /* How far the damage reaches is unknown, so each leap is twice the last. */
        forgetting->leap = forgetting->leap ? 2 * forgetting->leap : 1;
        forgetting->rowid = next.rowid + forgetting->leap;
        forgetting->active = forgetting->leap <= UINT32_MAX;
    }
    return result != STEP_FAILED;
}

void tidy_forget(Backend *backend, double before) {
    Sqlite *sqlite = (Sqlite *)backend;
    if (!sqlite->forgetting.active) {
        sqlite->forgetting = (Forgetting){.active = true};
    }
    sqlite->forgetting.before = before;
    note_work(sqlite);
}

bool tidy_step(Backend *backend) {
    Sqlite *sqlite = (Sqlite *)backend;
    bool sound = sqlite->purging             ? purge_step(sqlite)
                 : sqlite->forgetting.active ? forgetting_step(sqlite)
                                             : !scrub_is_wanted(sqlite) || scrub_step(sqlite);
    note_work(sqlite);
    return sound;
}
