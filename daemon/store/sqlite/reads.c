/* Reads, each on a connection of its own, so that none waits for the writer or for another. */
#include "base/text.h"
#include "store/sqlite/internal.h"

/* Gives a row's columns. */
typedef struct {
    sqlite3_stmt *statement;
    bool no_memory;
} Columns;

static uint64_t integer(const Columns *row, int column) {
    return (uint64_t)sqlite3_column_int64(row->statement, column);
}

static double real(const Columns *row, int column) {
    return sqlite3_column_double(row->statement, column);
}

static Slice bytes(Columns *row, int column) {
    const char *data = sqlite3_column_blob(row->statement, column);
    if (!data) {
        row->no_memory |= sqlite3_errcode(sqlite3_db_handle(row->statement)) == SQLITE_NOMEM;
        return slice_of("");
    }
    return (Slice){data, (size_t)sqlite3_column_bytes(row->statement, column)};
}

static bool visit_learner(const Query *query, Columns *at) {
    LearnerRow row = {
        integer(at, 0),      bytes(at, 1),   bytes(at, 2), bytes(at, 3), (uint32_t)integer(at, 4),
        integer(at, 5) != 0, real(at, 6),    real(at, 7),  real(at, 8),  integer(at, 9),
        integer(at, 10),     integer(at, 11)};
    return !at->no_memory && query->each_learner(&row, query->context);
}

static bool visit_journal_row(const Query *query, Columns *at) {
    JournalRow row = {integer(at, 0), integer(at, 1), (uint32_t)integer(at, 2), bytes(at, 3)};
    return !at->no_memory && query->each_journal_row(&row, query->context);
}

static bool visit_checkpoint(const Query *query, Columns *at) {
    int kind = text_find(checkpoint_kind_names, bytes(at, 1));
    /* One whose kind is damaged is never taken for a base, and only its user deletes it. */
    CheckpointRow row = {.id = integer(at, 0),
                         .kind = kind < 0 ? CHECKPOINT_USER : (CheckpointKind)kind,
                         .label = bytes(at, 2),
                         .step = integer(at, 3),
                         .time = real(at, 4),
                         .seq = integer(at, 5),
                         .bytes = integer(at, 6),
                         .checksum = (uint32_t)integer(at, 7),
                         .state = bytes(at, 8)};
    return !at->no_memory && query->each_checkpoint(&row, query->context);
}

static bool visit_part(const Query *query, Columns *at) {
    PartRow row = {integer(at, 0), integer(at, 1), .bytes = bytes(at, 2)};
    return !at->no_memory && query->each_part(&row, query->context);
}

static bool visit_pending(const Query *query, Columns *at) {
    PendingRow row = {bytes(at, 0), real(at, 1), bytes(at, 2), integer(at, 3) != 0, integer(at, 4)};
    return !at->no_memory && query->each_pending(&row, query->context);
}

static bool visit_reply(const Query *query, Columns *at) {
    ReplyRow row = {bytes(at, 0),        real(at, 1),  integer(at, 2), (uint32_t)integer(at, 3),
                    integer(at, 4) != 0, bytes(at, 5), integer(at, 6), integer(at, 7)};
    return !at->no_memory && query->each_reply(&row, query->context);
}

static bool visit_reply_key(const Query *query, Columns *at) {
    ReplyRow row = {bytes(at, 0), .place = integer(at, 1)};
    return !at->no_memory && query->each_reply(&row, query->context);
}

static bool visit_restore(const Query *query, Columns *at) {
    RestoreRow row = {integer(at, 0), integer(at, 1), real(at, 2)};
    return query->each_restore(&row, query->context);
}

static bool visit_trace(const Query *query, Columns *at) {
    TraceRow row = {integer(at, 0), integer(at, 1), real(at, 2), bytes(at, 3)};
    return !at->no_memory && query->each_trace(&row, query->context);
}

static bool visit_history(const Query *query, Columns *at) {
    HistoryRow row = {integer(at, 0), integer(at, 1), .time = real(at, 2)};
    for (int i = 0; i < HISTORY_SUMS; i++) {
        row.sums[i] = real(at, 3 + i);
    }
    return query->each_history(&row, query->context);
}

static bool visit_notice(const Query *query, Columns *at) {
    NoticeRow row = {integer(at, 0), bytes(at, 1), real(at, 2), integer(at, 3),
                     bytes(at, 4),   bytes(at, 5), bytes(at, 6)};
    return !at->no_memory && query->each_notice(&row, query->context);
}

static bool visit_replacement(const Query *query, Columns *at) {
    ReplacementRow row = {integer(at, 0), bytes(at, 1), integer(at, 2), integer(at, 3),
                          integer(at, 4), real(at, 5),  integer(at, 6)};
    return !at->no_memory && query->each_replacement(&row, query->context);
}

static bool take_answer(const Query *query, Columns *at) {
    *query->answer = integer(at, 0);
    return false;
}

