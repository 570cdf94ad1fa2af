#include "store/internal.h"

static void fail(Cursor *cursor, int code) {
    database_error(cursor->database, code, &cursor->error);
    cursor->ended = true;
}

Cursor store_read(Store *store, Statement statement, uint64_t learner, const Arg *args) {
    Cursor cursor = {.store = store};
    pthread_mutex_lock(&store->lock);
    cursor.database = store->readers;
    store->readers = cursor.database ? cursor.database->next : NULL;
    pthread_mutex_unlock(&store->lock);
    if (!cursor.database &&
        database_open_reader(store->path, &cursor.database, &cursor.error) != STATUS_OK) {
        cursor.ended = true;
        return cursor;
    }
    int code = database_bind(cursor.database, statement, learner, args, &cursor.statement);
    if (code != SQLITE_OK) {
        fail(&cursor, code);
    }
    return cursor;
}

bool cursor_next(Cursor *cursor) {
    int code = cursor->ended ? SQLITE_DONE : sqlite3_step(cursor->statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE) {
        fail(cursor, code);
    }
    cursor->ended = code != SQLITE_ROW;
    return !cursor->ended;
}

uint64_t cursor_integer(const Cursor *cursor, int column) {
    return (uint64_t)sqlite3_column_int64(cursor->statement, column);
}

double cursor_real(const Cursor *cursor, int column) {
    return sqlite3_column_double(cursor->statement, column);
}

Slice cursor_bytes(Cursor *cursor, int column) {
    const char *data = sqlite3_column_blob(cursor->statement, column);
    if (!data && sqlite3_errcode(cursor->database->sqlite) == SQLITE_NOMEM) {
        fail(cursor, SQLITE_NOMEM);
    }
    return data ? (Slice){data, (size_t)sqlite3_column_bytes(cursor->statement, column)}
                : slice_of("");
}

Status cursor_close(Cursor *cursor, Error *error) {
    if (cursor->database) {
        sqlite3_reset(cursor->statement);
        pthread_mutex_lock(&cursor->store->lock);
        cursor->database->next = cursor->store->readers;
        cursor->store->readers = cursor->database;
        pthread_mutex_unlock(&cursor->store->lock);
    }
    if (cursor->error.status != STATUS_OK) {
        *error = cursor->error;
    }
    return cursor->error.status;
}
