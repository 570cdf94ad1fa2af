/* Adds replies. Those of one learner that follow each other in a transaction are a run, which
 * finds its first place once and drops the excess once. */
#include "store/sqlite/internal.h"

/* Dropping one old reply writes as many pages as dropping dozens, so they go in chunks this big. */
enum { EXCESS_BYTES = 128 * LEAST_REPLY_BYTES };

int replies_end_run(Sqlite *sqlite) {
    ReplyRun run = sqlite->replying;
    sqlite->replying = (ReplyRun){0};
    int code = run.unsure
                   ? database_run(sqlite->writer, DELETE_OUTDATED_REPLIES, run.learner, NO_ARGS)
                   : SQLITE_OK;
    if (code == SQLITE_OK && run.place > KEPT_REPLY_BYTES &&
        run.place / EXCESS_BYTES != run.start / EXCESS_BYTES) {
        code = database_run(sqlite->writer, DELETE_EXCESS_REPLIES, run.learner,
                            ARGS(INTEGER(run.place - KEPT_REPLY_BYTES)));
    }
    return code;
}

static int begin_run(Sqlite *sqlite, uint64_t learner) {
    sqlite3_stmt *query;
    int code = replies_end_run(sqlite);
    code = code ? code : database_bind(sqlite->writer, SELECT_LAST_REPLY, learner, NO_ARGS, &query);
    if (code != SQLITE_OK) {
        return code;
    }
    sqlite->replying.learner = learner;
    if (sqlite3_step(query) == SQLITE_ROW) {
        sqlite->replying.start = sqlite->replying.place = (uint64_t)sqlite3_column_int64(query, 0);
    }
    return sqlite3_reset(query);
}

int replies_add(Sqlite *sqlite, uint64_t learner, const ReplyRow *row) {
    ReplyRun *run = &sqlite->replying;
    int code = run->place && run->learner == learner ? SQLITE_OK : begin_run(sqlite, learner);
    if (code == SQLITE_OK && row->place && row->place != NO_PLACE) {
        code = database_run(sqlite->writer, DELETE_REPLY, learner,
                            ARGS(TEXT(row->key), BOUND(row->place)));
    }
    run->unsure |= row->place == 0 && learner != NO_LEARNER;
    run->place += reply_row_weight(row);
    return code ? code
                : database_run(sqlite->writer, INSERT_REPLY, learner,
                               ARGS(TEXT(row->key), INTEGER(run->place), REAL(row->time),
                                    INTEGER(row->fingerprint), INTEGER(row->status),
                                    INTEGER(row->lines), BLOB(row->body), INTEGER(row->seq)));
}

int replies_drop(Sqlite *sqlite, uint64_t learner, Statement statement, const Arg *args) {
    int code = replies_end_run(sqlite);
    return code ? code : database_run(sqlite->writer, statement, learner, args);
}