typedef enum { TAKES_NOTHING, TAKES_NUMBER, TAKES_KEY, TAKES_RANGE } Takes;

static const struct {
    bool (*visit)(const Query *query, Columns *at);
    Statement statement;
    Takes takes;
    Statement without_key;
} READS[] = {
    [QUERY_LEARNERS] = {visit_learner, SELECT_LEARNER, TAKES_KEY, SELECT_LEARNERS},
    [QUERY_LAST_LEARNER_ID] = {take_answer, SELECT_LAST_LEARNER_ID, .takes = TAKES_NOTHING},
    [QUERY_JOURNAL] = {visit_journal_row, SELECT_JOURNAL, .takes = TAKES_NUMBER},
    [QUERY_KEPT] = {visit_journal_row, SELECT_KEPT, .takes = TAKES_NUMBER},
    [QUERY_BASE] = {take_answer, SELECT_BASE, .takes = TAKES_NUMBER},
    [QUERY_CHECKPOINT] = {visit_checkpoint, SELECT_CHECKPOINT, .takes = TAKES_NUMBER},
    [QUERY_CHECKPOINTS] = {visit_checkpoint, SELECT_CHECKPOINTS, .takes = TAKES_NOTHING},
    [QUERY_PARTS] = {visit_part, SELECT_PARTS, .takes = TAKES_NUMBER},
    [QUERY_PENDING] = {visit_pending, SELECT_PENDING, TAKES_KEY, SELECT_ALL_PENDING},
    [QUERY_PENDING_AFTER] = {visit_pending, SELECT_PENDING_AFTER, .takes = TAKES_NUMBER},
    [QUERY_LABELLED_AFTER] = {visit_pending, SELECT_LABELLED_AFTER, .takes = TAKES_NUMBER},
    [QUERY_PENDING_COUNT] = {take_answer, SELECT_PENDING_COUNT, .takes = TAKES_NOTHING},
    [QUERY_REPLIES] = {visit_reply, SELECT_REPLY, TAKES_KEY, SELECT_REPLIES},
    [QUERY_REPLY_KEYS] = {visit_reply_key, SELECT_REPLY_KEYS, .takes = TAKES_NOTHING},
    [QUERY_RESTORES] = {visit_restore, SELECT_RESTORES, .takes = TAKES_NOTHING},
    [QUERY_TRACES] = {visit_trace, SELECT_TRACES, .takes = TAKES_RANGE},
    [QUERY_HISTORY] = {visit_history, SELECT_HISTORY, .takes = TAKES_RANGE},
    [QUERY_NOTICES] = {visit_notice, SELECT_NOTICES, .takes = TAKES_NUMBER},
    [QUERY_ALL_NOTICES] = {visit_notice, SELECT_ALL_NOTICES, .takes = TAKES_NUMBER},
    [QUERY_REPLACEMENTS] = {visit_replacement, SELECT_REPLACEMENTS, .takes = TAKES_RANGE},
};

static int bind_query(Database *reader, const Query *query, sqlite3_stmt **bound) {
    Statement statement = READS[query->kind].statement;
    Takes takes = READS[query->kind].takes;
    Arg args[4] = {{.kind = ARG_END}};
    if (takes == TAKES_NUMBER) {
        args[0] = BOUND(query->number);
    } else if (takes == TAKES_RANGE) {
        args[0] = BOUND(query->range.checkpoint);
        args[1] = BOUND(query->range.from);
        args[2] = BOUND(query->range.to);
    } else if (takes == TAKES_KEY && query->key.size) {
        args[0] = TEXT(query->key);
        args[1] = query->kind == QUERY_REPLIES ? BOUND(query->number) : args[1];
    } else if (takes == TAKES_KEY) {
        statement = query->kind == QUERY_LEARNERS && query->number ? SCAN_LEARNERS
                                                                   : READS[query->kind].without_key;
    }
    return database_bind(reader, statement, query->learner, args, bound);
}

Status sqlite_read(Backend *backend, const Query *query, Error *error) {
    Sqlite *sqlite = (Sqlite *)backend;
    pthread_mutex_lock(&sqlite->lock);
    Database *reader = sqlite->readers;
    sqlite->readers = reader ? reader->next : NULL;
    pthread_mutex_unlock(&sqlite->lock);
    if (!reader) {
        TRY(database_open_reader(sqlite->path, &reader, error));
    }

    Columns at = {0};
    int code = bind_query(reader, query, &at.statement);
    while (code == SQLITE_OK && sqlite3_step(at.statement) == SQLITE_ROW &&
           READS[query->kind].visit(query, &at)) {
    }
    int ended = sqlite3_reset(at.statement);
    code = code ? code : at.no_memory ? SQLITE_NOMEM : ended;
    Status status = code ? database_error(reader, code, error) : STATUS_OK;

    pthread_mutex_lock(&sqlite->lock);
    reader->next = sqlite->readers;
    sqlite->readers = reader;
    pthread_mutex_unlock(&sqlite->lock);
    return status;
}
