/* A SQLite file as one end of a copy. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/sqlite/database.h"
#include "store/sqlite/sqlite.h"

typedef struct {
    Endpoint endpoint;
    Database *database;
    int lock_fd;
    const char *path;
    char draft[PATH_MAX]; /* what a destination is called until it is whole */
    const Table *table;
    sqlite3_stmt *insert;
} End;

static Status judge(const End *end, int code, Error *error) {
    return code == SQLITE_OK || code == SQLITE_DONE ? STATUS_OK
                                                    : database_error(end->database, code, error);
}

static Arg cell_of(sqlite3_stmt *query, int column, char type) {
    if (type == 'i' || type == 'r') {
        return type == 'i' ? INTEGER(sqlite3_column_int64(query, column))
                           : REAL(sqlite3_column_double(query, column));
    }
    Slice bytes = {.data = sqlite3_column_blob(query, column)};
    bytes.size = (size_t)sqlite3_column_bytes(query, column);
    return type == 'b' ? BLOB(bytes) : TEXT(bytes);
}

static Status read_table(Endpoint *source, const Table *table, const char *sql, CellVisitor *visit,
                         void *context, Error *error) {
    End *end = (End *)source;
    sqlite3_stmt *query = NULL;
    Status status =
        judge(end, sqlite3_prepare_v2(end->database->sqlite, sql, -1, &query, NULL), error);
    while (status == STATUS_OK && sqlite3_step(query) == SQLITE_ROW) {
        Arg cells[MOST_COLUMNS + 1] = {0};
        for (int i = 0; table->types[i]; i++) {
            cells[i] = cell_of(query, i, table->types[i]);
        }
        status = sqlite3_errcode(end->database->sqlite) == SQLITE_NOMEM
                     ? error_no_memory(error)
                     : visit(cells, context, error);
    }
    int code = sqlite3_finalize(query);
    return status ? status : judge(end, code, error);
}

static Status write_row(Endpoint *destination, const Table *table, const Arg *cells, Error *error) {
    End *end = (End *)destination;
    if (table != end->table) {
        char sql[512];
        snprintf(sql, sizeof sql, "INSERT INTO %s (%s) VALUES (%.*s)", table->name, table->columns,
                 2 * (int)strlen(table->types) - 1, "?,?,?,?,?,?,?,?,?,?,?,?,?,?");
        sqlite3_finalize(end->insert);
        TRY(judge(end, sqlite3_prepare_v2(end->database->sqlite, sql, -1, &end->insert, NULL),
                  error));
        end->table = table;
    }
    TRY(judge(end, database_bind_from(end->insert, 1, cells), error));
    sqlite3_step(end->insert);
    return judge(end, sqlite3_reset(end->insert), error);
}

static void close_database(End *end) {
    sqlite3_finalize(end->insert);
    database_close(end->database);
    end->insert = NULL;
    end->database = NULL;
}

static Status refuse(const char *reason, Error *error) {
    return error_set(error, STATUS_CONFLICT, "storage_failed", "%s", reason);
}

/* Leaving WAL mode puts everything into the one file. */
static Status finish(Endpoint *destination, uint64_t last_notice, Error *error) {
    End *end = (End *)destination;
    char sql[512];
    snprintf(
        sql, sizeof sql,
        "DELETE FROM sqlite_sequence; INSERT INTO sqlite_sequence VALUES ('notices', %lld);"
        "%s; UPDATE journal_mark SET position = coalesce((SELECT max(position) FROM journal), 0);"
        "COMMIT; PRAGMA journal_mode = DELETE",
        (long long)last_notice, statement_sql[INDEX_JOURNAL]);
    TRY(judge(end, database_execute(end->database, sql), error));
    close_database(end);
    return rename(end->draft, end->path) == 0 ? STATUS_OK : refuse(strerror(errno), error);
}

static void remove_draft(const End *end) {
    static const char *const SUFFIXES[] = {"", "-wal", "-shm"};
    for (size_t i = 0; end->draft[0] && i < COUNT_OF(SUFFIXES); i++) {
        char name[PATH_MAX + 8];
        snprintf(name, sizeof name, "%s%s", end->draft, SUFFIXES[i]);
        unlink(name);
    }
}

static void close_end(Endpoint *endpoint) {
    End *end = (End *)endpoint;
    close_database(end);
    remove_draft(end);
    if (end->lock_fd >= 0) {
        close(end->lock_fd);
    }
    free(end);
}

static Status begin_writing(End *end, Error *error) {
    char log[PATH_MAX + 8];
    snprintf(log, sizeof log, "%s-wal", end->path);
    if (access(end->path, F_OK) == 0 || access(log, F_OK) == 0) {
        return refuse("it exists, or its -wal file does; copy into a new file", error);
    }
    TRY(database_claim(end->path, &end->lock_fd, error));
    snprintf(end->draft, sizeof end->draft, "%s.copying", end->path);
    remove_draft(end);
    TRY(database_open_writer(end->draft, true, &end->database, error));
    return judge(end, database_execute(end->database, "BEGIN"), error);
}

static Status begin_reading(End *end, Error *error) {
    if (access(end->path, R_OK) != 0) {
        return refuse(strerror(errno), error);
    }
    TRY(database_claim(end->path, &end->lock_fd, error));
    TRY(database_open_unchanged(end->path, &end->database, error));
    return judge(end, database_ask(end->database, SELECT_LAST_NOTICE, &end->endpoint.last_notice),
                 error);
}

Status endpoint_open_sqlite(const char *path, bool destination, Endpoint **endpoint, Error *error) {
    End *end = calloc(1, sizeof *end);
    if (!end) {
        return error_no_memory(error);
    }
    *end = (End){{read_table, write_row, finish, .close = close_end}, .lock_fd = -1, .path = path};
    Status status = destination ? begin_writing(end, error) : begin_reading(end, error);
    if (status != STATUS_OK) {
        close_end(&end->endpoint);
        return status;
    }
    *endpoint = &end->endpoint;
    return STATUS_OK;
}
